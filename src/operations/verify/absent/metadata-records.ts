// The files that describe a table, in whatever format, as plain records that look like the log's actions.
import { readAnyRecords } from '../../../iceberg/avro.js';
import { primitiveOf } from '../../../iceberg/schema.js';
import { encodeBound, fromTuple, type TupleValue } from '../../../iceberg/values.js';
import { ParquetFile } from '../../../parquet/file-reader.js';
import { plainReader, readRecords, type ValueReader } from '../../../parquet/records.js';
import { type Leaf, leafType } from '../../../parquet/schema.js';
import type { Storage } from '../../../storage/storage.js';
import { boundText } from '../../../table/bound-text.js';
import type { Definition } from '../../../table/definition.js';
import { isObject, parseJson } from '../../../table/json.js';
import { type Column, COLUMN_ID } from '../../../table/schema.js';
import { storedType } from '../../../table/stored-types.js';
import { statsFromStruct, STRUCT_STATS, structStatsReader } from '../../../table/struct-statistics.js';

/** One JSON value on each line, or one in all. */
export function* jsonRecords(bytes: Buffer): Generator<unknown> {
  const isIndented = /^\s*\{\s*\n/.test(bytes.toString('utf8', 0, 8));
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = (!isIndented && bytes.indexOf('\n', start) + 1) || bytes.length;
    const line = bytes.toString('utf8', start, end).trim();
    if (line) yield parseJson(line);
  }
}

/** A checkpoint, a part of one or a sidecar. Statistics that it holds in both forms are given in both. */
export async function* checkpointRecords(storage: Storage, path: string): AsyncGenerator<unknown[]> {
  const readerFor = (leaf: Leaf): ValueReader =>
    leaf.lineage[1]?.name === STRUCT_STATS ? structStatsReader(leaf) : plainReader(leaf);
  const file = await ParquetFile.open(storage, path);
  try {
    for (const group of file.footer.rowGroups) {
      for (const whole of file.footer.schema.children) {
        const children = whole.children.filter(({ name }) => name !== 'partitionValues_parsed');
        const field =
          whole.kind === 'struct' ? { ...whole, children, leaves: children.flatMap(({ leaves }) => leaves) } : whole;
        if (field.leaves.length === 0) continue;
        for await (const bodies of readRecords(file, group, field, { readerFor }))
          yield bodies
            .filter(isObject)
            .flatMap(inBothForms)
            .map((body) => ({ [field.name]: body }));
      }
    }
  } finally {
    file.close();
  }
}

function inBothForms({ [STRUCT_STATS]: struct, ...body }: Record<string, unknown>): object[] {
  return struct === undefined ? [body] : [body, { ...body, stats: statsFromStruct(struct) }];
}

type IcebergBounds = { key: number; value: Buffer }[] | null | undefined;

interface IcebergRecord {
  /** Of a manifest. */
  data_file?: {
    file_path: string;
    partition: Record<string, TupleValue>;
    lower_bounds: IcebergBounds;
    upper_bounds: IcebergBounds;
  };
  /** Of a manifest list. */
  partitions?: { lower_bound: Buffer | null; upper_bound: Buffer | null }[] | null;
}

/** The bounds and partitions of a manifest or a manifest list, as the log of a table with this schema would state them. */
export async function icebergRecords(storage: Storage, path: string, definition: Definition): Promise<object[]> {
  const { columns, partitionColumns } = definition;
  const partition = (valueAt: (index: number, column: Column) => Buffer | null | undefined): object =>
    Object.fromEntries(
      partitionColumns.map((column, index) => {
        const json = boundJson(valueAt(index, column), column);
        return [
          column.physicalPath[0],
          json === null ? null : json.startsWith('"') ? (JSON.parse(json) as string) : json,
        ];
      }),
    );
  const section = (bounds: IcebergBounds): object => {
    const branch = (): Record<string, unknown> => Object.create(null) as Record<string, unknown>;
    const tree = branch();
    for (const { key, value } of bounds ?? []) {
      const column = columns.find(({ field }) => field.metadata[COLUMN_ID] === key);
      if (!column) continue;
      const parent = column.physicalPath
        .slice(0, -1)
        .reduce((node, name) => (node[name] ??= branch()) as typeof tree, tree);
      parent[column.physicalPath.at(-1)!] = boundJson(value, column);
    }
    return tree;
  };
  return (await readAnyRecords<IcebergRecord>(storage, path)).flatMap(({ data_file: file, partitions }): object[] => {
    if (!file) {
      const sides = ['lower_bound', 'upper_bound'] as const;
      return sides.map((side) => ({ path, partitionValues: partition((index) => partitions?.[index]?.[side]) }));
    }
    const tuple = Object.values(file.partition);
    const partitionValues = partition((index, { field }) => {
      const type = primitiveOf(field.type as string)!;
      return tuple[index] == null ? null : encodeBound(fromTuple(tuple[index], type), type, 'min');
    });
    const stats = statsFromStruct({ minValues: section(file.lower_bounds), maxValues: section(file.upper_bounds) });
    return [{ path: file.file_path.replaceAll('%', '%25'), partitionValues, stats }];
  });
}

/** Iceberg stores a value as Parquet does, but every decimal as bytes, and a widened number as it first was. */
function boundJson(bytes: Buffer | null | undefined, { field }: Column): string | null {
  if (!bytes || typeof field.type !== 'string') return null;
  const { physical, annotation } = storedType(field.type);
  if (annotation.kind === 'decimal')
    return boundText(bytes, leafType('FIXED_LEN_BYTE_ARRAY', annotation, bytes.length), 'min');
  const narrow = bytes.length === 4 && (physical === 'INT64' ? 'INT32' : physical === 'DOUBLE' && 'FLOAT');
  return boundText(bytes, leafType(narrow || physical, annotation), 'min');
}
