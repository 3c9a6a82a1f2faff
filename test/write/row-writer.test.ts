import { join } from 'node:path';
import { expect, test } from 'vitest';
import { NewFiles } from '../../src/operations/new-rows/new-files.js';
import { RowWriter } from '../../src/operations/new-rows/row-writer.js';
import { Engine } from '../../src/sql/engine.js';
import { openStorage } from '../../src/storage/open.js';
import { Table } from '../../src/table/table.js';
import { parquet, sql } from '../support/duckdb.js';
import { contextWith } from '../support/in-process.js';
import { TableBuilder } from '../support/table-builder.js';
import { ROW_TRACKING } from '../support/tables.js';

async function written(builder, fill) {
  const storage = openStorage(builder.path);
  const definition = await (await Table.open(storage)).definition();
  const files = new NewFiles({ storage, definition, clustering: [] }, { threads: 1 }, contextWith());
  await Engine.with({}, contextWith(), async (engine) => {
    const writer = new RowWriter(engine, files);
    await fill(writer);
    await writer.finish();
  });
  return files;
}

const stored = (table, { path }) => sql(`FROM ${parquet(join(table.path, decodeURIComponent(path)))}`);

test('rows from several calls share a file for each partition, and changes go under _change_data', async () => {
  const table = new TableBuilder({ columns: { id: 'integer', p: 'string' }, partitionBy: ['p'] });
  const { adds, changes, rowCount } = await written(table, async (writer) => {
    await writer.add({ sql: `FROM (VALUES (1, 'a/b'), (2, '')) t(id, p)` });
    await writer.add({ sql: `SELECT 3 AS id, 'a/b' AS p`, changeType: 'insert' });
    await writer.addOldRows(`SELECT 4 AS id, 'a/b' AS p`, 'delete');
  });
  expect(rowCount).toBe(3);
  expect(adds).toMatchObject([
    { partitionValues: { p: 'a/b' }, dataChange: true },
    { partitionValues: { p: null }, dataChange: true },
  ]);
  expect(await stored(table, adds[0])).toEqual([{ id: 1 }, { id: 3 }]);
  expect(changes).toMatchObject([{ path: expect.stringMatching(/^_change_data\/p=a%252Fb\/cdc-/), dataChange: false }]);
  expect(await stored(table, changes[0])).toEqual([
    { id: 3, _change_type: 'insert' },
    { id: 4, _change_type: 'delete' },
  ]);
});

test('row ids that are given are stored, and those of new rows stay null', async () => {
  const table = new TableBuilder({ columns: { id: 'integer' }, ...ROW_TRACKING });
  const { adds } = await written(table, async (writer) => {
    await writer.add({ sql: 'SELECT 1 AS id, 70 AS kept', rowId: 'kept' });
    await writer.add({ sql: 'SELECT 2 AS id' });
  });
  expect((await stored(table, adds[0])).map(Object.values)).toEqual([
    [1, '70', null],
    [2, null, null],
  ]);
});
