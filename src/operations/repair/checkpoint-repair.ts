import { DeltactlError } from '../../errors.js';
import { checkCheckpoint } from '../../table/checkpoint-check.js';
import { checkpointSettings, pointAt } from '../../table/checkpoint-writer/checkpoint.js';
import { LAST_CHECKPOINT } from '../../table/log-listing.js';
import type { Table } from '../../table/table.js';
import { findTornEnd } from '../../table/torn-commit.js';
import { setAside, setAsideCorrupt, writeWithProgress } from '../checkpoint/rebuild.js';
import { canRebuild, hasDanglingHint, isSound } from '../checkpoint/soundness.js';
import type { Context } from '../context.js';

/** Rebuilds the checkpoints up to `latest` that are known to be corrupt, and returns their versions. */
export async function rebuildCheckpoints(
  table: Table,
  latest: number,
  dryRun: boolean,
  context: Context,
): Promise<number[]> {
  const versions = new Set([...table.corruptCheckpoints.values()].map(({ checkpoint }) => checkpoint.version));
  const rebuilt: number[] = [];
  for (const version of [...versions].filter((corrupt) => corrupt <= latest).sort((a, b) => a - b)) {
    if (!canRebuild(table, version)) {
      table.warnings.add(`The corrupt checkpoint of version ${version} cannot be rebuilt: the log before it is gone.`);
      continue;
    }
    await table.withSnapshot(version, async (snapshot) => {
      checkpointSettings(snapshot.definition);
      const damage = await findTornEnd(snapshot);
      if (damage)
        throw new DeltactlError('corrupt-log', damage.message, 'Put it or its checkpoint back from a backup.');
      if (!dryRun && snapshot.segment.checkpoint?.version !== version)
        await writeWithProgress(table, snapshot, context);
    });
    if (!dryRun) await setAsideCorrupt(table, version);
    rebuilt.push(version);
  }
  if (!dryRun) await table.refresh();
  return rebuilt;
}

/** Points a dangling `_last_checkpoint` at the newest sound checkpoint, or sets it aside. */
export async function correctHint(table: Table, dryRun: boolean): Promise<boolean> {
  if (!(await hasDanglingHint(table))) return false;
  if (dryRun) return true;
  const newest = table.listing.checkpoints.findLast((checkpoint) => isSound(table, checkpoint));
  const summary = newest && (await checkCheckpoint(table, newest));
  await (summary ? pointAt(table.storage, summary, true) : setAside(table, LAST_CHECKPOINT));
  return true;
}
