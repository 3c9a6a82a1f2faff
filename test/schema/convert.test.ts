import { mkdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { convert } from '../../src/operations/convert/convert.js';
import { openStorage } from '../../src/storage/open.js';
import { Table } from '../../src/table/table.js';
import { failure, report, run } from '../support/cli.js';
import { literal, sql } from '../support/duckdb.js';
import { contentsOf, scratchFolder } from '../support/folders.js';
import { contextWith } from '../support/in-process.js';
import { digestOf, liveFiles, rowsOf, snapshotOf } from '../support/reference.js';
import { ids } from '../support/tables.js';

/** From each file's path to the query for its rows, or to its bytes. */
async function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (Buffer.isBuffer(content)) writeFileSync(join(folder, name), content);
    else await sql(`COPY (${content}) TO ${literal(join(folder, name))} (FORMAT parquet)`);
  }
  return folder;
}

const partitioned = (values) => folderOf(Object.fromEntries(values.map((p, n) => [`p=${p}/f.parquet`, ids(n, n + 1)])));

async function converted(folder, options = {}, context = contextWith()) {
  const table = await Table.openOrEmpty(openStorage(folder));
  return { ...(await convert(table, options, context)), warnings: [...table.warnings] };
}

async function refused(folder, options = {}) {
  const before = contentsOf(folder);
  const error = await converted(folder, options).then(
    () => expect.unreachable(),
    (thrown) => thrown,
  );
  expect(contentsOf(folder)).toEqual(before);
  return { code: error.code, message: error.message };
}

const partitionValues = async (folder) => (await rowsOf(folder)).map(({ p }) => p);

it('writes a log beside untouched files, once', async () => {
  const folder = await folderOf({
    'a.parquet': "SELECT 1 AS id, 'NaN'::DOUBLE AS f, {x: 5} AS s UNION ALL SELECT 7, 2, NULL",
    'b.parquet': "SELECT 9 AS id, {y: 'new'} AS s, [1, 2] AS l, TIMESTAMP '2020-01-01 00:00:00.456789' AS t",
    _SUCCESS: Buffer.of(),
    '_temporary/c.parquet': ids(0, 5),
  });
  const before = contentsOf(folder);
  expect(await report('convert', folder, '--dry-run')).toMatchObject({ dryRun: true, version: null, numRecords: 3 });
  expect(contentsOf(folder)).toEqual(before);
  expect(await report('convert', folder)).toMatchObject({ version: 0, numConvertedFiles: 2, warnings: [] });
  expect(contentsOf(folder)).toMatchObject(before);
  expect((await rowsOf(folder)).map(({ id, s }) => [id, s])).toEqual([
    [1, { x: 5, y: null }],
    [7, null],
    [9, { x: null, y: 'new' }],
  ]);
  expect((await snapshotOf(folder)).protocol.readerFeatures).toEqual(['timestampNtz']);
  const [a, b] = (await liveFiles(folder)).map(({ stats }) => JSON.parse(stats));
  expect(a).toEqual({
    numRecords: 2,
    minValues: { id: 1, f: 2, s: { x: 5 } },
    maxValues: { id: 7, s: { x: 5 } },
    nullCount: { id: 0, f: 0, s: { x: 1, y: 2 }, l: 2, t: 2 },
  });
  expect(b.maxValues.t).toBe('2020-01-01T00:00:00.457');
  expect(await report('verify', folder, '--deep')).toMatchObject({ ok: true });
  expect(await run('convert', folder)).toMatchObject({ status: 0, stdout: expect.stringContaining('Nothing to do') });
  expect((await failure('convert', scratchFolder())).status).toBe(3);
});

it('does not believe the footer of an unknown writer', async () => {
  const folder = await folderOf({ 'a.parquet': 'SELECT unnest([1000001, 1234567]) AS id' });
  const bytes = readFileSync(join(folder, 'a.parquet'));
  const footerStart = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
  const maximum = Buffer.from(Int32Array.of(1234567).buffer);
  expect(bytes.indexOf(maximum, footerStart)).toBeGreaterThan(0);
  for (let at; (at = bytes.indexOf(maximum, footerStart)) > 0;) bytes.writeInt32LE(1000002, at);
  writeFileSync(join(folder, 'a.parquet'), bytes);
  await converted(folder);
  expect(JSON.parse((await liveFiles(folder))[0].stats).maxValues).toEqual({ id: 1234567 });
});

