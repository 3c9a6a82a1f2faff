import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { once } from 'node:events';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { failure, peakMiB, report, run, start } from '../support/cli.js';
import { parquet, sql } from '../support/duckdb.js';
import { contentsOf, scratchFolder } from '../support/folders.js';
import { seeded } from '../support/random.js';
import { TableBuilder } from '../support/table-builder.js';
import { ids } from '../support/tables.js';
import { parseLines, queryTable } from './support.js';

let table;
/** Four files of ten ids, each in a partition of its own, with true statistics. */
beforeAll(async () => {
  table = new TableBuilder({ columns: { id: 'long', f: 'float', s: 'string', day: 'date' }, partitionBy: ['day'] });
  for (let n = 0; n < 4; n++) {
    const bounds = (id) => ({ id, f: Math.fround(id / 10), s: `a\\${100 + id}` });
    const nullCount = { id: 0, f: 0, s: 0 };
    const stats = JSON.stringify({
      numRecords: 10,
      minValues: bounds(n * 10),
      maxValues: bounds(n * 10 + 9),
      nullCount,
    });
    const rows = `SELECT id, (id / 10)::FLOAT AS f, 'a\\' || (100 + id) AS s FROM (${ids(n * 10, n * 10 + 10)})`;
    await table.append(rows, { stats, partitionValues: { day: n === 3 ? null : `2026-01-0${n + 1}` } });
  }
});

test('a bare count leaves out hidden rows, and does not take the word of the log', async () => {
  const counted = new TableBuilder({ features: ['deletionVectors'] });
  const add = await counted.file(ids(0, 10));
  counted.commit([{ add }, { add: await counted.file(ids(10, 15)) }]);
  counted.hideRows(add, [1, 2]);
  const count = async (from) => (await queryTable(counted.path, `SELECT count(*) AS n FROM ${from}`)).rows[0].n;
  expect([await count('t'), await count('t WHERE id < 5'), await count('t NATURAL JOIN t u')]).toEqual([13, 3, 13]);
  await counted.append(ids(0, 3), { stats: '{"numRecords":4}' });
  await expect(count('t')).rejects.toMatchObject({ exitCode: 3 });
});

describe('skipping by the SQL', () => {
  test.each([
    ['FROM t WHERE id = 5', 1, 1],
    [`FROM t AS x WHERE x.day >= DATE '2026-01-02' AND id % 2 = 0`, 10, 2],
    ['FROM t WHERE id < 3 UNION ALL FROM t WHERE 38 < id', 4, 2],
    ['FROM t JOIN range(50) r(n) ON n = id WHERE id IN (1, 2)', 2, 1],
    ['FROM t WHERE id = 5 AND id < (SELECT avg(id) FROM t)', 1, 4],
    ['FROM t WHERE NOT (id > 5 AND id % 2 = 0)', 23, 4],
    ['FROM range(40) r(n) LEFT JOIN t ON n = id WHERE id IS NULL', 0, 4],
    ['FROM t AS x(f, id) WHERE id < 4', 40, 4],
    ['WITH t AS (SELECT 39 - id AS id FROM main.t) FROM t WHERE id = 0', 1, 4],
    ['FROM (SELECT 39 - id AS id FROM t) WHERE id = 0', 1, 4],
    ['SUMMARIZE t', 4, 4],
    ['SELECT 1', 1, 0],
  ])('%s has %i rows from %i files', async (statement, rowCount, files) => {
    const { rows, filesScanned } = await queryTable(table.path, statement);
    expect([rows.length, filesScanned]).toEqual([rowCount, files]);
  });

  test('never changes the result of a random condition', async () => {
    const random = seeded(7);
    const values = {
      id: () => random.pick(['9', '10', '9.5', '-1', "'9.6'", '1e1', 'NULL']),
      f: () => random.pick(['0.9', '1.9', '2']),
      s: () => random.pick([`'a\\110'`, `'a\\1%'`, `'a\\12_'`, `'a%'`, `'b'`]),
      day: () => random.pick([`'2026-01-02'`, `DATE '2026-01-01'`, `TIMESTAMP '2026-01-02 01:00:00'`]),
    };
    const condition = (depth) => {
      if (depth > 0 && random.chance(0.7))
        return `${random.pick(['', 'NOT '])}(${condition(depth - 1)} ${random.pick(['AND', 'OR'])} ${condition(depth - 1)})`;
      const [name, value] = random.pick(Object.entries(values));
      const comparators = ['=', '<>', '<', '>=', '>', ...(name === 's' ? ['LIKE'] : [])];
      const comparison = `${random.pick(comparators)} ${value()}`;
      return `${name} ${random.pick([comparison, comparison, `IN (${value()}, ${value()})`, 'IS NULL'])}`;
    };
    const conditions = Array.from({ length: 60 }, () => condition(2));
    const counts = conditions.map((text, n) => `count(*) FILTER (${text}) AS "${n}"`);
    const [expected] = (await queryTable(table.path, `SELECT ${counts} FROM t`)).rows;
    let skipped = 0;
    for (const [n, text] of conditions.entries()) {
      const { rows, filesScanned } = await queryTable(table.path, `SELECT count(*) AS n FROM t WHERE ${text}`);
      expect(rows[0].n, text).toBe(expected[n]);
      skipped += 4 - filesScanned;
    }
    expect(skipped).toBeGreaterThan(20);
  });
});

