import { messageOf } from '../../errors.js';
import { divideResources } from '../../rewrite/resources.js';
import type { Definition } from '../../table/definition.js';
import type { Table } from '../../table/table.js';
import type { Context } from '../context.js';
import type { OptimizeResult } from '../optimize/result.js';
import { replanOnConflict } from '../replan.js';
import { SourceOpener } from '../sources/opener.js';
import { assertConsistent, type WriteOptions } from './options.js';
import type { WriteResult } from './result.js';
import { WriteRun } from './run.js';

const MAX_ATTEMPTS = 10;

/** `table` may be one that is not there yet. */
export async function write(table: Table, options: WriteOptions, context: Context): Promise<WriteResult> {
  assertConsistent(options);
  divideResources(options);
  const sources = new SourceOpener(options, context, table.warnings);
  const run = new WriteRun(table, options, context, sources);
  const result = await replanOnConflict(table, MAX_ATTEMPTS, () => run.attempt()).finally(() => sources.close());
  const autoCompaction = result.version === null ? null : await autoCompact(table, run.definition!, options, context);
  return { ...result, version: autoCompaction?.version ?? result.version, autoCompaction };
}

/** The rows are committed by now, and a failure would have a script send them again. So it is only a warning. */
async function autoCompact(
  table: Table,
  definition: Definition,
  options: WriteOptions,
  context: Context,
): Promise<OptimizeResult | null> {
  const setting = definition.property('delta.autoOptimize.autoCompact') ?? definition.property('delta.autoOptimize');
  if (!/^(true|auto|legacy)$/i.test(setting?.trim() ?? '')) return null;
  const { threads, memoryLimit, tempDir } = options;
  try {
    const { optimize } = await import('../optimize/optimize.js');
    await table.refresh();
    const result = await optimize(table, { auto: true, threads, memoryLimit, tempDir }, context);
    return result.version === null ? null : result;
  } catch (error) {
    table.warnings.add(`The rows are committed, but auto compaction did not finish: ${messageOf(error)}`);
    return null;
  }
}
