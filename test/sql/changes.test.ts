import { once } from 'node:events';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure, report, start } from '../support/cli.js';
import { optimizeTable } from '../support/in-process.js';
import { removalOf, TableBuilder } from '../support/table-builder.js';
import { ids } from '../support/tables.js';
import { changesOf, parseLines } from './support.js';

const FEED = { features: ['changeDataFeed', 'deletionVectors'], properties: { 'delta.enableChangeDataFeed': 'true' } };
const values = (...list) => `SELECT unnest([${list}])::BIGINT AS id`;
const listed = async (table, from, to) =>
  (await changesOf(table.path, from, to)).rows
    .map((row) => `${row._commit_version} ${row._change_type} ${row.id}`)
    .sort();

test('without a feed, copied rows cancel out one for one, and maintenance changes nothing', async () => {
  const table = new TableBuilder();
  const first = await table.append(values(1, 1, 1, 2, 'NULL'));
  table.commit([{ remove: removalOf(first) }, { add: await table.file(values(1, 3, 3, 'NULL')) }]);
  await table.append(values(2));
  await optimizeTable(table.path);
  expect(await listed(table, 2)).toEqual([
    '2 delete 1',
    '2 delete 1',
    '2 delete 2',
    '2 insert 3',
    '2 insert 3',
    '3 insert 2',
  ]);
  expect(await listed(table, 4)).toEqual([]);
});

test('a changed deletion vector gives the rows that it newly hides or shows', async () => {
  const table = new TableBuilder(FEED);
  const hidden = table.hideRows(table.hideRows(await table.append(ids(0, 4)), [0, 1]), [1, 2]);
  table.remove(hidden);
  expect(await listed(table, 2)).toEqual([
    '2 delete 0',
    '2 delete 1',
    '3 delete 2',
    '3 insert 0',
    '4 delete 0',
    '4 delete 3',
  ]);
});

test('change files are all that counts in their commit, and an idle merge has no changes', async () => {
  const table = new TableBuilder(FEED);
  const [first, second] = [await table.append(values(1, 2)), await table.file(values(1, 5))];
  const images = `SELECT unnest([5, 2])::BIGINT AS id, unnest(['update_postimage', 'update_preimage']) AS _change_type`;
  const cdc = await table.file(images, { name: '_change_data/a.parquet', dataChange: false });
  table.commit([{ remove: removalOf(first) }, { add: second }, { cdc }]);
  const operationMetrics = { numTargetRowsInserted: '0', numTargetRowsUpdated: '0', numTargetRowsDeleted: '0' };
  table.commit([{ remove: removalOf(second) }, { add: await table.file(values(1, 5)) }], {
    operation: 'MERGE',
    operationMetrics,
  });
  const { commits } = await report('history', table.path);
  const stamp = { _commit_version: 2, _commit_timestamp: commits[1].timestamp };
  expect((await report('changes', table.path, '--from', commits[1].timestamp)).rows).toEqual([
    { id: 2, _change_type: 'update_preimage', ...stamp },
    { id: 5, _change_type: 'update_postimage', ...stamp },
  ]);
  const where = `_change_type = 'insert' AND id > 1`;
  expect((await changesOf(table.path, 0, 3, { where })).rows).toMatchObject([{ id: 2 }]);
  rmSync(join(table.path, cdc.path));
  await expect(listed(table)).rejects.toMatchObject({ code: 'missing-file' });
});

test('a bare remove keeps its partition, and repeated actions change no row', async () => {
  const table = new TableBuilder({ columns: { id: 'long', p: 'string' }, partitionBy: ['p'] });
  const add = await table.append(values(1), { partitionValues: { p: 'a' } });
  table.commit([{ add }]);
  for (let repeat = 0; repeat < 2; repeat++) table.commit([{ remove: { path: add.path, dataChange: true } }]);
  expect((await changesOf(table.path, 2)).rows).toMatchObject([{ id: 1, p: 'a', _change_type: 'delete' }]);
});

test('a range may cross an added column, but not a replaced one', async () => {
  const table = new TableBuilder();
  const add = await table.append(values(1));
  table.alter({ columns: { id: 'long', note: 'string' } });
  expect((await changesOf(table.path)).rows).toMatchObject([{ id: 1, note: null }]);
  table.remove(add);
  table.alter({ columns: { other: 'long' } });
  await expect(listed(table)).rejects.toMatchObject({ exitCode: 4 });
  expect(await listed(table, 0, 3)).toEqual(['1 insert 1', '3 delete 1']);
  await expect(listed(table, 3, 1)).rejects.toMatchObject({ exitCode: 2 });
  await expect(listed(table, 9)).rejects.toMatchObject({ exitCode: 3 });
});

test('--follow prints each commit as it lands, up to --to', async () => {
  const table = new TableBuilder();
  await table.append(values(1));
  const { child, done } = start(['changes', table.path, '--follow', '--from', 1, '--to', 3]);
  await once(child.stdout, 'data');
  for (const id of [2, 3, 4]) {
    // The reader must never see half of a commit.
    const draft = join(table.path, 'draft');
    writeFileSync(draft, JSON.stringify({ add: await table.file(values(id)) }));
    renameSync(draft, table.logFile(id));
  }
  const { status, stdout } = await done;
  expect([status, parseLines(stdout).map(({ id }) => id)]).toEqual([0, [1, 2, 3]]);
  expect(await failure('changes', table.path, '--follow')).toMatchObject({ status: 2 });
});

test("a column that is named like one of deltactl's own changes nothing", async () => {
  const table = new TableBuilder({ columns: { id: 'long', deltactl_file: 'long', deltactl_count: 'long' } });
  const row = (id) => `SELECT ${id}::BIGINT AS id, 5::BIGINT AS deltactl_file, 0::BIGINT AS deltactl_count`;
  const first = await table.append(row(1));
  table.commit([{ remove: removalOf(first) }, { add: await table.file(row(2)) }]);
  expect(await listed(table, 1)).toEqual(['1 insert 1', '2 delete 1', '2 insert 2']);
});