test.each([
  ['9007199254740991', 9007199254740991],
  ['-9007199254740993', '-9007199254740993'],
  ['sum(2)', 2],
  ['12.30::DECIMAL(38, 18)', 12.3],
  ['-0.5::DECIMAL(2, 2)', -0.5],
  ['1234567890.1234567891', '1234567890.1234567891'],
  ['0.1::FLOAT', 0.1],
  [`['nan'::DOUBLE, '-inf', 1e300, NULL]`, ['NaN', '-Infinity', 1e300, null]],
  [`TIMESTAMPTZ '1969-12-31 23:59:59.999999+01'`, '1969-12-31T22:59:59.999999Z'],
  [`TIMESTAMP '0001-01-01'`, '0001-01-01T00:00:00.000'],
  [`'\\xFF\\x00'::BLOB`, '/wA='],
  [`'"' || chr(0) || chr(10) || chr(155) || 'é'`, '"\0\n\x9bé'],
  [`{'a"': MAP {1: []}, b: NULL::STRUCT(x INT), c: ''}`, { 'a"': { 1: [] }, b: null, c: '' }],
  [
    `{a: 9007199254740993, b: '9007199254740993', c: 0.1::DOUBLE + 0.2, d: 'nan'::DOUBLE}::VARIANT`,
    { a: '9007199254740993', b: '9007199254740993', c: 0.1 + 0.2, d: 'NaN' },
  ],
  ['INTERVAL 3 DAY', '3 days'],
  ['NULL', null],
])('%s is exact in JSON', async (value, expected) => {
  expect((await queryTable(table.path, `SELECT ${value} AS v`, { timeZone: 'Asia/Tokyo' })).rows).toEqual([
    { v: expected },
  ]);
});

test.each([3, 5000])('a limit of %i keeps the order', async (limit) => {
  const { rows } = await queryTable(table.path, 'SELECT range AS n FROM range(300000) ORDER BY n DESC', { limit });
  expect(rows).toEqual(Array.from({ length: limit }, (_, at) => ({ n: 299_999 - at })));
});

test('no SQL can write a file or change the session', async () => {
  const target = join(scratchFolder(), 'out.csv');
  const statements = [
    `COPY t TO '${target}'`,
    `SELECT 1; COPY t TO '${target}'`,
    `WITH x AS (COPY t TO '${target}') FROM x`,
    `FROM query('WITH x AS (COPY t TO ''${target}'') FROM x')`,
    `FROM enable_logging(storage = 'file', storage_path = '${target}')`,
    `ATTACH '${target}'`,
    'DELETE FROM t',
    'SET threads = 1',
    'SELECT ?',
    '',
  ];
  for (const statement of statements)
    await expect(queryTable(table.path, statement), statement).rejects.toMatchObject({ code: 'bad-sql' });
  expect(existsSync(target)).toBe(false);
});

