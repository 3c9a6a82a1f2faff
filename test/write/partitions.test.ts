import { expect, test } from 'vitest';
import { parquet, sql } from '../support/duckdb.js';
import { locate, rowsOf, snapshotOf } from '../support/reference.js';
import { jsonl, newTable, parquetFile, refusal, writeTo } from './support.js';

const LEAST_MEMORY = { memoryLimit: 256 << 20 };
const columns = (count) => Array.from({ length: count }, (_, at) => `range + ${at} AS c${at}`);

test('more rows and partitions than the memory holds each reach their own partition, once', async () => {
  const [table, rowCount] = [newTable(), 600_000];
  const partition = 'if(range % 2 = 0, -1, range % 120)';
  const source = await parquetFile(`SELECT ${partition} AS p, ${columns(40)} FROM range(${rowCount})`);
  await writeTo(table, source, { partitionBy: [['p']], ...LEAST_MEMORY });
  const { files } = await snapshotOf(table);
  const rows = files.map(
    (add) => `SELECT ${add.partitionValues.p} AS p, c0 AS range FROM ${parquet(locate(table, add.path))}`,
  );
  const counts = `count(*)::INT AS rows, count(DISTINCT range)::INT AS ids, count_if(p <> ${partition})::INT AS strays`;
  expect(files).toHaveLength(61);
  expect(await sql(`SELECT ${counts} FROM (${rows.join(' UNION ALL ')})`)).toEqual([
    { rows: rowCount, ids: rowCount, strays: 0 },
  ]);
});

test('values of every kind are the same after their rows were divided twice', async () => {
  const padding = Array.from({ length: 40 }, (_, at) => `c${at} INT`);
  const schema = `id INT, p DOUBLE, v VARIANT, m MAP<STRING, ARRAY<INT>>, t TIMESTAMP, d DECIMAL(38,2), b BINARY, ${padding}`;
  const values =
    '"v": {"a": [1, null]}, "m": {"k": [1, null]}, "t": "1500-01-01T00:00:00.000001Z", "d": 1.25, "b": "AP8="';
  const partitions = ['0.0', '-0.0', '"NaN"', 'null', ...Array.from({ length: 20 }, (_, at) => at + 1)];
  const source = jsonl(partitions.map((p, id) => `{"id": ${id}, "p": ${p}, ${values}}`).join('\n'));
  const [whole, divided] = [newTable(), newTable()];
  await writeTo(whole, source, { schema });
  await writeTo(divided, source, { schema, partitionBy: [['p']], ...LEAST_MEMORY });
  const sorted = async (table) => (await rowsOf(table)).sort((a, b) => a.id - b.id);
  expect(await sorted(divided)).toEqual(await sorted(whole));
  expect((await snapshotOf(divided)).files).toHaveLength(partitions.length);
});

test.each([
  ['DECIMAL(30,2)', ['0.00', '-0.01', null]],
  ['STRING', ['0000060000000200', '0000085900000815', '0000085000000818']],
])('%s values that DuckDB hashes alike get partitions of their own', async (type, values) => {
  const table = newTable();
  const source = jsonl(values.map((p, id) => JSON.stringify({ id, p })).join('\n'));
  await writeTo(table, source, { schema: `id INT, p ${type}`, partitionBy: [['p']] });
  const found = [];
  for (const { path, partitionValues } of (await snapshotOf(table)).files)
    for (const { id } of await sql(`FROM ${parquet(locate(table, path))}`)) found[id] = partitionValues.p;
  expect(found).toEqual(values);
});

test('rows too wide for the memory are refused with a limit that is enough', async () => {
  const source = await parquetFile(`SELECT range % 2 AS p, ${columns(399)} FROM range(10000)`);
  const options = { partitionBy: [['p']] };
  expect(await refusal(newTable(), source, { ...options, ...LEAST_MEMORY })).toMatchObject({
    code: 'limit-exceeded',
    hint: 'For rows of 400 columns, raise --memory-limit to 528MiB.',
  });
  expect(await writeTo(newTable(), source, { ...options, memoryLimit: 528 << 20 })).toMatchObject({
    numOutputRows: 10_000,
  });
});
