import { DeltactlError } from '../../errors.js';
import { mapEntries, mapList, member, packStruct, unlessNull } from '../../sql/nested-values.js';
import { quoteText } from '../../sql/quoting.js';
import { isNumber, isTime } from '../../sql/spark/casts.js';
import { clockOf, fromClock } from '../../sql/spark/clock.js';
import { sqlType } from '../../sql/types.js';
import { isIntegerType } from '../../table/scalars.js';
import { type DataType, decimalOf, formatPath, formatType } from '../../table/schema.js';
import { failure, shown } from '../new-rows/row-errors.js';
import type { Notation } from './notation.js';
import { JSON_TEXT, nameKey, TEXT } from './parts.js';
import { exactDate, exactDecimal, type Parsed, parsedText } from './text-values.js';

const WIDEN_HINT = 'Correct it, or give the column a wider type with "deltactl alter --widen-column".';

/** Gives a source's values the table's types. A value that would change is a bad row, and another kind of type a mismatch. */
export class Converter {
  constructor(
    private readonly notation: Notation,
    private readonly timeZone: string,
  ) {}

  /** Variants are in their stored form. */
  convert(value: string, from: DataType, to: DataType, path: string[]): string {
    if (from === 'void') return `CAST(NULL AS ${sqlType(to, 'stored')})`;
    if (formatType(from) === formatType(to)) return value;
    if (from === TEXT || from === JSON_TEXT) return this.text(value, to, from === JSON_TEXT, path);
    if (typeof from === 'string' && typeof to === 'string') {
      const parsed = this.primitive(value, from, to);
      if (parsed) return orFail(value, `${value} IS NULL`, parsed, to, path);
    }
    if (typeof from === 'string' || typeof to === 'string') throw mismatch(path, from, to);
    const inner =
      (innerFrom: DataType, innerTo: DataType, step: string) =>
      (item: string): string =>
        this.convert(item, innerFrom, innerTo, [...path, step]);
    if (from.type === 'array' && to.type === 'array')
      return mapList(value, inner(from.elementType, to.elementType, 'element'));
    if (from.type === 'map' && to.type === 'map')
      return mapEntries(value, inner(from.keyType, to.keyType, 'key'), inner(from.valueType, to.valueType, 'value'));
    if (from.type !== 'struct' || to.type !== 'struct') throw mismatch(path, from, to);
    const offered = new Map(from.fields.map((field) => [nameKey(field.name), field]));
    const members = to.fields.map(({ name, type }): [string, string] => {
      const twin = offered.get(nameKey(name));
      return [name, inner(twin?.type ?? 'void', type, name)(member(value, twin?.name ?? name))];
    });
    return unlessNull(value, packStruct(members));
  }

  private text(value: string, to: DataType, isJson: boolean, path: string[]): string {
    if (sqlType(to) === 'VARCHAR') return value;
    const { notation, timeZone } = this;
    const parsed =
      typeof to === 'string'
        ? parsedText(value, to, { notation, timeZone, isJson })
        : { sql: `CAST(NULL AS ${sqlType(to, 'stored')})`, hint: 'Give nested values in JSON or Parquet files.' };
    const checked = orFail(value, `${value} IS NULL OR trim(${value}) = ''`, parsed, to, path);
    const nulls = notation.nulls.map(quoteText).join(', ');
    return nulls ? `CASE WHEN trim(${value}) NOT IN (${nulls}) THEN ${checked} END` : checked;
  }

  private primitive(value: string, from: string, to: string): Parsed | null {
    if (sqlType(from) === 'VARCHAR' && sqlType(to) === 'VARCHAR') return { sql: value, hint: '' };
    // Some writers do not mark their text as such.
    if (from === 'binary' && to === 'string') return { sql: `try(decode(${value}))`, hint: 'Write it in UTF-8.' };
    if (isNumber(from) && isNumber(to)) return { sql: exactNumber(value, from, to), hint: WIDEN_HINT };
    if (!isTime(from) || !isTime(to)) return null;
    const clock = clockOf({ sql: value, type: from }, this.timeZone);
    return { sql: to === 'date' ? exactDate(clock) : fromClock(clock, to, this.timeZone).sql, hint: 'Correct it.' };
  }
}

function exactNumber(value: string, from: string, to: string): string {
  const cast = `try_cast(${value} AS ${sqlType(to)})`;
  const text = (number: string): string => `CAST(${number} AS VARCHAR)`;
  if ((isIntegerType(from) && isIntegerType(to)) || (from === 'float' && to === 'double')) return cast;
  if (decimalOf(to)) return isIntegerType(from) ? cast : exactDecimal(text(value), to);
  const back = (number: string): string => `try_cast(${number} AS ${sqlType(from)}) = ${value}`;
  // 0.1 is no float, but the nearest float is read and printed as 0.1.
  return `CASE WHEN ${back(cast)}${isIntegerType(to) ? '' : ` OR ${back(text(cast))}`} THEN ${cast} END`;
}

function orFail(value: string, isMissing: string, { sql, hint }: Parsed, to: DataType, path: string[]): string {
  const within = path.length > 1 ? ` in ${formatPath(path)}` : '';
  const problem = `${shown(value)} || ${quoteText(`${within} is not an exact value of the type ${formatType(to)}`)}`;
  return `coalesce(${sql}, CASE WHEN NOT (${isMissing}) THEN ${failure({ column: path[0], problem, hint })} END)`;
}

export function mismatch(path: string[], from: DataType, to: DataType): DeltactlError {
  return new DeltactlError(
    'schema-mismatch',
    `The source has ${formatPath(path)} as ${formatType(from)}, which cannot be written as ${formatType(to)}.`,
    'Cast that column in the source, or replace the table with "deltactl write --mode overwrite --overwrite-schema".',
  );
}
