import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { failure, peakMiB, report, runSignalled } from '../support/cli.js';
import { contentsOf, scratchFolder } from '../support/folders.js';
import { keepingRows } from '../support/output-checks.js';
import { digestOf } from '../support/reference.js';
import { struct, TableBuilder } from '../support/table-builder.js';
import { arrayOf, strayFiles } from '../support/tables.js';
import { pointTable } from './support.js';

test('zorder reports as optimize does, and shows in history as Spark would', async () => {
  const table = await pointTable();
  const flags = ['--by', 'X, y', '--target-size', '64k'];
  const planned = await report('zorder', table.path, ...flags, '--dry-run');
  const result = await keepingRows(table.path, () => report('zorder', table.path, ...flags));
  expect(result).toMatchObject({
    version: 5,
    numFilesRemoved: 4,
    numFilesAdded: planned.numFilesAdded,
    orderedBy: ['x', 'y'],
  });
  expect(table.actions('commitInfo')[0]).toMatchObject({
    operation: 'OPTIMIZE',
    operationParameters: { zOrderBy: '["x","y"]' },
  });
});

test.each([
  ['xx', /xx/],
  ['p', /partition column/],
  ['x,x', /twice/],
  ['s', /no order/],
  ['list', /no order/],
  ['x,late', /no statistics/],
  ['x,', /column names/],
])('zorder --by %s is exit 2', async (by, message) => {
  const columns = { p: 'string', x: 'integer', s: struct({ a: 'long' }), list: arrayOf('long'), late: 'long' };
  const table = new TableBuilder({
    columns,
    partitionBy: ['p'],
    properties: { 'delta.dataSkippingNumIndexedCols': '3' },
  });
  expect(await failure('zorder', table.path, '--by', by)).toMatchObject({
    status: 2,
    message: expect.stringMatching(message),
  });
});

test('a --temp-dir that cannot be used is a clear error, and changes nothing', async () => {
  const table = await pointTable();
  const before = contentsOf(table.path);
  const error = await failure(
    'zorder',
    table.path,
    '--by',
    'x,y',
    '--target-size',
    '64k',
    '--temp-dir',
    join(table.path, 'absent'),
  );
  expect(error).toMatchObject({ status: 2, message: expect.stringContaining('--temp-dir') });
  expect(contentsOf(table.path)).toEqual(before);
});

describe('past the memory limit', () => {
  const LIMIT_MIB = 250;

  async function longTable(rowsPerFile) {
    const table = new TableBuilder({ columns: { x: 'integer', y: 'integer', text: 'string' } });
    const rows = (n) =>
      `SELECT (hash(range, ${n}) % 9999)::INT AS x, range::INT AS y, repeat(hash(range, ${n})::VARCHAR, 50) AS text FROM range(${rowsPerFile})`;
    for (let n = 0; n < 20; n++) await table.append(rows(n));
    return table;
  }

  test('rows that take three times the limit are ordered within it', async () => {
    const [table, temp] = [await longTable(40_000), scratchFolder()];
    const digest = await digestOf(table.path);
    expect(
      await peakMiB('zorder', table.path, '--by', 'x,y', '--memory-limit', `${LIMIT_MIB}MiB`, '--temp-dir', temp),
    ).toBeLessThan(LIMIT_MIB);
    expect(await digestOf(table.path)).toEqual(digest);
    expect(readdirSync(temp)).toEqual([]);
  });

  test('so is a table of 400 columns', async () => {
    const names = Array.from({ length: 400 }, (_, n) => `c${n}`);
    const table = new TableBuilder({ columns: Object.fromEntries(names.map((name) => [name, 'long'])) });
    const select = names.map((name, n) => `(hash(range, ${n}) % ${10 ** (1 + (n % 9))})::BIGINT AS ${name}`).join(', ');
    for (let n = 0; n < 4; n++) await table.append(`SELECT ${select} FROM range(${n * 10_000}, ${(n + 1) * 10_000})`);
    const digest = await digestOf(table.path);
    expect(await peakMiB('zorder', table.path, '--by', 'c3,c4', '--memory-limit', `${LIMIT_MIB}MiB`)).toBeLessThan(
      LIMIT_MIB,
    );
    expect(await digestOf(table.path)).toEqual(digest);
  });

  test.each(['SIGINT', 'SIGKILL'])('%s in mid-sort leaves nothing in --temp-dir', async (signal) => {
    const [table, temp] = [await longTable(10_000), scratchFolder()];
    const args = ['zorder', table.path, '--by', 'x,y', '--target-size', '1m', '--temp-dir', temp, '--quiet'];
    // New files appear only after the rows have been spilled.
    const outcome = await runSignalled(args, signal, { pattern: /\.parquet$/ });
    expect(outcome).toMatchObject(signal === 'SIGINT' ? { status: 130 } : { signal });
    expect(readdirSync(temp)).toEqual([]);
    if (signal === 'SIGINT') expect(strayFiles(table)).toEqual([]);
  });
});
