// SQL that spells out a value of any type exactly. DuckDB's own JSON rounds decimals and writes NaN bare.
import { type DuckDBType, DuckDBTypeId as Id } from '@duckdb/node-api';
import { mapList, member, newVariable, unlessNull } from '../nested-values.js';
import { quoteText } from '../quoting.js';

const SMALL_INTEGERS = [Id.TINYINT, Id.SMALLINT, Id.INTEGER, Id.UTINYINT, Id.USMALLINT, Id.UINTEGER];
const LARGE_INTEGERS = [Id.BIGINT, Id.UBIGINT, Id.HUGEINT, Id.UHUGEINT];
const NESTED = [Id.LIST, Id.ARRAY, Id.STRUCT, Id.MAP, Id.VARIANT];
const INSTANTS = [Id.TIMESTAMP_TZ, Id.TIMESTAMP_TZ_NS];
const WALL_CLOCKS = [Id.TIMESTAMP, Id.TIMESTAMP_S, Id.TIMESTAMP_MS, Id.TIMESTAMP_NS];
/** Any number of this many digits comes back from a double unchanged. */
const EXACT_DIGITS = 15;

export function isNumber({ typeId }: DuckDBType): boolean {
  return [...SMALL_INTEGERS, ...LARGE_INTEGERS, Id.DECIMAL, Id.FLOAT, Id.DOUBLE].includes(typeId);
}

/** Whether its text has only digits, letters and punctuation that no format needs to quote. */
export function hasPlainText(type: DuckDBType): boolean {
  return isNumber(type) || [Id.BOOLEAN, Id.DATE, ...INSTANTS, ...WALL_CLOCKS].includes(type.typeId);
}

/** A `VARCHAR`, null for null. Times are ISO 8601, binaries Base64 and nested values JSON. */
export function textOf(sql: string, type: DuckDBType): string {
  const { typeId } = type;
  const cast = `CAST(${sql} AS VARCHAR)`;
  if (NESTED.includes(typeId)) return nullableJson(sql, type);
  if (typeId === Id.BLOB) return `to_base64(${sql})`;
  if (typeId === Id.FLOAT || typeId === Id.DOUBLE)
    return `CASE WHEN isfinite(${sql}) THEN ${cast} WHEN isnan(${sql}) THEN 'NaN' WHEN ${sql} > 0 THEN 'Infinity' WHEN ${sql} < 0 THEN '-Infinity' END`;
  if (type.typeId === Id.DECIMAL && type.width === type.scale) return `replace(${cast}, '.', '0.')`;
  if (typeId === Id.TIMESTAMP_NS) return `strftime(${sql}, '%Y-%m-%dT%H:%M:%S.%n')`;
  if (WALL_CLOCKS.includes(typeId)) return `coalesce(${isoTime(sql, '')}, ${cast})`;
  if (typeId === Id.TIMESTAMP_TZ) return `coalesce(${isoTime(sql, 'Z')}, ${cast})`;
  return cast;
}

/** With milliseconds, or microseconds where there are any. Null for DuckDB's infinite times. */
function isoTime(sql: string, zone: string): string {
  const format = (fraction: string): string =>
    `strftime(make_timestamp(epoch_us(${sql})), '%Y-%m-%dT%H:%M:%S.${fraction}${zone}')`;
  return `if(epoch_us(${sql}) % 1000 = 0, ${format('%g')}, ${format('%f')})`;
}

export function jsonObject(names: readonly string[], values: string[], types: readonly DuckDBType[]): string {
  const members = names.flatMap((name, at) => [
    quoteText(`${at === 0 ? '' : ','}${JSON.stringify(name)}:`),
    jsonOf(values[at], types[at]),
  ]);
  return `concat(${["'{'", ...members, "'}'"].join(', ')})`;
}

function jsonOf(sql: string, type: DuckDBType): string {
  return `coalesce(${nullableJson(sql, type)}, 'null')`;
}

