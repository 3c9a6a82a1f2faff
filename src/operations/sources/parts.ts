// What the readers of all formats are given, and what they return.
import type { Schema } from '../../parquet/schema.js';
import type { MemoryGuard } from '../../rewrite/memory-guard.js';
import type { Engine } from '../../sql/engine.js';
import type { ScratchFolder } from '../../storage/scratch-folder.js';
import type { DataType, StructType } from '../../table/schema.js';
import type { Context } from '../context.js';
import type { Notation } from './notation.js';
import type { SourceOptions } from './options.js';

export interface Reading {
  scratch: ScratchFolder;
  context: Context;
  options: SourceOptions;
  notation: Notation;
  memoryGuard: MemoryGuard;
  /** The columns whose types are settled: the table's, then those of `--schema`. */
  known: StructType;
  warnings: Set<string>;
  /** By `Place.file`: words for a row of that file, and for one of its columns. */
  places: ((row: number, column: string | null) => string)[];
}

/** Stand for the type of a value that is still text: a CSV cell or a folder's name, and a JSON scalar. */
export const TEXT = 'text';
export const JSON_TEXT = 'json text';

/** Local files that store the same columns in the same way. */
export interface ParquetGroup {
  schema: StructType;
  stored: Schema;
  /** `index` is the file's in `places`. */
  files: { path: string; index: number; metadata: Map<string, string> }[];
}

/** Rows of a source that have the same columns. */
export interface Part {
  /** A SELECT with the columns of `stored`, and `PLACE`. */
  sql: (engine: Engine) => string | Promise<string>;
  stored: StructType;
  /** The same columns, with the types that they would have in a new table. */
  natural: StructType;
  /** The Parquet files that hold exactly these rows, if there are such. */
  plainFiles?: () => Promise<ParquetGroup[] | null>;
  /** Of a Delta table. */
  tableId?: string;
}

export function structOf(columns: [name: string, type: DataType][]): StructType {
  return { type: 'struct', fields: columns.map(([name, type]) => ({ name, type, nullable: true, metadata: {} })) };
}

/** Column names ignore case, and how an accent is composed. */
export function nameKey(name: string): string {
  return name.normalize().toLowerCase();
}
