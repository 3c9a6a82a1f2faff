// Comparisons, and the expressions that choose between values.
import { parseLikePattern } from '../../table/predicate/like.js';
import type { Comparator } from '../../table/predicate/tree.js';
import { decimalOf, leafTypes } from '../../table/schema.js';
import { quoteText } from '../quoting.js';
import { argument, cast, isNumber, unified } from './casts.js';
import { lower } from './text-functions.js';
import {
  type Functions,
  hasFailure,
  listOf,
  literal,
  type Session,
  type SqlValue,
  truth,
  typed,
  Untranslatable,
  wrongType,
} from './values.js';

export function condition(value: SqlValue): string {
  if (value.type !== 'boolean' && value.type !== 'void') throw wrongType(value, 'a condition');
  return value.type === 'void' ? literal(null, 'boolean').sql : value.sql;
}

/** Spark stops at the operand that decides, as in `n = 0 OR total / n > 1`. DuckDB does so only in some places. */
export function connected(operator: 'and' | 'or', values: SqlValue[]): SqlValue {
  const operands = values.map(condition);
  const plain = operands.join(` ${operator} `);
  const guards = operands.slice(0, Math.max(0, operands.findLastIndex(hasFailure)));
  const exits = guards.map((sql) => (operator === 'or' ? `WHEN ${sql} THEN true` : `WHEN NOT ${sql} THEN false`));
  return truth(exits.length > 0 ? `CASE ${exits.join(' ')} ELSE ${plain} END` : plain);
}

/** The operands of a comparison, in one type. */
export function comparable(values: SqlValue[], { timeZone }: Session): string[] {
  const same = unified(values, timeZone);
  const { type } = same[0];
  if (leafTypes(type).includes('variant')) throw new Untranslatable('variants cannot be compared');
  // Skipping compares decimals exactly, and a common type of 38 digits may not.
  const scale = decimalOf(type)?.scale;
  if (scale !== undefined && values.some((value) => (decimalOf(value.type)?.scale ?? 0) > scale)) {
    const widest = Math.max(...values.map((value) => decimalOf(value.type)?.scale ?? 0));
    return values.map((value) => cast(value, `decimal(38,${widest})`, timeZone).sql);
  }
  const width = type === 'string' ? Math.max(...values.map(({ paddedWidth = 0 }) => paddedWidth)) : 0;
  return same.map(({ sql }) => padded(sql, width));
}

/** As a CHAR of that width compares. */
export function padded(sql: string, width = 0): string {
  return width ? `(${sql} || repeat(' ', ${width} - length(${sql})))` : sql;
}

export function compared(comparator: Comparator, values: SqlValue[], session: Session): SqlValue {
  return truth(comparable(values, session).join(comparator === '<=>' ? ' IS NOT DISTINCT FROM ' : ` ${comparator} `));
}

export function like(values: SqlValue[], escape: string, ignoreCase: boolean, { timeZone }: Session): SqlValue {
  const given = values[1].constant;
  if (typeof given === 'string' && !parseLikePattern(given, escape))
    throw new Untranslatable(`"${escape}" must be followed by %, _ or itself`);
  const texts = values.map((value) => argument(value, 'string', timeZone).sql);
  const [text, pattern] = ignoreCase ? texts.map(lower) : texts;
  const isPlain = typeof given === 'string' && !given.includes(escape);
  return truth(`${text} LIKE ${pattern}${isPlain ? '' : ` ESCAPE ${quoteText(escape)}`}`);
}

/** `results` has one more than `tests`, for the ELSE. */
export function choice(tests: SqlValue[], results: SqlValue[], { timeZone }: Session): SqlValue {
  const same = unified(results, timeZone);
  const branches = tests.map((test, index) => `WHEN ${condition(test)} THEN ${same[index].sql}`);
  return typed(`CASE ${branches.join(' ')} ELSE ${same.at(-1)!.sql} END`, same[0].type);
}

function coalesce(values: SqlValue[], { timeZone }: Session): SqlValue {
  const same = unified(values, timeZone);
  return typed(`coalesce(${listOf(same)})`, same[0].type);
}

function nullIf(values: SqlValue[], session: Session): SqlValue {
  return choice([compared('=', values, session)], [literal(null, 'void'), values[0]], session);
}

function nanReplaced([value, fallback]: SqlValue[], session: Session): SqlValue {
  if (!isNumber(value.type)) throw wrongType(value, 'a number');
  const results = [fallback, value].map((result) => argument(result, 'double', session.timeZone));
  return choice([truth(`isnan(${results[1].sql})`)], results, session);
}

export const CONDITION_FUNCTIONS: Functions = {
  coalesce: [1, Infinity, coalesce],
  nvl: [2, 2, coalesce],
  ifnull: [2, 2, coalesce],
  nullif: [2, 2, nullIf],
  nanvl: [2, 2, nanReplaced],
  if: [3, 3, ([test, ...results], session) => choice([test], results, session)],
  nvl2: [3, 3, ([{ sql }, ...results], session) => choice([truth(`${sql} IS NOT NULL`)], results, session)],
  isnull: [1, 1, ([{ sql }]) => truth(`${sql} IS NULL`)],
  isnotnull: [1, 1, ([{ sql }]) => truth(`${sql} IS NOT NULL`)],
  equal_null: [2, 2, (values, session) => compared('<=>', values, session)],
};
