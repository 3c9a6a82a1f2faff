// `stats_parsed` and `partitionValues_parsed`: an add's statistics and partition values under the table's own types.
import { writeInteger } from '../../parquet/integers.js';
import type { FieldSpec } from '../../parquet/schema.js';
import type { AddFile } from '../actions.js';
import { clusteringColumns } from '../clustering.js';
import { isObject } from '../json.js';
import { invalidPartitionValue, partitionText } from '../partitions.js';
import { parseScalar } from '../scalars.js';
import type { Column, DataType } from '../schema.js';
import type { Snapshot } from '../snapshot.js';
import { parseStatistics } from '../statistics.js';
import { hasMinMax, statisticsColumns } from '../statistics-columns.js';
import { encodeScalar, storedType } from '../stored-types.js';
import { STRUCT_STATS } from '../struct-statistics.js';
import { leaf, struct } from './schema.js';

const LONE_SURROGATE = /\p{Surrogate}/u;

/** A part of the struct, and how to make its value from the same part of the JSON. */
interface Node {
  spec: FieldSpec;
  convert: (json: unknown) => unknown;
}

export class ParsedColumns {
  readonly specs: FieldSpec[];
  private readonly statistics: Node;
  private readonly partitionColumns: Column[];

  constructor(snapshot: Snapshot) {
    const { definition } = snapshot;
    const columns = statisticsColumns(definition, clusteringColumns(snapshot)).filter(
      ({ field }) => field.type !== 'void',
    );
    const bounded = columns.filter(({ field }) => hasMinMax(field.type));
    const section = (name: string, members: Column[], type?: string): Node[] =>
      members.length > 0 ? [branch(name, nodesOf(members, 0, type))] : [];
    this.statistics = branch(STRUCT_STATS, [
      value('numRecords', 'long'),
      ...section('minValues', bounded),
      ...section('maxValues', bounded),
      ...section('nullCount', columns, 'long'),
      ...(definition.supports('deletionVectors') ? [value('tightBounds', 'boolean')] : []),
    ]);
    this.partitionColumns = definition.partitionColumns;
    const partitions = nodesOf(this.partitionColumns, 0).map(({ spec }) => spec);
    this.specs = [
      this.statistics.spec,
      ...(partitions.length > 0 ? [struct('partitionValues_parsed', partitions)] : []),
    ];
  }

  of(add: AddFile): object {
    const partitions = this.partitionColumns.map((column) => {
      const text = partitionText(add.partitionValues, column);
      const bytes = text === null ? null : encode(text, column.field.type);
      // A null in its place would make readers skip the file.
      if (text !== null && !bytes) throw invalidPartitionValue(add.path, column, text);
      return [column.physicalPath[0], bytes] as const;
    });
    return {
      [STRUCT_STATS]: add.stats ? this.statistics.convert(parseStatistics(add.stats)) : null,
      partitionValues_parsed: Object.fromEntries(partitions),
    };
  }
}

/** Nests columns by their physical names from `depth` down. `type` stands in for the columns' own. */
function nodesOf(columns: Column[], depth: number, type?: string): Node[] {
  const byName = new Map<string, Column[]>();
  for (const column of columns) {
    const name = column.physicalPath[depth];
    byName.set(name, [...(byName.get(name) ?? []), column]);
  }
  return [...byName].map(([name, members]) =>
    members[0].physicalPath.length > depth + 1
      ? branch(name, nodesOf(members, depth + 1, type))
      : value(name, type ?? (members[0].field.type as string)),
  );
}

function branch(name: string, children: Node[]): Node {
  return {
    spec: struct(
      name,
      children.map(({ spec }) => spec),
    ),
    convert: (json) =>
      isObject(json)
        ? Object.fromEntries(children.map(({ spec, convert }) => [spec.name, convert(json[spec.name])]))
        : null,
  };
}

/** A figure that is no exact value of its type becomes null, which says nothing. */
function value(name: string, type: string): Node {
  const isText = storedType(type).annotation.kind === 'string';
  const isUsable = (json: unknown): json is string | number | boolean =>
    typeof json === 'string'
      ? !LONE_SURROGATE.test(json)
      : !isText && (typeof json === 'number' || typeof json === 'boolean');
  return { spec: leaf(name, type), convert: (json) => (isUsable(json) ? encode(String(json), type) : null) };
}

function encode(text: string, type: DataType): Buffer | null {
  const stored = storedType(type as string);
  const scalar = stored.annotation.kind === 'string' ? text : parseScalar(text, type, 'UTC');
  if (typeof scalar !== 'bigint') return scalar === undefined ? null : encodeScalar(scalar, stored);
  const bytes = Buffer.alloc(stored.width);
  return writeInteger(scalar, bytes, stored.physical) ? bytes : null;
}
