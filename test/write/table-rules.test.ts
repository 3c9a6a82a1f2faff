import { expect, onTestFinished, test, vi } from 'vitest';
import { footerOf } from '../support/output-checks.js';
import { locate, rowsOf } from '../support/reference.js';
import { field, struct, TableBuilder } from '../support/table-builder.js';
import { arrayOf } from '../support/tables.js';
import { csv, fieldsOf, jsonl, parquetFile, refusal, writeTo } from './support.js';

const guarded = () =>
  new TableBuilder({
    columns: [
      field('id', 'long', {}, false),
      field('code', 'string', { __CHAR_VARCHAR_TYPE_STRING: 'varchar(2)' }),
      field('n', 'integer', {
        'delta.invariants': JSON.stringify({ expression: { expression: 'n is null or n < 9' } }),
      }),
      field('s', struct([field('a', arrayOf('integer', false), {}, false)])),
      field('p', 'string', {}, false),
    ],
    partitionBy: ['p'],
    features: ['invariants', 'checkConstraints'],
    properties: { 'delta.constraints.small': 'id < 100 AND code <> "x"' },
  });
const GOOD = { id: 1, code: '😀é', p: 'a' };

test.each([
  [{ id: null }, 'column id: id is NOT NULL'],
  [{ p: '' }, 'column p: p is NOT NULL'],
  [{ s: {} }, 'column s: s.a is NOT NULL'],
  [{ s: { a: [1, null] } }, 'column s: s.a.element is NOT NULL'],
  [{ code: 'abc' }, 'column code: code is varchar(2)'],
  [{ n: 9 }, 'column n: the row breaks the invariant of n'],
  [{ id: 100 }, 'the row breaks the constraint small'],
  [{ code: null }, 'code is null'],
])('a row with %j is refused', async (change, message) => {
  const error = await refusal(
    guarded(),
    jsonl([GOOD, { ...GOOD, ...change }].map((row) => JSON.stringify(row)).join('\n')),
  );
  expect(error).toMatchObject({ status: 2, code: 'bad-row', message: expect.stringContaining(message) });
  expect(error.message).toContain('rows.jsonl, line 2');
});

test('a row that meets every rule is written', async () => {
  const table = guarded();
  await writeTo(table, jsonl(JSON.stringify(GOOD)));
  expect(await rowsOf(table.path)).toEqual([{ id: '1', code: '😀é', n: null, s: null, p: 'a' }]);
});

test.each([
  [{ columns: [field('id', 'long', {}, false)] }, 'NOT NULL'],
  [{ features: ['checkConstraints'], properties: { 'delta.constraints.c': 'id > 0' } }, 'constraint c'],
])('Parquet files of the right types are checked too: %#', async (options, message) => {
  const error = await refusal(new TableBuilder(options), await parquetFile('FROM (VALUES (1::BIGINT), (NULL)) t(id)'));
  expect(error.message).toMatch(new RegExp(`rows.parquet, row 2, column id: .*${message}`));
});

test('a constraint that cannot be evaluated as Spark would is a refusal', async () => {
  const table = new TableBuilder({
    features: ['checkConstraints'],
    properties: { 'delta.constraints.c': 'my_udf(id)' },
  });
  expect(await refusal(table, csv('id\n1'))).toMatchObject({
    status: 4,
    message: expect.stringContaining('constraint c'),
  });
});

const computed = () =>
  new TableBuilder({
    columns: [
      field('at', 'timestamp'),
      field('day', 'date', { 'delta.generationExpression': 'CAST(at AS DATE)' }),
      field('state', 'string', { CURRENT_DEFAULT: "'new'" }),
    ],
    partitionBy: ['day'],
    features: ['generatedColumns', 'allowColumnDefaults'],
  });

test('a column that is left out is generated or gets its default, and a null stays null', async () => {
  const table = computed();
  await writeTo(table, [
    jsonl('{"at": "2026-03-01T01:00:00Z"}\n{"at": "2026-03-02T01:00:00Z", "state": null, "day": "2026-03-02"}'),
    csv('at\n2026-03-03 01:00'),
  ]);
  expect((await rowsOf(table.path)).map(({ day, state }) => [day, state])).toEqual([
    ['2026-03-01', 'new'],
    ['2026-03-02', null],
    ['2026-03-03', 'new'],
  ]);
});

test('defaults and constraints read the same clock', async () => {
  const table = new TableBuilder({
    columns: [field('id', 'long'), ...['a', 'b'].map((name) => field(name, 'timestamp', { CURRENT_DEFAULT: 'now()' }))],
    features: ['allowColumnDefaults', 'checkConstraints'],
    properties: { 'delta.constraints.past': 'a <= now()' },
  });
  let now = Date.now();
  const ticking = vi.spyOn(Date, 'now').mockImplementation(() => now++);
  onTestFinished(() => ticking.mockRestore());
  await writeTo(table, csv('id\n1'));
  const [{ a, b }] = await rowsOf(table.path);
  expect(a).toEqual(b);
});

test('a generated column that is given must have its value', async () => {
  expect((await refusal(computed(), csv('at,day\n2026-03-01 01:00,2026-03-02'))).message).toContain(
    'line 2, column 2 (day)',
  );
});

function withIdentity(metadata) {
  const all = { start: 100, step: -10, allowExplicitInsert: false, ...metadata };
  const identity = Object.fromEntries(Object.entries(all).map(([key, value]) => [`delta.identity.${key}`, value]));
  return new TableBuilder({
    columns: [field('id', 'long', identity), field('t', 'string')],
    features: ['identityColumns'],
  });
}

test('identity values go on from the high-water mark, which is committed with them', async () => {
  const table = withIdentity({ highWaterMark: 75 });
  await writeTo(table, csv('t\na\nb'));
  await writeTo(table, await parquetFile(`SELECT 'c' AS t`));
  expect((await rowsOf(table.path)).map(({ id }) => id)).toEqual(['50', '60', '70']);
  expect((await fieldsOf(table))[0].metadata['delta.identity.highWaterMark']).toBe(50);
});

test('two writers never give out the same identity value', async () => {
  const table = withIdentity({});
  let other;
  const createIfAbsent = async (original, ...args) => (
    await (other ??= writeTo(table, csv('t\nfirst'))),
    original(...args)
  );
  await writeTo(table, csv('t\nsecond'), { storage: { createIfAbsent } });
  expect(await rowsOf(table.path)).toEqual([
    { id: '90', t: 'second' },
    { id: '100', t: 'first' },
  ]);
});

test('an identity column takes values only if it allows that, and never overflows', async () => {
  expect((await refusal(withIdentity({}), csv('id,t\n1,a'))).code).toBe('schema-mismatch');
  const table = withIdentity({ allowExplicitInsert: true });
  await writeTo(table, csv('id,t\n1,a'));
  expect(await rowsOf(table.path)).toEqual([{ id: '1', t: 'a' }]);
  expect((await refusal(withIdentity({ step: 4e18 }), csv('t\na\nb\nc\nd'))).status).toBe(2);
});

test('what cannot be null is stored as required, which delta-rs asks of nested fields', async () => {
  const table = new TableBuilder({
    columns: { s: struct([field('a', 'integer', {}, false)]), v: 'variant' },
    features: ['variantType'],
  });
  await writeTo(table, jsonl('{"s": {"a": 1}, "v": 2}\n{}'));
  const { schema } = footerOf(locate(table.path, table.actions('add')[0].path));
  const required = schema.slice(1).filter((element) => element.repetition_type === 'REQUIRED');
  expect(required.map(({ name }) => name)).toEqual(['a', 'value', 'metadata']);
});