function nullableJson(sql: string, type: DuckDBType): string {
  const joined = (list: string, spell: (item: string) => string): string =>
    `array_to_string(${mapList(list, spell)}, ',')`;
  switch (type.typeId) {
    case Id.LIST:
    case Id.ARRAY:
      return unlessNull(sql, `concat('[', ${joined(sql, (item) => jsonOf(item, type.valueType))}, ']')`);
    case Id.MAP: {
      const entry = (item: string): string => {
        const key = `CAST(to_json(${textOf(member(item, 'key'), type.keyType)}) AS VARCHAR)`;
        return `concat(${key}, ':', ${jsonOf(member(item, 'value'), type.valueType)})`;
      };
      return unlessNull(sql, `concat('{', ${joined(`map_entries(${sql})`, entry)}, '}')`);
    }
    case Id.STRUCT: {
      const values = type.entryNames.map((_, at) => `struct_extract_at(${sql}, ${at + 1})`);
      const names = type.entryNames.map((name, at) => name || String(at + 1));
      return unlessNull(sql, jsonObject(names, values, type.entryTypes));
    }
    case Id.VARIANT:
      return exactJson(sql);
    default:
      return type.alias === 'JSON' ? exactJson(sql) : scalarJson(sql, type);
  }
}

function scalarJson(sql: string, type: DuckDBType): string {
  const text = textOf(sql, type);
  if (!hasPlainText(type)) return `CAST(to_json(${text}) AS VARCHAR)`;
  const quoted = `'"' || ${text} || '"'`;
  const isBare = bareCondition(sql, type);
  return isBare === 'true' ? text : isBare === 'false' ? quoted : `if(${isBare}, ${text}, ${quoted})`;
}

/** When the value can be a JSON number or boolean without loss. */
function bareCondition(sql: string, type: DuckDBType): string {
  if (type.typeId === Id.BOOLEAN || SMALL_INTEGERS.includes(type.typeId)) return 'true';
  if (LARGE_INTEGERS.includes(type.typeId)) return isSafe(`CAST(${sql} AS DOUBLE)`);
  if (type.typeId !== Id.DECIMAL) return isNumber(type) ? `isfinite(${sql})` : 'false';
  if (type.width <= EXACT_DIGITS) return 'true';
  return `${isSafe(`CAST(${sql} AS DOUBLE)`)} AND (${sql} = trunc(${sql}) OR ${isShort(`CAST(${sql} AS VARCHAR)`)})`;
}

function isSafe(double: string): string {
  return `abs(${double}) <= ${Number.MAX_SAFE_INTEGER}`;
}

function isShort(digits: string): string {
  return `length(trim(replace(${digits}, '.', ''), '-0')) <= ${EXACT_DIGITS}`;
}

/** Only the text shows what such a value holds, so the rare one with a doubtful number is gone through by token. */
function exactJson(sql: string): string {
  const token = newVariable();
  const json = `CAST(json(CAST(${sql} AS JSON)) AS VARCHAR)`;
  const tokens = String.raw`regexp_extract_all(${json}, '"(?:[^"\\]|\\.)*"|[-+.\w]+|.')`;
  const double = `CAST(${token} AS DOUBLE)`;
  const isExact = `isfinite(${double}) AND (contains(lower(${token}), 'e') OR ${isSafe(double)} AND (NOT contains(${token}, '.') OR ${isShort(token)} OR CAST(${double} AS VARCHAR) = ${token}))`;
  const exact = String.raw`CASE WHEN NOT regexp_matches(${token}, '^[-\dNI]') THEN ${token} WHEN ${isExact} THEN ${token} ELSE '"' || ${token} || '"' END`;
  const rewritten = `array_to_string(list_transform(${tokens}, lambda ${token}: ${exact}), '')`;
  return String.raw`if(regexp_matches(${json}, '[\d.]{16}|NaN|Infinity'), ${rewritten}, ${json})`;
}
