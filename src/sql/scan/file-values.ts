// Values that the log gives for a whole file, looked up by the file's place in a call of `read_parquet`.
import { invalidPartitionValue, partitionText } from '../../table/partitions.js';
import { formatDecimal, parseScalar } from '../../table/scalars.js';
import { type Column, decimalOf } from '../../table/schema.js';
import { quoteList, quoteText } from '../quoting.js';
import { sqlType } from '../types.js';
import type { RowFile } from './checked-footer.js';

/** `texts` has one entry for each file, which is cast to `type`. */
export function perFile(texts: (string | null)[], type: string): string {
  const [first] = texts;
  if (texts.every((text) => text === first)) return `CAST(${first === null ? 'NULL' : quoteText(first)} AS ${type})`;
  return `CAST(${quoteList(texts, 'VARCHAR')} AS ${type}[])[CAST(file_index AS BIGINT) + 1]`;
}

export function partitionValue(files: RowFile[], column: Column, timeZone: string): string {
  const { type } = column.field;
  const decimal = decimalOf(type);
  const texts = files.map(({ path, partitionValues }) => {
    const text = partitionText(partitionValues ?? {}, column);
    if (text === null) return null;
    const value = parseScalar(text, type, timeZone);
    if (value === undefined) throw invalidPartitionValue(path, column, text);
    if (decimal) return formatDecimal(value as bigint, decimal.scale);
    return Object.is(value, -0) ? '-0.0' : String(value);
  });
  switch (type) {
    case 'date':
      return `make_date(${perFile(texts, 'INTEGER')})`;
    case 'timestamp':
      return `make_timestamptz(${perFile(texts, 'BIGINT')})`;
    case 'timestamp_ntz':
      return `make_timestamp(${perFile(texts, 'BIGINT')})`;
    case 'binary':
      return `encode(${perFile(texts, 'VARCHAR')})`;
    default:
      return perFile(texts, sqlType(type));
  }
}
