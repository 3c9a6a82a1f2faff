import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { failure, report, run } from '../support/cli.js';
import { literal, sql } from '../support/duckdb.js';
import { scratchFolder } from '../support/folders.js';
import { field, struct, TableBuilder } from '../support/table-builder.js';

const stats = (minValues, maxValues) => JSON.stringify({ numRecords: 100, minValues, maxValues });
const where = (...predicates) => predicates.flatMap((predicate) => ['--where', predicate]);
const queries = async ({ path }, ...args) => (await report('skip-stats', path, ...args)).queries;

function queryFile(content) {
  const path = join(scratchFolder(), 'queries.sql');
  writeFileSync(path, content);
  return path;
}

describe('on two partitions of five files', () => {
  let table;
  beforeAll(() => {
    table = new TableBuilder({
      columns: { id: 'long', name: 'string', bare: 'long', day: 'date' },
      partitionBy: ['day'],
    });
    for (const [half, day] of ['2024-01-01', '2024-01-02'].entries()) {
      const adds = [0, 1, 2, 3, 4].map((index) => {
        const id = (half * 5 + index) * 100;
        const bounds = stats({ id, name: 'a' }, { id: id + 99, name: 'z' });
        return { add: { path: `f%20${id}`, size: 1000, partitionValues: { day }, stats: bounds } };
      });
      table.commit(adds);
    }
  });

  test('each query reports what it skips and why the rest is kept', async () => {
    const asked = where("day = '2024-01-02' AND id >= 750", 'length(name) = 1', 'bare = 1 and id < 100');
    const [both, opaque, bare] = await queries(table, ...asked, '--files');
    expect(both).toMatchObject({ filesTotal: 10, filesScanned: 3, bytesTotal: 10_000, bytesScanned: 3000 });
    expect(both).toMatchObject({ skippedRatio: 0.7, skippedByPartition: 5, skippedByStats: 2, unjudged: [] });
    expect(both.files).toEqual(['f%20700', 'f%20800', 'f%20900']);
    expect(opaque).toMatchObject({ filesScanned: 10, unjudged: ['length(name) = 1'] });
    expect(bare.keptFiles).toEqual([{ path: 'f%200', size: 1000, reason: 'no-statistics', subject: 'bare' }]);
  });

  test('--as-of judges an earlier version', async () => {
    expect(await queries(table, '--as-of', 1, ...where('id = 750'))).toMatchObject([
      { filesTotal: 5, filesScanned: 0 },
    ]);
  });

  test('without a query, each column is rated', async () => {
    const { columns } = await report('skip-stats', table.path);
    const figures = columns.map((column) => [column.name, column.statsCoverage, column.expectedSkippedRatio]);
    expect(figures).toEqual([
      ['id', 1, 0.9],
      ['name', 1, 0],
      ['bare', 0, 0],
      ['day', 1, 0.5],
    ]);
  });

  test('--min-skipped fails with the full report', async () => {
    const args = ['skip-stats', table.path, ...where('id = 1', 'id < 300')];
    expect((await report(...args, '--min-skipped', '70%')).check.ok).toBe(true);
    const { status, stdout } = await run(...args, '--min-skipped', '70.1%', '--json');
    expect(status).toBe(6);
    expect(JSON.parse(stdout)).toMatchObject({ queries: { length: 2 }, check: { ok: false, failed: ['id < 300'] } });
  });

  test('people see bars and reasons, and no escapes', async () => {
    const { stdout } = await run('skip-stats', table.path, ...where("id < 300 and name != '\x1b[2J'"), '--files');
    expect(stdout).toMatch(/Skipped by statistics +7 files .* 70% +█+/);
    expect(stdout).toMatch(/f%20200 +the statistics of id allow a match/);
    expect(stdout).not.toContain('\x1b');
  });

  test('a file of queries is read as people save it', async () => {
    const lines = ['\ufeff-- daily', 'WHERE id = 1;', '', '  # old', "name = 'a;--#' ; -- it's new", 'id = 2 # last'];
    const found = await queries(table, '--queries', queryFile(lines.join('\r\n')));
    expect(found.map(({ predicate }) => predicate)).toEqual(['id = 1', "name = 'a;--#'", 'id = 2']);
  });

  test.each([
    [() => where('nme = 1'), 'unknown-column', /character 1.*Did you mean name/],
    [() => where('id = = 1'), 'bad-predicate', /character 6/],
    [() => ['--queries', queryFile('id = 1\n\nid >')], 'bad-predicate', /queries.sql, line 3/],
    [() => ['--queries', queryFile('-- none')], 'bad-argument', /holds no query/],
    [() => ['--queries', queryFile(Buffer.from('\ufeffid = 1', 'utf16le'))], 'bad-argument', /utf-8/],
    [
      () => ['--queries', join(table.path, 'absent')],
      'bad-argument',
      /^Cannot read .*absent: no such file or directory\.$/,
    ],
    [() => ['--min-skipped', '80%'], 'bad-argument', /needs a query/],
    [() => [...where('id = 1'), '--min-skipped', '80'], 'bad-argument', /with its sign/],
  ])('bad arguments are exit 2: case %#', async (args, code, message) => {
    expect(await failure('skip-stats', table.path, ...args())).toMatchObject({
      status: 2,
      code,
      message: expect.stringMatching(message),
    });
  });
});

