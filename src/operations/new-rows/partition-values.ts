// Partition values as the log spells them, worked out in SQL.
import { quoteName } from '../../sql/quoting.js';
import { sqlType } from '../../sql/types.js';
import { type Definition } from '../../table/definition.js';
import { unsupported } from '../../table/features.js';
import { type Column, formatType, type StructField } from '../../table/schema.js';

/** Equal for the rows of one partition, and short enough to name a temporary folder whatever the values are. */
export function partitionHash(columns: Column[]): string {
  // As numbers, 0.0 and -0.0 are one value.
  const values = columns.map((column) =>
    column.field.type === 'float' || column.field.type === 'double'
      ? partitionTextSql(column)
      : quoteName(column.field.name),
  );
  return `hash(${values.join(', ')})`;
}

/** `partitionHash` is quicker, but the same for some values: for 0 and -0.01 as wide decimals, and for many long texts. */
export function partitionDigest(columns: Column[]): string {
  return `hash(${columns.map((column) => `md5_number(${partitionTextSql(column)})`).join(', ')})`;
}

export function partitionTextSql({ field: { name, type } }: Column): string {
  const value = quoteName(name);
  if (typeof type !== 'string' || /^(variant|interval)/.test(type))
    throw unsupported('write', `a partition column of the type ${formatType(type)}`);
  const text = `CAST(${value} AS VARCHAR)`;
  if (type === 'binary') return `decode(${value})`;
  if (type === 'timestamp') return `strftime(make_timestamp(epoch_us(${value})), '%Y-%m-%dT%H:%M:%S.%fZ')`;
  if (type === 'timestamp_ntz') return `strftime(${value}, '%Y-%m-%d %H:%M:%S.%f')`;
  if (type === 'float' || type === 'double')
    return `replace(replace(replace(${text}, 'inf', 'Infinity'), '-nan', 'nan'), 'nan', 'NaN')`;
  return type.startsWith('decimal') ? `regexp_replace(${text}, '^(-?)\\.', '\\10.')` : text;
}

/** True for a value that has no such spelling; null if every value of the type has one. */
export function unspellable({ field: { name, type } }: Column): string | null {
  const value = quoteName(name);
  if (type === 'binary') return `${value} IS NOT NULL AND try(decode(${value})) IS NULL`;
  if (type !== 'date' && type !== 'timestamp' && type !== 'timestamp_ntz') return null;
  return `NOT coalesce(try(epoch_us(${value})) BETWEEN -62135596800000000 AND 253402300799999999, ${value} IS NULL)`;
}

/** The log cannot tell an empty partition value from null, so rules and joins must see it as null too. */
export function withoutEmptyPartition(
  { partitionColumns }: Definition,
  { name, type }: StructField,
  value: string,
): string {
  const isPartition = partitionColumns.some(({ field }) => field.name === name);
  return isPartition && (type === 'binary' || sqlType(type) === 'VARCHAR') ? `nullif(${value}, '')` : value;
}