describe('the command', () => {
  test('joins versions and tables, filters, limits, and changes nothing', async () => {
    const before = contentsOf(table.path);
    const statement = 'SELECT t.id, old.id FROM t LEFT JOIN old USING (id) ORDER BY t.id DESC; -- newest';
    const flags = ['--table', `old=${table.path}@v1`, '--as-of', 2, '--where', 'id BETWEEN 7 AND 10', '--limit', 2];
    expect(await report('query', table.path, statement, ...flags)).toMatchObject({
      rows: [
        { id: 10, id_1: null },
        { id: 9, id_1: 9 },
      ],
      version: 2,
      filesScanned: 3,
    });
    expect(await report('query', table.path, '--where', 'id > 99')).toMatchObject({ rows: [], filesScanned: 0 });
    expect(contentsOf(table.path)).toEqual(before);
  });

  test('shows a table without terminal escapes', async () => {
    const { stdout } = await run('query', table.path, `SELECT chr(27) || '[2J' AS text, 5 AS number, NULL AS n`);
    expect(stdout.split('\n').slice(0, 2)).toEqual(['text       number  n', '\\u001b[2J       5  NULL']);
  });

  test('writes CSV that keeps text as text, unless it is to be raw', async () => {
    const statement = `SELECT '=1+1' AS "@a", -1 AS b, '' AS c, NULL AS d, '-x,"y"' || chr(10) AS e, [1, 2] AS f`;
    const csv = async (...flags) => (await run('query', table.path, statement, '--format', 'csv', ...flags)).stdout;
    expect(await csv()).toBe(`'@a,b,c,d,e,f\n'=1+1,-1,"",,"'-x,""y""\n","[1,2]"\n`);
    const file = join(scratchFolder(), 'rows.csv');
    await csv('--output', file);
    expect(readFileSync(file, 'utf8')).toBe(await csv());
    expect(await csv('--raw')).toBe(`@a,b,c,d,e,f\n=1+1,-1,"",,"-x,""y""\n","[1,2]"\n`);
  });

  test('writes a file whole or not at all, and never inside a table', async () => {
    const folder = scratchFolder();
    const [lines, stored] = [join(folder, 'rows.jsonl'), join(folder, 'rows.parquet')];
    const many = `SELECT range AS n, repeat('x', range % 20) AS s FROM range(50000)`;
    expect(await report('query', table.path, many, '--output', lines)).toMatchObject({ numRows: 50_000 });
    const expected = Array.from({ length: 50_000 }, (_, n) => ({ n, s: 'x'.repeat(n % 20) }));
    expect(parseLines(readFileSync(lines, 'utf8'))).toEqual(expected);
    expect((await run('query', table.path, many, '--format', 'jsonl')).stdout).toBe(readFileSync(lines, 'utf8'));
    await report('query', table.path, '--output', stored);
    expect(await sql(`SELECT sum(id) AS ids, count(day) AS days FROM ${parquet(stored)}`)).toEqual([
      { ids: '780', days: '30' },
    ]);

    await report('query', table.path, 'SELECT [5::VARIANT] AS v, sum(9007199254740993) AS n', '--output', stored);
    expect(await sql(`FROM ${parquet(stored)}`)).toEqual([{ v: '[5]', n: '9007199254740993' }]);

    const before = contentsOf(folder);
    const late = `SELECT if(range < 900000, range, error('late')) FROM range(1000000)`;
    expect(await failure('query', table.path, late, '--output', lines)).toMatchObject({ status: 2 });
    expect(await failure('query', table.path, late)).toMatchObject({ status: 2 });
    expect(contentsOf(folder)).toEqual(before);
    expect(await failure('query', table.path, '--output', table.logFile(9))).toMatchObject({ status: 2 });
  });

  test('goes by the name of --output, and refuses one that tells nothing', async () => {
    const [folder, row] = [scratchFolder(), `SELECT 1 AS a, 'x' || chr(9) AS b`];
    await report('query', table.path, row, '--output', join(folder, 'rows.tsv.gz'));
    expect(String(gunzipSync(readFileSync(join(folder, 'rows.tsv.gz'))))).toBe('a\tb\n1\t"x\t"\n');
    expect(await failure('query', table.path, '--output', join(folder, 'rows.xlsx'))).toMatchObject({ status: 2 });
    expect(readdirSync(folder)).toEqual(['rows.tsv.gz']);
  });

  test('refuses, before any output, to stream more columns than the memory limit allows', async () => {
    const wide = `SELECT ${Array.from({ length: 300 }, (_, n) => n)}`;
    const stream = (...flags) =>
      run('query', table.path, wide, '--format', 'csv', '--memory-limit', '256MiB', ...flags);
    expect(await stream()).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('428MiB') });
    expect(await stream('--limit', 5)).toMatchObject({ status: 0 });
  });

  test('takes a damaged data file for damage', async () => {
    const damaged = new TableBuilder();
    const { path } = await damaged.append(ids(0, 1000));
    writeFileSync(join(damaged.path, path), readFileSync(join(damaged.path, path)).fill(255, 4, 600));
    expect(await failure('query', damaged.path)).toMatchObject({ status: 3, code: 'corrupt-file' });
  });

  test.each([
    ['a closed pipe', (child) => child.stdout.destroy(), 0],
    ['SIGINT', (child) => child.kill('SIGINT'), 130],
    ['SIGHUP', (child) => child.kill('SIGHUP'), 129],
  ])('streams, and leaves no temporary file after %s', async (_, stop, status) => {
    const folder = scratchFolder();
    const { child, done } = start([
      'query',
      table.path,
      'FROM range(1e15::BIGINT)',
      '--format',
      'csv',
      '--temp-dir',
      folder,
    ]);
    await once(child.stdout, 'data');
    stop(child);
    expect((await done).status).toBe(status);
    expect(readdirSync(folder)).toEqual([]);
  });
});

test('long texts go to a Parquet file within the least memory limit', async () => {
  const output = join(scratchFolder(), 'texts.parquet');
  const texts = 'SELECT repeat(hash(range)::VARCHAR, 50) AS text FROM range(150000)';
  expect(await peakMiB('query', table.path, texts, '--output', output, '--memory-limit', '256MiB')).toBeLessThan(256);
  const digest = 'SELECT count(*)::INT AS rows, bit_xor(hash(text))::VARCHAR AS digest FROM';
  expect(await sql(`${digest} ${parquet(output)}`)).toEqual(await sql(`${digest} (${texts})`));
});
