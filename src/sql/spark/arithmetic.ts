// Operators and functions on numbers. Overflow and division by zero stop the statement, as they do in Spark.
import { isFloatType, MAX_PRECISION } from '../../table/predicate/casts.js';
import { formatDecimal, isIntegerType } from '../../table/scalars.js';
import { decimalOf } from '../../table/schema.js';
import { argument, cast, type Digits, digitsOf, isNumber, plain, unified, widerType } from './casts.js';
import {
  failure,
  type Functions,
  listOf,
  literal,
  reusing,
  type Session,
  type SqlValue,
  truth,
  typed,
  Untranslatable,
  wrongType,
} from './values.js';

const LEAST_KEPT_SCALE = 6;

const RESULT_DIGITS: Record<string, (a: Digits, b: Digits) => [whole: number, scale: number]> = {
  '+': (a, b) => [Math.max(wholeOf(a), wholeOf(b)) + 1, Math.max(a.scale, b.scale)],
  '-': (a, b) => RESULT_DIGITS['+'](a, b),
  '*': (a, b) => [wholeOf(a) + wholeOf(b) + 1, a.scale + b.scale],
  '/': (a, b) => [wholeOf(a) + b.scale, Math.max(LEAST_KEPT_SCALE, a.scale + b.precision + 1)],
  '%': (a, b) => [Math.min(wholeOf(a), wholeOf(b)), Math.max(a.scale, b.scale)],
};

function wholeOf({ precision, scale }: Digits): number {
  return precision - scale;
}

/** Past 38 digits, Spark gives up those after the point, down to six. */
function decimalType(whole: number, scale: number): string {
  const kept = Math.min(scale, Math.max(MAX_PRECISION - whole, LEAST_KEPT_SCALE));
  return `decimal(${Math.min(whole + kept, MAX_PRECISION)},${kept})`;
}

export function arithmetic(operator: string, values: SqlValue[], { timeZone }: Session): SqlValue {
  const common = widerType(values[0].type, values[1].type);
  if (common !== 'void' && !isNumber(common)) throw wrongType({ sql: '', type: common }, 'numbers');
  if (decimalOf(common) && values.every(({ type }) => type !== 'void')) return decimalArithmetic(operator, values);
  const type = operator === '/' || common === 'void' ? 'double' : common;
  const [a, b] = values.map((value) => cast(value, type, timeZone));
  return typed(`${a.sql} ${operator} ${'/%'.includes(operator) ? divisor(a, b) : b.sql}`, type);
}

function divisor(dividend: SqlValue, { sql, constant }: SqlValue): string {
  if (constant) return sql;
  const refusal = `if(${dividend.sql} IS NULL, NULL, ${failure('Division by zero.')})`;
  return reusing(sql, (value) => `if(${value} = 0, ${refusal}, ${value})`);
}

function decimalArithmetic(operator: string, [a, b]: SqlValue[]): SqlValue {
  const [x, y] = [digitsOf(a), digitsOf(b)];
  const type = decimalType(...RESULT_DIGITS[operator](x, y));
  const right = '/%'.includes(operator) ? divisor(a, b) : b.sql;
  const { scale } = decimalOf(type)!;
  const dropped = x.scale + y.scale - scale;
  if (operator === '*' && dropped > 0 && dropped < MAX_PRECISION)
    return fromUnscaled(shortenedProduct(unscaled(a.sql), unscaled(b.sql), dropped), type);
  if (operator !== '/') return typed(`${wide(a.sql, x.scale)} ${operator} ${wide(right, y.scale)}`, type);
  // DuckDB divides decimals as doubles, so this divides their digits, and rounds halves away from zero.
  const shift = scale - x.scale + y.scale;
  const quotient = reusing(unscaled(a.sql, shift), (top) =>
    reusing(unscaled(right, -shift), (bottom) => `(${top} + sign(${top}) * (abs(${bottom}) // 2)) // ${bottom}`),
  );
  return fromUnscaled(quotient, type);
}

