import type { Command } from 'commander';
import { SOME_TABLES_FAILED } from '../../errors.js';
import type { Config, MaintainOptions } from '../../operations/maintain/settings.js';
import type { Shard } from '../../operations/shard.js';
import { onFleet } from '../actions.js';
import { fleetCommand } from '../define.js';
import { profileOption, shardOption, withChangeFlags, withResourceFlags } from '../shared-flags.js';
import { readTextFile, replaceableFile } from '../files.js';
import { duration } from '../values.js';

interface Flags extends Omit<MaintainOptions, 'config' | 'isOurs'> {
  shard?: Shard;
  config?: string;
  metrics?: string;
}

export function addMaintain(program: Command): void {
  const command = fleetCommand(program, 'maintain', {
    summary: 'optimize and checkpoint many tables, where that is due',
    description:
      'Compact or cluster the partitions where that pays, and checkpoint long logs, in every table below the paths. It deletes nothing without --clean, and is safe to run every minute.',
    examples: [
      '/lake --dry-run',
      '/lake --clean --max-duration 50m --metrics /var/lib/node_exporter/deltactl.prom',
      "/lake --config maintain.yaml --exclude 'staging/*'",
    ],
  })
    .addOption(profileOption())
    .option('--clean', 'also vacuum, and delete expired log files')
    .option('--config <file>', 'YAML or JSON with defaults, and settings for tables by glob')
    .option('--max-duration <duration>', 'start no new work after this long; the neediest table goes first', duration)
    .addOption(shardOption('tables'))
    .option('--metrics <file>', 'write Prometheus metrics to this file');

  onFleet<Flags>(withResourceFlags(withChangeFlags(command)), async (locations, { shard, ...flags }, invocation) => {
    const startedAt = Date.now();
    const config = flags.config === undefined ? undefined : await readConfig(flags.config);
    const metricsFile = flags.metrics === undefined ? undefined : replaceableFile(flags.metrics, '--metrics');
    const { maintain } = await import('../../operations/maintain/maintain.js');
    const { tablesOfShard } = await import('../../operations/fleet/find-tables.js');
    const isOurs = shard && tablesOfShard(command.args, shard);
    const result = await maintain(locations, { ...flags, config, isOurs }, invocation.context, invocation.warnings);
    for (const { path, status, error } of result.tables) {
      if (status !== 'failed' || !error) continue;
      process.exitCode = SOME_TABLES_FAILED;
      invocation.noteFailure(path, error);
    }
    await invocation.report(result, async () => (await import('../reports/maintain.js')).renderMaintain(result));
    if (!metricsFile || flags.dryRun) return;
    const { renderMetrics } = await import('../../operations/maintain/metrics.js');
    await metricsFile.replace((previous) => renderMetrics(result.tables, previous, startedAt, Date.now()));
  });
}

async function readConfig(path: string): Promise<Config> {
  const { parseConfig } = await import('../../operations/maintain/config.js');
  return parseConfig(readTextFile(path, 'Give --config a UTF-8 file of YAML or JSON.'), path);
}
