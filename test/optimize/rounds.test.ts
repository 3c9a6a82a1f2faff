import { existsSync, linkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure, peakMiB, report } from '../support/cli.js';
import { sql } from '../support/duckdb.js';
import { liveFiles } from '../support/reference.js';
import { TableBuilder } from '../support/table-builder.js';
import { ids } from '../support/tables.js';

const FILE_COUNT = 32_000;
const LIMIT_MIB = 218;
const LIMIT = ['--memory-limit', `${LIMIT_MIB}MiB`];

/** Files of the ids 0 to 2. Half are in partition `a`, and the rest are spread over four others. */
async function crowdedTable({ moreAdds = () => [], checkpointed = true } = {}) {
  const properties = { 'delta.checkpointInterval': '1000' };
  const table = new TableBuilder({ columns: { id: 'long', p: 'string' }, partitionBy: ['p'], properties });
  const original = await table.file(ids(0, 3));
  const adds = Array.from({ length: FILE_COUNT }, (_, index) => ({
    ...original,
    path: `${index}.parquet`,
    partitionValues: { p: 'abacadae'[index % 8] },
  }));
  for (const { path } of adds) linkSync(join(table.path, original.path), join(table.path, path));
  table.commit([...adds, ...moreAdds(adds)].map((add) => ({ add })));
  if (checkpointed) await report('checkpoint', table.path);
  return table;
}

test('more files than the limit has room for are rewritten in rounds, within it and with every row', async () => {
  const table = await crowdedTable();
  expect(await report('optimize', table.path, ...LIMIT, '--dry-run')).toMatchObject({
    numFilesRemoved: FILE_COUNT,
    numFilesAdded: 7,
    partitionsOptimized: 5,
    warnings: [expect.stringContaining('taken in parts')],
  });
  const { tables } = await report('maintain', table.path, ...LIMIT, '--dry-run');
  expect(tables[0].steps[0].reason).toBe('32,000 files of small size, in 5 partitions');
  expect(await peakMiB('optimize', table.path, ...LIMIT)).toBeLessThan(LIMIT_MIB);
  expect(table.version).toBe(8);
  expect(existsSync(table.logFile(6, 'checkpoint.parquet'))).toBe(true);

  const sums = {};
  const live = await liveFiles(table.path);
  for (const { path, partitionValues } of live) {
    const [{ total }] = await sql(`SELECT sum(id)::INT AS total FROM '${join(table.path, path)}'`);
    sums[partitionValues.p] = (sums[partitionValues.p] ?? 0) + total;
  }
  expect([live.length, sums]).toEqual([7, { a: 48_000, b: 12_000, c: 12_000, d: 12_000, e: 12_000 }]);
  expect(await report('verify', table.path)).toMatchObject({ ok: true });
});

test('a limit that is too low even for rounds is refused with one that will do, and later rounds are deferred', async () => {
  const table = await crowdedTable({ checkpointed: false });
  const { status, hint } = await failure('optimize', table.path, '--memory-limit', '160MiB');
  expect([status, table.version]).toEqual([2, 1]);
  const limit = /\d+MiB/.exec(hint)[0];
  const result = await report('optimize', table.path, '--memory-limit', limit, '--max-duration', '1ms');
  expect([result.numCommits, result.numFilesRemoved + result.numFilesDeferred]).toEqual([1, FILE_COUNT]);
});

test('a file that is listed twice is refused although its entries fall into different rounds', async () => {
  const moreAdds = ([first]) => [{ ...first, path: '%30.parquet', partitionValues: { p: 'e' } }];
  const table = await crowdedTable({ moreAdds });
  expect(await failure('optimize', table.path, ...LIMIT)).toMatchObject({
    status: 3,
    message: 'The log lists 0.parquet as live more than once.',
  });
  expect(table.version).toBe(1);
});
