import type { StructType } from '../../table/schema.js';

export const SOURCE_FORMATS = ['parquet', 'csv', 'tsv', 'json', 'jsonl'] as const;

/** The flags that say how to read a SOURCE. */
export interface SourceOptions {
  format?: (typeof SOURCE_FORMATS)[number];
  /** Types for the columns that the table does not have yet. */
  schema?: StructType;
  delimiter?: string;
  encoding?: string;
  decimal?: '.' | ',';
  dateFormat?: string;
  null?: string[];
  skipLines?: number;
  /** False where a CSV file starts with its first row. */
  header?: boolean;
}
