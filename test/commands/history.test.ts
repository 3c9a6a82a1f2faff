import { utimesSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { report, run } from '../support/cli.js';
import { historyOf } from '../support/in-process.js';
import { TableBuilder } from '../support/table-builder.js';
import { smallFiles } from '../support/tables.js';

const versionsOf = async (table, ...flags) =>
  (await report('history', table.path, ...flags)).commits.map(({ version }) => version);

test('each commit tells the files and rows that it changed, or null where the log does not say', async () => {
  const table = await smallFiles({ features: ['deletionVectors'] });
  table.hideRows(table.adds[0], [1, 2]);
  table.commit([{ remove: table.adds[1] }], { operation: 'DELETE' });
  await report('optimize', table.path);
  table.commit([], {
    operation: 'MERGE',
    operationMetrics: { numTargetRowsInserted: '1', numTargetRowsDeleted: '2', num_target_rows_updated: 3 },
  });
  const { commits } = await report('history', table.path, '--from', 3);
  expect(commits.map(({ operation, changes }) => [operation, ...Object.values(changes)])).toEqual([
    ['MERGE', 0, 0, 1, 2, 3],
    ['OPTIMIZE', 1, 2, 0, 0, 0],
    ['DELETE', 0, 1, 0, 10, 0],
    ['DELETE', 1, 1, 0, null, 0],
    ['WRITE', 1, 0, 10, 0, 0],
  ]);
});

test('a write that replaces rows does not count those that it copied', async () => {
  const table = await smallFiles();
  table.commit([{ remove: table.adds[0] }, { add: { ...table.adds[0], path: 'copy.parquet' } }], {
    operation: 'WRITE',
    operationMetrics: { numDeletedRows: '3', numCopiedRows: '7' },
  });
  const { commits } = await report('history', table.path, '--limit', 1);
  expect(commits[0].changes).toMatchObject({ rowsAdded: 3, rowsRemoved: 3 });
});

test('a commit has the columns of DESCRIBE HISTORY, null where its commitInfo is absent', async () => {
  const table = new TableBuilder();
  const info = {
    userName: 'ops',
    operationParameters: { mode: 'Append' },
    readVersion: 0,
    isBlindAppend: true,
    engineInfo: 'engine/1',
  };
  table.commit([], info);
  writeFileSync(table.logFile(2), '{"txn":{"appId":"a","version":1}}\n');
  const { commits } = await report('history', table.path);
  expect(commits[1]).toMatchObject({
    version: 1,
    operation: 'WRITE',
    timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
    ...info,
  });
  const columns =
    'userId userName operation operationParameters job notebook clusterId readVersion isolationLevel isBlindAppend operationMetrics userMetadata engineInfo';
  expect(commits[0]).toMatchObject(Object.fromEntries(columns.split(' ').map((name) => [name, null])));
});

test('--from and --to include both ends, as versions and as times', async () => {
  const table = await smallFiles({ files: 4 });
  for (let day = 1; day <= 5; day++) utimesSync(table.logFile(day - 1), 0, new Date(`2024-03-0${day}`));
  expect(await versionsOf(table, '--from', 1, '--to', 3)).toEqual([3, 2, 1]);
  expect(await versionsOf(table, '--from', '2024-03-02', '--to', '2024-03-04')).toEqual([3, 2, 1]);
  expect(await versionsOf(table, '--from', '2024-03-02', '--to', '2024-03-04', '--time-zone', 'Asia/Tokyo')).toEqual([
    2, 1,
  ]);
  expect(await versionsOf(table, '--from', '1h ago')).toEqual([]);
});

test('--operation ignores case, and --limit counts the commits that match', async () => {
  const table = await smallFiles();
  for (const add of table.adds) table.remove(add);
  expect(await versionsOf(table, '--operation', 'write', '--limit', 2)).toEqual([3, 2]);
});

test('people see the newest 20 commits and a note, and scripts see all', async () => {
  const table = new TableBuilder();
  while (table.version < 24) table.commit([]);
  const { stdout } = await run('history', table.path);
  expect(stdout.match(/WRITE/g)).toHaveLength(20);
  expect(stdout).toContain('--limit');
  expect(await versionsOf(table)).toHaveLength(25);
});

test('commits that land while history is read do not shift its versions', async () => {
  const table = new TableBuilder();
  const commit = () => table.commit([], { userMetadata: table.version + 1 });
  [1, 2, 3].forEach(commit);
  const { commits } = await historyOf(
    table.path,
    {},
    { readLines: (original, ...args) => (commit(), original(...args)) },
  );
  expect(commits.map(({ version, userMetadata }) => [version, userMetadata])).toEqual([
    [3, 3],
    [2, 2],
    [1, 1],
    [0, null],
  ]);
});
