// Casts and type coercion as Spark 4 makes them (ANSI mode).
import {
  commonType,
  conversion,
  isFloatType,
  isNumericType,
  isTimeType,
  MAX_PRECISION,
} from '../../table/predicate/casts.js';
import { isIntegerType } from '../../table/scalars.js';
import { type DataType, decimalOf, formatType, isStruct, samePath } from '../../table/schema.js';
import { mapEntries, mapList, member, packStruct, unlessNull } from '../nested-values.js';
import { sqlType } from '../types.js';
import { clockOf, floorDivided, fromClock } from './clock.js';
import { parsedText, printed } from './text-casts.js';
import {
  failure,
  type Functions,
  literal,
  reusing,
  type Session,
  type SqlValue,
  typed,
  Untranslatable,
  wrongType,
} from './values.js';

export interface Digits {
  precision: number;
  scale: number;
}

const INTEGER_DIGITS: Record<string, number> = { byte: 3, short: 5, integer: 10, long: 20 };
/** DuckDB rounds twice on the way from a longer decimal to a double. */
const EXACT_DOUBLE_DIGITS = 15;

export function isNumber(type: DataType): type is string {
  return typeof type === 'string' && isNumericType(type);
}

export function isTime(type: DataType): type is string {
  return typeof type === 'string' && isTimeType(type);
}

/** Of an integer or a decimal. Spark counts only the digits that an integer literal has. */
export function digitsOf({ type, constant }: Pick<SqlValue, 'type' | 'constant'>): Digits {
  const precision = typeof constant === 'bigint' ? String(constant).replace('-', '').length : undefined;
  return decimalOf(type) ?? { precision: precision ?? INTEGER_DIGITS[type as string], scale: 0 };
}

/** A value that has no counterpart in the type stops the statement, or is null with `nullOnFailure`. */
export function cast(value: SqlValue, to: DataType, timeZone: string, nullOnFailure = false): SqlValue {
  const { type: from, constant } = value;
  if (from === 'void' || constant === null) return literal(null, to);
  if (formatType(from) === formatType(to)) return value;
  if (typeof from !== 'string' || typeof to !== 'string') return castNested(value, to, timeZone);
  const folded = constant === undefined ? undefined : conversion(from, to, timeZone)?.(constant);
  if (folded !== undefined) return literal(folded, to);
  const sql =
    from === 'string'
      ? fromText(value.sql, to, timeZone, nullOnFailure)
      : castPrimitive(value, to, timeZone, nullOnFailure ? 'TRY_CAST' : 'CAST');
  if (sql === undefined) throw noCast(from, to);
  return { sql, type: to };
}

function fromText(sql: string, to: string, timeZone: string, nullOnFailure: boolean): string | undefined {
  const parsed = parsedText(sql, to, timeZone);
  if (nullOnFailure || parsed === undefined) return parsed;
  return reusing(sql, (text) => {
    const refusal = failure(`is not a valid ${to}.`, text);
    return `coalesce(${parsedText(text, to, timeZone)}, if(${text} IS NULL, NULL, ${refusal}))`;
  });
}

function castPrimitive(value: SqlValue, to: string, timeZone: string, verb: string): string | undefined {
  const { sql, type: from } = value;
  const converted = (input: string): string => `${verb}(${input} AS ${sqlType(to)})`;
  if (to === 'string') return printed(value, timeZone);
  if (isTime(from) && isTime(to)) return fromClock(clockOf(value, timeZone), to, timeZone).sql;
  if (from === 'timestamp' && isIntegerType(to)) return converted(floorDivided(`epoch_us(${sql})`, 1e6));
  if (isIntegerType(from) && to === 'timestamp') return `make_timestamptz(CAST(${sql} AS BIGINT) * 1000000)`;
  if (from === 'boolean' && isNumber(to)) return converted(sql);
  if (!isNumber(from)) return undefined;
  if (to === 'boolean') return `(${sql} <> 0)`;
  if (!isNumber(to)) return undefined;
  if (isIntegerType(from)) return converted(sql);
  if (isIntegerType(to)) return converted(`trunc(${sql})`);
  // Spark rounds the digits that it would print, not the binary fraction.
  if (isFloatType(from) && !isFloatType(to)) return converted(`CAST(CAST(${sql} AS DOUBLE) AS VARCHAR)`);
  const isInexact = !isFloatType(from) && (to === 'float' || digitsOf(value).precision > EXACT_DOUBLE_DIGITS);
  return converted(isFloatType(to) && isInexact ? `CAST(${sql} AS VARCHAR)` : sql);
}