test('--time-zone places literals, but not statistics', async () => {
  const table = new TableBuilder({ columns: { ts: 'timestamp' } });
  table.commit([
    { add: { path: 'f', size: 1, stats: stats({ ts: '2024-01-01T00:00:00Z' }, { ts: '2024-01-01T01:00:00Z' }) } },
  ]);
  const asked = where("ts = '2024-01-01 09:30:00'");
  expect(await queries(table, ...asked)).toMatchObject([{ filesScanned: 0 }]);
  expect(await queries(table, ...asked, '--time-zone', 'Asia/Tokyo')).toMatchObject([{ filesScanned: 1 }]);
});

test("a checkpoint's statistics are read as text or as a struct, beside later commits", async () => {
  const table = new TableBuilder();
  const text = (id) => `${literal(stats({ id }, { id: id + 9 }))} AS stats, NULL AS parsed`;
  const parsed = (id) => `NULL, {'minValues': {'id': ${id}::BIGINT}, 'maxValues': {'id': ${id + 9}::BIGINT}}`;
  const adds = [text(0), parsed(10), text(20), 'NULL, NULL', parsed(40)].map(
    (row, at) => `SELECT 'f${at}' AS path, ${row}`,
  );
  await sql(`COPY (
    SELECT {'minReaderVersion': 1, 'minWriterVersion': 2} AS protocol
    UNION ALL BY NAME SELECT {'id': 'x', 'schemaString': ${literal(table.metadata.schemaString)}} AS metaData
    UNION ALL BY NAME SELECT {'path': path, 'size': 1::BIGINT, 'stats': stats, 'stats_parsed': parsed} AS add
      FROM (${adds.join(' UNION ALL ')})
  ) TO ${literal(table.logFile(0, 'checkpoint.parquet'))} (FORMAT parquet)`);
  table.commit([{ remove: { path: 'f0' } }, { add: { path: 'f5', size: 1, stats: stats({ id: 50 }, { id: 59 }) } }]);
  const found = await queries(table, ...where('id = 5', 'id = 15', 'id = 25', 'id > 45'), '--files');
  expect(found.map(({ files }) => files.sort())).toEqual([['f3'], ['f1', 'f3'], ['f2', 'f3'], ['f3', 'f4', 'f5']]);
});

test('--row-groups judges footers, by physical names and in the stored types', async () => {
  const mapped = (name, type, id) =>
    field(name, type, { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `p${id}` });
  const table = new TableBuilder({
    columns: [
      mapped('s', struct([mapped('id', 'long', 2)]), 1),
      mapped('price', 'decimal(6,2)', 3),
      mapped('ts', 'timestamp', 4),
    ],
    features: ['columnMapping'],
    properties: { 'delta.columnMapping.mode': 'name' },
  });
  const add = await table.append(
    `SELECT {'p2': i::INTEGER} AS p1, (123.45 + i // 2048)::DECIMAL(6,2) AS p3,
      TIMESTAMPTZ '2024-01-01 00:00:00.456789Z' + to_days((i // 2048)::INTEGER) AS p4 FROM range(8192) rows(i)`,
    { copy: 'ROW_GROUP_SIZE 2048' },
  );
  const asked = where(
    's.id in (0, 2047, 8191)',
    'price < 124',
    "ts > '2024-01-04 00:00:00.4565'",
    's.id is null',
    's.id % 2 = 0',
  );
  const found = await queries(table, ...asked, '--row-groups');
  expect(found.map(({ filesScanned, rowGroups }) => [filesScanned, rowGroups.total, rowGroups.scanned])).toEqual(
    [2, 1, 1, 0, 4].map((scanned) => [1, 4, scanned]),
  );
  expect(found[1].rowGroups.skippedRatio).toBeCloseTo(0.73, 1);
  rmSync(join(table.path, add.path));
  expect(await failure('skip-stats', table.path, ...asked, '--row-groups')).toMatchObject({
    status: 3,
    code: 'missing-file',
  });
});

test('a finite maximum skips only where the writer is known to mind NaN', async () => {
  const table = new TableBuilder({ columns: { x: 'double', p: 'string' }, partitionBy: ['p'] });
  for (const [p, value] of [
    ['clean', '2'],
    ['clean', '2'],
    ['nan', 'NaN'],
    ['nan', '2'],
  ]) {
    const options = {
      partitionValues: { p },
      stats: JSON.stringify({ numRecords: 2, minValues: { x: 1 }, maxValues: { x: 2 } }),
    };
    await table.append(`SELECT unnest([1, '${value}'::DOUBLE]) AS x`, options);
  }
  const asked = [...where("x > 5 and p = 'nan'", "x > 5 and p = 'clean'"), '--files'];
  const [before] = await queries(table, ...asked);
  expect(before.keptFiles).toContainEqual(
    expect.objectContaining({ path: table.actions('add', 3)[0].path, reason: 'may-hold-nan' }),
  );
  await report('optimize', table.path);
  expect(await queries(table, ...asked)).toMatchObject([
    { filesScanned: 1 },
    { filesScanned: 0, skippedByStats: 1, files: [] },
  ]);
});
