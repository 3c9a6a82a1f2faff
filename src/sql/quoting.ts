// The only ways in which text from a table or a user enters SQL.
import { DeltactlError } from '../errors.js';

export function quoteName(name: string): string {
  if (name === '' || name.includes('\0')) {
    const message = `SQL cannot refer to the column ${JSON.stringify(name)}.`;
    throw new DeltactlError('unsupported-feature', message, 'Rename the column.');
  }
  return `"${name.replaceAll('"', '""')}"`;
}

/** For a column of ours beside a table's own: a name that no table has. */
export function hiddenName(name: string): string {
  return `\u001f${name}`;
}

/** A `VARCHAR`. A NUL would end the statement, so it is spelled out. */
export function quoteText(text: string): string {
  const parts = text.split('\0').map((part) => `'${part.replaceAll("'", "''")}'`);
  return parts.length === 1 ? parts[0] : `(${parts.join(' || chr(0) || ')})`;
}

export function quoteBytes(bytes: Uint8Array): string {
  return `from_hex('${Buffer.from(bytes).toString('hex')}')`;
}

/** A list of exactly these files for `read_parquet` and its kin, which take every path for a glob. */
export function quoteFiles(paths: string[]): string {
  return quoteList(
    paths.map((path) => path.replace(/[*?[]/g, '[$&]')),
    'VARCHAR',
  );
}

/** A list of any length, as one literal: DuckDB reads JSON far faster than SQL. Bigints must come as text. */
export function quoteList(values: (string | number | boolean | null)[], elementType: string): string {
  return `from_json_strict(${quoteText(JSON.stringify(values))}, '["${elementType}"]')`;
}

/** Balanced, since DuckDB limits how deeply a statement may nest. */
export function unionAll(selects: string[]): string {
  if (selects.length === 1) return selects[0];
  const half = selects.length >> 1;
  return `(${unionAll(selects.slice(0, half))}) UNION ALL (${unionAll(selects.slice(half))})`;
}
