import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failure, report } from '../support/cli.js';
import { sql } from '../support/duckdb.js';
import { beforeCommit, optimizeTable } from '../support/in-process.js';
import { optimizeChecked } from '../support/output-checks.js';
import { queryOf, snapshotOf } from '../support/reference.js';
import { TableBuilder } from '../support/table-builder.js';
import { appendTracked, ids, onlyFile, ROW_TRACKING } from '../support/tables.js';

async function trackedTable(files, options = {}) {
  const table = Object.assign(new TableBuilder({ ...ROW_TRACKING, ...options }), { adds: [] });
  for (let n = 0; n < files; n++) table.adds.push(await appendTracked(table, ids(n * 3, n * 3 + 3)));
  return table;
}

const lineage = async (table) =>
  (
    await sql(`SELECT [id, _row_id, _row_commit_version]::INT[] AS row FROM ${await queryOf(table.path)} ORDER BY id`)
  ).map(({ row }) => row);

/** No two files of any version may share a fresh id, and the mark must cover them all. */
async function expectFreshIds(table) {
  const adds = Array.from({ length: table.version + 1 }, (_, version) => table.actions('add', version)).flat();
  let next = 0;
  for (const { baseRowId, stats } of adds) {
    expect(baseRowId).toBeGreaterThanOrEqual(next);
    next = baseRowId + JSON.parse(stats).numRecords;
  }
  expect((await snapshotOf(table.path)).domains['delta.rowTracking']).toBe(`{"rowIdHighWaterMark":${next - 1}}`);
}

test('default ids carry into their upper word', async () => {
  const table = await trackedTable(0);
  await appendTracked(table, ids(0, 2), { first: 2 ** 31 - 1 });
  await appendTracked(table, ids(2, 5), { first: 2 ** 32 - 2 });
  await optimizeTable(table.path);
  const rows = await sql(`SELECT _row_id::DOUBLE AS rid FROM ${await queryOf(table.path)} ORDER BY id`);
  expect(rows.map(({ rid }) => rid)).toEqual([2 ** 31 - 1, 2 ** 31, 2 ** 32 - 2, 2 ** 32 - 1, 2 ** 32]);
});

test('rows keep the id of their position before deleted rows were dropped', async () => {
  const table = await trackedTable(2);
  table.hideRows(table.adds[1], [0, 1]);
  await optimizeChecked(table.path);
  expect(await lineage(table)).toEqual([
    [0, 0, 1],
    [1, 1, 1],
    [2, 2, 1],
    [5, 5, 2],
  ]);
  expect(table.actions('add')).toMatchObject([{ baseRowId: 6, defaultRowCommitVersion: 4 }]);
  expect(
    table
      .actions('remove')
      .map(({ baseRowId }) => baseRowId)
      .sort(),
  ).toEqual([0, 3]);
  expect(table.actions('commitInfo')[0].tags).toEqual({ 'delta.rowTracking.preserved': 'true' });
});

test('a stored id or version wins over the default, and a null one does not', async () => {
  const table = await trackedTable(1);
  await appendTracked(
    table,
    'FROM (VALUES (10::BIGINT, 77::BIGINT, NULL), (11, NULL, 1::BIGINT)) t(id, _id, _version)',
  );
  await optimizeChecked(table.path);
  expect((await lineage(table)).slice(3)).toEqual([
    [10, 77, 2],
    [11, 4, 1],
  ]);
});

test('ids count on across row groups, cuts and the 32-bit boundary', async () => {
  const table = await trackedTable(1);
  await appendTracked(table, ids(100, 9000), { first: 2 ** 32 - 3000, copy: 'ROW_GROUP_SIZE 2048' });
  await optimizeChecked(table.path, '--row-group-rows', 1000);
  await expectFreshIds(table);
});

test('ids beyond 2^53 stay exact', async () => {
  const table = await trackedTable(1);
  await appendTracked(table, ids(3, 5), { first: 777_000 });
  const commit = readFileSync(table.logFile(2), 'utf8').replaceAll(/(Id|Mark\\)":777/g, '$1":9007199254740993');
  writeFileSync(table.logFile(2), commit);
  await report('optimize', table.path);
  expect(readFileSync(table.logFile(3), 'utf8').match(/\d{19}/g)).toEqual(
    expect.arrayContaining(['9007199254740993000', '9007199254740993002', '9007199254740993006']),
  );
  const [{ top }] = await sql(
    `SELECT max(_row_id)::VARCHAR AS top FROM (SELECT _id AS _row_id FROM '${(await onlyFile(table)).path}')`,
  );
  expect(top).toBe('9007199254740993001');
});

test.each([[[]], [['--commit-every', '0s']]])(
  'ids survive when merged files are merged again, with %j',
  async (flags) => {
    const table = await trackedTable(24);
    const targetSize = 8 * table.adds[0].size + 50;
    await optimizeChecked(table.path, '--target-size', targetSize, ...flags);
    await expectFreshIds(table);
    expect(await report('optimize', table.path, '--target-size', targetSize)).toMatchObject({ version: null });
    expect((await snapshotOf(table.path)).files.length).toBeLessThan(3);
  },
);

test('fresh ids start above those of a concurrent append', async () => {
  const table = await trackedTable(2);
  await optimizeTable(table.path, {}, { storage: beforeCommit(() => appendTracked(table, ids(6, 9))) });
  expect(table.actions('add')).toMatchObject([{ baseRowId: 9, defaultRowCommitVersion: 4 }]);
  await expectFreshIds(table);
});

test('where tracking is supported but not enabled, files get fresh ids and store none', async () => {
  const table = await trackedTable(2, { properties: {} });
  await optimizeChecked(table.path);
  await expectFreshIds(table);
  expect((await onlyFile(table)).footer.schema.slice(1)).toMatchObject([{ name: 'id' }]);
  expect(table.actions('commitInfo')[0].tags).toBeUndefined();
});

test('where tracking is suspended, files get no ids', async () => {
  const table = await trackedTable(2, { properties: { 'delta.rowTrackingSuspended': 'true' } });
  await optimizeChecked(table.path);
  expect((await onlyFile(table)).add.baseRowId).toBeUndefined();
});

test('a file without ids in a tracked table is damage', async () => {
  const table = await trackedTable(1);
  await table.append(ids(3, 4));
  expect(await failure('optimize', table.path)).toMatchObject({ status: 3, code: 'corrupt-log' });
});