describe('partitions', () => {
  it('decodes folder names exactly once, and vacuum keeps their files', async () => {
    const folder = await partitioned([
      'New York',
      'x%2Fy',
      'a%2520b',
      '%C3%A9+=',
      '100%',
      '__HIVE_DEFAULT_PARTITION__',
      '',
    ]);
    await converted(folder);
    await report('vacuum', folder, '--retain', '0h', '--unsafe-short-retention');
    expect(await partitionValues(folder)).toEqual(['New York', 'x/y', 'a%20b', 'é+=', '100%', null, null]);
  });

  it.each([
    [['1', '-20'], 'integer'],
    [['1', '3000000000'], 'long'],
    [['2024-02-29', '__HIVE_DEFAULT_PARTITION__'], 'date'],
    ...[['7', '007'], ['+1'], ['1.50'], ['1e3'], ['-0'], ['9'.repeat(20)], ['2024-2-1'], ['2023-02-29']].map(
      (texts) => [texts, 'string'],
    ),
  ])('infers %j as %s', async (values, type) => {
    const folder = await partitioned(values);
    expect((await converted(folder)).schema.fields[1]).toMatchObject({ name: 'p', type });
    if (type === 'string') expect(await partitionValues(folder)).toEqual(values);
  });

  it.each([
    ['INT', '007', '7'],
    ['DECIMAL(4,2)', '1.5', '1.50'],
    ['BOOLEAN', 'True', 'true'],
    ['TIMESTAMP', '2024-07-01 12%3A00%3A00', '2024-07-01T10:00:00.000000Z'],
    ['TIMESTAMP_NTZ', '2024-07-01T12%3A00%3A00.5', '2024-07-01 12:00:00.500000'],
  ])('spells a given %s as the protocol does', async (type, name, logged) => {
    const folder = await partitioned([name]);
    await converted(folder, { partitionBy: `p ${type}` }, { ...contextWith(), timeZone: 'Europe/Paris' });
    expect((await liveFiles(folder))[0].partitionValues).toEqual({ p: logged });
  });

  it.each([
    ['INT', 'x'],
    ['TINYINT', '128'],
    ['DECIMAL(3,1)', '1.25'],
    ['DECIMAL(3,1)', '100'],
    ['DATE', '2024-01-01 10%3A00'],
    ['VARCHAR(2)', 'abc'],
    ['INT NOT NULL', ''],
  ])('refuses a %s that cannot hold "%s"', async (type, name) => {
    expect((await refused(await partitioned([name]), { partitionBy: `p ${type}` })).code).toBe('bad-value');
  });

  it('takes the type of a column that the files store too, if they agree with their folders', async () => {
    const agreeing = await folderOf({ 'p=1/a.parquet': "SELECT '1' AS p, 5 AS id", 'p=2/a.parquet': 'SELECT 6 AS id' });
    await converted(agreeing);
    expect(await partitionValues(agreeing)).toEqual(['1', '2']);
    for (const other of ['2', 'NULL']) {
      const folder = await folderOf({ 'p=1/a.parquet': `SELECT unnest([1, ${other}]) AS p, 5 AS id` });
      expect((await refused(folder)).message).toContain('other values of p');
    }
  });

  it('refuses folders that do not match each other or the flag', async () => {
    expect((await refused(await folderOf({ 'a.parquet': ids(0, 1), 'p=1/a.parquet': ids(1, 2) }))).code).toBe('unsafe');
    expect((await refused(await partitioned([1]), { partitionBy: 'q INT' })).code).toBe('bad-argument');
  });
});

it.each([
  ['another type', "SELECT 'x' AS id", /stores id as string, but earlier files as long/],
  ['another case', 'SELECT 1::BIGINT AS "ID"', /another case/],
  ['nanoseconds', "SELECT '2020-01-01'::TIMESTAMP_NS AS t", /nanoseconds/],
  ['an unsigned integer', 'SELECT 1::UINTEGER AS u', /unsigned/],
  ['a time of day', "SELECT TIME '10:00' AS t", /a type that Delta lacks/],
  ['no footer', Buffer.from('text'), /b.parquet/],
])('refuses a file with %s', async (_, content, message) => {
  expect((await refused(await folderOf({ 'a.parquet': ids(0, 1), 'b.parquet': content }))).message).toMatch(message);
});

it('tells data from other files by their content', async () => {
  const files = { '000000_0': ids(0, 3), '000001_0': ids(3, 6), README: Buffer.from('Hello') };
  expect(await converted(await folderOf(files))).toMatchObject({
    numRecords: 6,
    warnings: [expect.stringContaining('README')],
  });
  const cut = await folderOf(files);
  truncateSync(join(cut, '000001_0'), 40);
  expect((await refused(cut)).code).toBe('corrupt-file');
});

it('counts no row twice', async () => {
  const nested = await folderOf({ 't/a.parquet': ids(0, 1), 't/_delta_log/0.json': Buffer.of() });
  expect((await refused(nested)).message).toContain('a log of its own');
  for (const target of ['a.parquet', '.']) {
    const linked = await folderOf({ 'a.parquet': ids(0, 1) });
    symlinkSync(target, join(linked, 'link'));
    await expect(converted(linked)).rejects.toThrow(/count twice/);
  }
  const log = Buffer.from('v1\n{"path":"file:///old/p=a%20b/done.parquet","action":"add"}');
  const sink = await folderOf({
    'p=a b/done.parquet': ids(0, 2),
    'p=a b/failed.parquet': ids(0, 2),
    '_spark_metadata/0': log,
  });
  expect((await converted(sink)).numRecords).toBe(2);
});

it('does not commit if a file arrives meanwhile', async () => {
  const folder = await folderOf({ 'a.parquet': ids(0, 1) });
  const start = () => writeFileSync(join(folder, 'late.parquet'), readFileSync(join(folder, 'a.parquet')));
  const context = { ...contextWith(), progress: { start, advance() {} } };
  await expect(converted(folder, {}, context)).rejects.toMatchObject({ code: 'conflict' });
  expect((await converted(folder)).numRecords).toBe(2);
});

it('can start with row tracking and column mapping', async () => {
  const folder = await partitioned(['a', 'b']);
  await converted(folder, {
    property: [
      ['delta.enableRowTracking', 'true'],
      ['delta.columnMapping.mode', 'name'],
    ],
  });
  expect(await rowsOf(folder)).toEqual([
    { id: '0', p: 'a' },
    { id: '1', p: 'b' },
  ]);
  expect((await liveFiles(folder)).map(({ baseRowId }) => baseRowId).sort()).toEqual([0, 1]);
  expect((await digestOf(folder)).rowIdDigest).toBeDefined();
});

it('infers the types of partition columns that are only named, in any alphabet', async () => {
  const folder = await folderOf({ 'año=2026/ship day=2026-03-01/f.parquet': ids(0, 1) });
  const { schema } = await converted(folder, { partitionBy: 'año, `ship day`', dryRun: true });
  expect(schema.fields.slice(-2)).toMatchObject([
    { name: 'año', type: 'integer' },
    { name: 'ship day', type: 'date' },
  ]);
});