function wide(sql: string, scale: number): string {
  return `CAST(${sql} AS DECIMAL(${MAX_PRECISION}, ${scale}))`;
}

/** A decimal's digits as a whole number, with up to `zeros` more. */
function unscaled(sql: string, zeros = 0): string {
  return `CAST(replace(CAST(${sql} AS VARCHAR), '.', '') || '${'0'.repeat(Math.max(zeros, 0))}' AS HUGEINT)`;
}

function fromUnscaled(sql: string, type: string): SqlValue {
  const { scale } = decimalOf(type)!;
  return typed(`${wide(sql, 0)} * ${wide(`'${formatDecimal(1n, scale)}'`, scale)}`, type);
}

/** The product without its last `dropped` digits, rounded. The whole would overflow, so each factor is cut in two. */
function shortenedProduct(left: string, right: string, dropped: number): string {
  const [p, q] = [dropped >> 1, dropped - (dropped >> 1)].map((digits) => `${10n ** BigInt(digits)}::HUGEINT`);
  return reusing(left, (a) =>
    reusing(right, (b) => {
      const [aHigh, aLow, bHigh, bLow] = [`// ${p}`, `% ${p}`, `// ${q}`, `% ${q}`].map(
        (part, at) => `(abs(${at < 2 ? a : b}) ${part})`,
      );
      const [overQ, overP] = [`(${aHigh} * ${bLow})`, `(${aLow} * ${bHigh})`];
      const rest = `${overQ} % ${q} * ${p} + ${overP} % ${p} * ${q} + ${aLow} * ${bLow} + ${p} * ${q} // 2`;
      const size = `${aHigh} * ${bHigh} + ${overQ} // ${q} + ${overP} // ${p} + (${rest}) // (${p} * ${q})`;
      return `sign(${a}) * sign(${b}) * (${size})`;
    }),
  );
}

function number(value: SqlValue, { timeZone }: Session): SqlValue {
  return isNumber(value.type) ? value : argument(value, 'double', timeZone);
}

function integers(values: SqlValue[], { timeZone }: Session): SqlValue[] {
  const same = unified(values, timeZone);
  if (!isIntegerType(same[0].type)) throw wrongType(same[0], 'whole numbers');
  return same;
}

function ofDoubles(count: number, body: (...sql: string[]) => string, least = count): Functions[string] {
  return plain(Array<string>(count).fill('double'), 'double', body, least);
}

/** Null, where DuckDB would fail. */
function positive(sql: string): string {
  return reusing(sql, (value) => `if(${value} > 0, ${value}, NULL)`);
}

function ln(sql: string): string {
  return `ln(${positive(sql)})`;
}

function bitwise(body: (a: string, b: string) => string): Functions[string] {
  const translate = (values: SqlValue[], session: Session): SqlValue => {
    const [a, b] = integers(values, session);
    return typed(body(a.sql, b.sql), a.type);
  };
  return [2, 2, translate];
}

function toWhole(name: string): Functions[string] {
  const translate = ([given]: SqlValue[], session: Session): SqlValue => {
    const { sql, type } = number(given, session);
    const decimal = decimalOf(type);
    if (!decimal) return typed(isIntegerType(type) ? sql : `${name}(${sql})`, 'long');
    return typed(`${name}(${sql})`, decimal.scale ? decimalType(wholeOf(decimal) + 1, 0) : type);
  };
  return [1, 1, translate];
}

