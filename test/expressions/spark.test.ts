// Every translation is held against what Spark 4.1 answered (spark-answers.py).
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { Engine } from '../../src/sql/engine.js';
import { Translator } from '../../src/sql/expressions.js';
import { functionNames } from '../../src/sql/spark/functions.js';
import { parseType } from '../../src/table/type-text.js';
import { formatType } from '../../src/table/schema.js';
import { contextWith } from '../support/in-process.js';
import { field } from '../support/table-builder.js';

const { columns, answers } = JSON.parse(readFileSync(join(import.meta.dirname, 'spark-answers.json'), 'utf8'));
const engine = await Engine.open({ threads: 1 }, contextWith());
afterAll(() => engine.close());

const constants = new Translator([], { timeZone: 'UTC' });
const fields = Object.entries(columns).map(([name, texts]) => field(name, constants.value(texts[0]).type));
const select = (row) =>
  `SELECT ${Object.entries(columns).map(([name, texts]) => `${constants.value(texts[row]).sql} AS "${name}"`)}`;
await engine.run(`CREATE TABLE rows AS ${[0, 1, 2].map(select).join(' UNION ALL ')}`);

/** Numbers in one spelling, and times as microseconds. */
function ours(value, type) {
  if (value === null) return null;
  if (type.type === 'array') return value.items.map((item) => ours(item, type.elementType));
  if (type.type === 'struct') return type.fields.map((inner) => ours(value.entries[inner.name], inner.type));
  if (type === 'binary') return Buffer.from(value.bytes).toString('hex');
  if (type.startsWith('timestamp')) return value.micros;
  return /^(float|double|boolean)$/.test(type)
    ? value
    : String(value).replace(/^(-?)\./, type === 'string' ? '$&' : '$10.');
}

function sparks(value, type) {
  if (value === null) return null;
  if (type.type === 'array') return value.map((item) => sparks(item, type.elementType));
  if (type.type === 'struct') return type.fields.map((inner, at) => sparks(value[at], inner.type));
  if (type.startsWith('timestamp'))
    return BigInt(Date.parse(`${value.slice(0, 19)}Z`)) * 1000n + BigInt(value.slice(20));
  return type === 'float' || type === 'double' ? Number(value.replace('inf', 'Infinity')) : value;
}

async function evaluate(text, timeZone) {
  const { sql, type } = new Translator([{ fields }], { timeZone }).value(text);
  const rows = await engine.rows(`SELECT ${sql} AS value FROM rows`);
  return [formatType(type), ...rows.map(({ value }) => ours(value, type))];
}

test.each(answers)('%s: %s', async (timeZone, text, answer) => {
  if (answer === 'error')
    return expect(evaluate(text, timeZone)).rejects.toMatchObject({
      code: expect.stringMatching(/^bad-(value|predicate)$/),
    });
  const type = parseType(answer[0]);
  expect(await evaluate(text, timeZone)).toEqual([
    formatType(type),
    ...answer.slice(1).map((value) => sparks(value, type)),
  ]);
});

test('variants cannot be compared at any depth', () => {
  const translator = new Translator([{ fields: [field('v', 'variant')] }], { timeZone: 'UTC' });
  for (const text of ['v', 'array(v)', "named_struct('a', array(v))"])
    expect(() => translator.condition(`${text} = ${text}`)).toThrow(/variants cannot be compared/);
});

test('every listed function has a case', () => {
  const cases = answers.map(([, text]) => text).join('\n');
  expect(functionNames().filter((name) => /^\w+$/.test(name) && !new RegExp(`\\b${name}\\b`).test(cases))).toEqual([]);
});

test.each([
  ['rand()', /rand is not supported/],
  ['lenght(s)', /nearest that is: length/],
  ['upper(s, s)', /with 2 arguments/],
  ["s rlike 'a(?=b)'", /not supported in a regular expression/],
  ["s rlike '[a-z&&b]'", /not supported in a regular expression/],
  ["regexp_replace(s, 'a*', '-')", /must not match an empty text/],
  ["date_format(ts, 'YYYY')", /not supported in a date pattern/],
  ['day - day', /expected integer, not date/],
  ['cast(arr as string)', /cannot be cast/],
  ['b + 1', /no type in common/],
  ['constructor(s)', /not supported/],
  ['st.c', /has no field c/],
  ['dayy', /Did you mean day/],
])('%s is refused', (text, message) => {
  expect(() => new Translator([{ fields }], { timeZone: 'UTC' }).value(text)).toThrow(message);
});

test('nested calls stay small', async () => {
  const text = `${'substr(lower('.repeat(12)}s${'), 1, 9)'.repeat(12)}`;
  expect(new Translator([{ fields }], { timeZone: 'UTC' }).value(text).sql.length).toBeLessThan(100_000);
  expect(await evaluate(text, 'UTC')).toEqual(['string', 'straße', ' a_b% 😀 ', null]);
});