/** Fields go by name. One that the value lacks is null, and one that the type lacks would be lost. */
function castNested({ sql, type: from }: SqlValue, to: DataType, timeZone: string): SqlValue {
  if (typeof from === 'string' || typeof to === 'string') throw noCast(from, to);
  const inner =
    (type: DataType, wanted: DataType) =>
    (part: string): string =>
      cast({ sql: part, type }, wanted, timeZone).sql;
  if (from.type === 'array' && to.type === 'array')
    return typed(mapList(sql, inner(from.elementType, to.elementType)), to);
  if (from.type === 'map' && to.type === 'map')
    return typed(mapEntries(sql, inner(from.keyType, to.keyType), inner(from.valueType, to.valueType)), to);
  if (!isStruct(from) || !isStruct(to)) throw noCast(from, to);
  if (from.fields.some(({ name }) => !to.fields.some((field) => samePath([field.name], [name]))))
    throw noCast(from, to);
  const packed = reusing(sql, (struct) => {
    const members = to.fields.map(({ name, type }): [string, string] => {
      const given = from.fields.find((field) => samePath([field.name], [name]));
      return [name, given ? inner(given.type, type)(member(struct, given.name)) : literal(null, type).sql];
    });
    return unlessNull(struct, packStruct(members));
  });
  return typed(packed, to);
}

function noCast(from: DataType, to: DataType): Untranslatable {
  return new Untranslatable(`${formatType(from)} cannot be cast to ${formatType(to)}`);
}

/** The values in the one type that holds them all, as for the branches of a CASE or the sides of a comparison. */
export function unified(values: SqlValue[], timeZone: string): SqlValue[] {
  const type = values.map((value) => value.type).reduce(widerType);
  return values.map((value) => cast(value, type, timeZone));
}

export function widerType(a: DataType, b: DataType): DataType {
  if (b === 'void' || formatType(a) === formatType(b)) return a;
  if (a === 'void') return b;
  if (typeof a !== 'string' && typeof b !== 'string' && a.type === 'array' && b.type === 'array')
    return { ...a, elementType: widerType(a.elementType, b.elementType) };
  const common = typeof a === 'string' && typeof b === 'string' && commonType(a, b);
  if (!common) throw new Untranslatable(`${formatType(a)} and ${formatType(b)} have no type in common`);
  if (isIntegerType(a) && isIntegerType(b)) return INTEGER_DIGITS[a] > INTEGER_DIGITS[b] ? a : b;
  if (!decimalOf(common)) return common;
  const [x, y] = [digitsOf({ type: a }), digitsOf({ type: b })];
  const whole = Math.max(x.precision - x.scale, y.precision - y.scale);
  const scale = Math.min(Math.max(x.scale, y.scale), MAX_PRECISION - whole);
  return `decimal(${whole + scale},${scale})`;
}

/** An argument as the type that a function takes: any atom may stand for text, and text for any atom. */
export function argument(value: SqlValue, type: string, timeZone: string): SqlValue {
  const from = value.type;
  const isAkin = (isNumber(from) && isNumber(type)) || (isTime(from) && isTime(type));
  if (isAkin || from === type || from === 'void' || from === 'string' || type === 'string')
    return cast(value, type, timeZone);
  throw wrongType(value, type);
}

/** A function whose arguments are cast to `parameters`. Those after the first `least` may be left out. */
export function plain(
  parameters: string[],
  type: string,
  body: (...sql: string[]) => string,
  least = parameters.length,
): Functions[string] {
  const translate = (values: SqlValue[], { timeZone }: Session): SqlValue =>
    typed(body(...values.map((value, index) => argument(value, parameters[index], timeZone).sql)), type);
  return [least, parameters.length, translate];
}
