// How well each column skips, for when there is no query.
import { sum, sumOf } from '../../sum.js';
import type { StringMap } from '../../table/actions.js';
import { partitionText } from '../../table/partitions.js';
import { parseScalar } from '../../table/scalars.js';
import { type Column, formatPath, formatType, isStruct } from '../../table/schema.js';
import { UNKNOWN_BOUNDS } from '../../table/skipping/column-bounds.js';
import { LogBounds } from '../../table/skipping/log-bounds.js';
import type { Snapshot } from '../../table/snapshot.js';
import { evenSample } from '../spread.js';
import { expectedSkippedRatio, type SizedBounds } from './expected-skipping.js';

/** Coverage is counted over all files; the ratio is estimated from about this many. */
const SAMPLED_FILES = 2000;

export interface ColumnReport {
  name: string;
  type: string;
  isPartition: boolean;
  /** The share of files that state the column's bounds, or that it is all null. */
  statsCoverage: number;
  expectedSkippedRatio: number;
}

export async function reportColumns(snapshot: Snapshot): Promise<ColumnReport[]> {
  const { definition } = snapshot;
  const files = await snapshot.files();
  const sizes = await files.sizes();
  const leaves = definition.columns.filter(({ field }) => !isStruct(field.type));
  const stored = leaves.filter((column) => !definition.partitionColumns.includes(column));
  const log = new LogBounds(definition, stored);
  const covered = new Int32Array(stored.length);
  const sample = new Map<number, SizedBounds['bounds'][]>();
  evenSample(files.count, SAMPLED_FILES).forEach((isTaken, position) => isTaken && sample.set(position, []));
  await files.visitStatistics(new Uint8Array(files.count).fill(1), (position, bytes, start, end) => {
    log.load(bytes, start, end);
    for (let index = 0; index < stored.length; index++) if (log.covers(stored[index])) covered[index]++;
    if (sample.has(position))
      sample.set(
        position,
        stored.map((column) => (log.covers(column) ? log.boundsOf(column) : UNKNOWN_BOUNDS)),
      );
  });

  const { ids, values } = await files.partitions();
  const partitionBytes = new Float64Array(values.length);
  for (let position = 0; position < files.count; position++) partitionBytes[ids[position]] += sizes[position];
  const sampled = (index: number): SizedBounds[] =>
    [...sample].map(([position, bounds]) => ({ size: sizes[position], bounds: bounds[index] ?? UNKNOWN_BOUNDS }));
  return leaves.map((column) => {
    const index = stored.indexOf(column);
    const isPartition = index < 0;
    return {
      name: formatPath(column.path),
      type: formatType(column.field.type),
      isPartition,
      statsCoverage: isPartition ? 1 : covered[index] / Math.max(1, files.count),
      expectedSkippedRatio: isPartition
        ? partitionRatio(column, values, partitionBytes)
        : expectedSkippedRatio(sampled(index)),
    };
  });
}

/** Each value is looked up as often as its share of the bytes, and scans just those. */
function partitionRatio(column: Column, partitions: StringMap[], partitionBytes: Float64Array): number {
  const bytesByValue = new Map<unknown, number>();
  partitions.forEach((values, id) => {
    const text = partitionText(values, column);
    const value = text === null ? null : (parseScalar(text, column.field.type, 'UTC') ?? text);
    if (value !== null) bytesByValue.set(value, (bytesByValue.get(value) ?? 0) + partitionBytes[id]);
  });
  const lookedUp = sum([...bytesByValue.values()]);
  const scanned = sumOf([...bytesByValue.values()], (bytes) => bytes * bytes) / lookedUp;
  return lookedUp === 0 ? 0 : Math.max(0, 1 - scanned / sum(partitionBytes));
}