function round([given, places = literal(0n, 'integer')]: SqlValue[], session: Session): SqlValue {
  if (typeof places.constant !== 'bigint' || !isIntegerType(places.type) || Math.abs(Number(places.constant)) > 18)
    throw new Untranslatable('the number of digits must be written out, and be from -18 to 18');
  const [{ sql, type }, digits] = [number(given, session), Number(places.constant)];
  const decimal = decimalOf(type);
  if (decimal) {
    const result = decimalType(Math.max(wholeOf(decimal), -digits) + 1, Math.min(Math.max(digits, 0), decimal.scale));
    return typed(`round(CAST(${sql} AS DECIMAL(38, ${decimal.scale})), ${digits})`, result);
  }
  if (!isFloatType(type)) return typed(`round(CAST(${sql} AS DECIMAL(38, 0)), ${digits})`, type);
  // Spark rounds the digits that it would print. What no decimal holds has no such digits to lose.
  const rounded = reusing(`CAST(${sql} AS DOUBLE)`, (value) => {
    const printed = `CAST(${digits < 0 ? `trunc(${value})` : value} AS VARCHAR)`;
    const exact = `round(TRY_CAST(${printed} AS DECIMAL(38, ${Math.max(digits, 0)})), ${digits})`;
    return `coalesce(CAST(CAST(${exact} AS VARCHAR) AS DOUBLE), ${value})`;
  });
  return typed(rounded, type);
}

export function signed(sign: string, given: SqlValue, session: Session): SqlValue {
  const { sql, type } = number(given, session);
  return typed(`${sign}(${sql})`, type);
}

function wholeQuotient(values: SqlValue[], session: Session): SqlValue {
  const [a, b] = integers(values, session);
  return typed(`CAST(${a.sql} AS BIGINT) // ${divisor(a, b)}`, 'long');
}

function positiveRemainder(values: SqlValue[], session: Session): SqlValue {
  const { sql, type } = arithmetic('%', values, session);
  const by = cast(values[1], widerType(values[0].type, values[1].type), session.timeZone).sql;
  return typed(
    reusing(sql, (rest) => `if(${rest} < 0, (${rest} + ${by}) % ${by}, ${rest})`),
    type,
  );
}

function extreme(name: string): Functions[string] {
  const translate = (values: SqlValue[], { timeZone }: Session): SqlValue => {
    const same = unified(values, timeZone);
    return typed(`${name}(${listOf(same)})`, same[0].type);
  };
  return [2, Infinity, translate];
}

const power = ofDoubles(2, (base, exponent) => `pow(${base}, ${exponent})`);
const sign = ofDoubles(1, (sql) => reusing(sql, (x) => `if(isnan(${x}) OR ${x} = 0, ${x}, sign(${x}))`));

export const NUMBER_FUNCTIONS: Functions = {
  '*': [2, 2, (values, session) => arithmetic('*', values, session)],
  '/': [2, 2, (values, session) => arithmetic('/', values, session)],
  '%': [2, 2, (values, session) => arithmetic('%', values, session)],
  mod: [2, 2, (values, session) => arithmetic('%', values, session)],
  pmod: [2, 2, positiveRemainder],
  div: [2, 2, wholeQuotient],
  '&': bitwise((a, b) => `${a} & ${b}`),
  '|': bitwise((a, b) => `${a} | ${b}`),
  '^': bitwise((a, b) => `xor(${a}, ${b})`),
  '~': [1, 1, (values, session) => typed(`~${integers(values, session)[0].sql}`, values[0].type)],
  abs: [1, 1, ([value], session) => signed('abs', value, session)],
  negative: [1, 1, ([value], session) => signed('-', value, session)],
  round: [1, 2, round],
  floor: toWhole('floor'),
  ceil: toWhole('ceil'),
  ceiling: toWhole('ceil'),
  sign,
  signum: sign,
  sqrt: ofDoubles(1, (x) => `sqrt(${x})`),
  exp: ofDoubles(1, (x) => `exp(${x})`),
  ln: ofDoubles(1, ln),
  log: ofDoubles(2, (first, x?: string) => (x ? `${ln(x)} / ${ln(first)}` : ln(first)), 1),
  log10: ofDoubles(1, (x) => `log10(${positive(x)})`),
  log2: ofDoubles(1, (x) => `${ln(x)} / ln(2)`),
  pow: power,
  power,
  pi: ofDoubles(0, () => 'pi()'),
  isnan: [1, 1, ([value], { timeZone }) => truth(`isnan(${argument(value, 'double', timeZone).sql}) IS TRUE`)],
  greatest: extreme('greatest'),
  least: extreme('least'),
};
