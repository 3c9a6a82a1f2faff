// The steps of a sort that run on the pool. Each holds one column at a time, apart from the keys.
import type { Calendar } from '../../data/calendar.js';
import type { DataRowGroup } from '../../data/data-file-writer.js';
import { denseLevels, makeBatch } from '../../parquet/batch.js';
import type { WrittenChunk } from '../../parquet/column-writer.js';
import { buildSchema } from '../../parquet/schema.js';
import type { SpillHandle } from '../../storage/spill-file.js';
import type { Inputs, Piece } from '../inputs.js';
import type { Workshop } from '../workshop.js';
import { CurvePositions } from './curve.js';
import { type Division, type Sample, sortIntoRanges, sortKeysOf } from './division.js';
import { concatKeys, INTEGER, integerKey, type Key, pickRows, sampleByWeight, sampleRows, sequence } from './keys.js';
import type { Ordering } from './ordering.js';
import { type ColumnLoader, lengthenRuns } from './run-order.js';
import { areNearlyUnique } from './uniqueness.js';

const ROWS_PER_BATCH = 32_768;
/** Positions on a curve are spilled as one more column. */
const [CURVE_LEAF] = buildSchema([{ name: 'curve', kind: 'leaf', required: true, type: INTEGER, children: [] }]).leaves;

export interface SampleTask {
  pieces: Piece[];
  leaves: number[];
  share: number;
  /** Asks for `count` more rows, drawn by their size in these leaves. */
  bySize?: { leaves: number[]; count: number };
}

export function sampleSlice(workshop: Workshop, { pieces, leaves, share, bySize }: SampleTask): Promise<Sample> {
  const [keyLeaves, heavyLeaves] = [leaves, bySize?.leaves ?? []].map((indices) =>
    indices.map((index) => workshop.layout.schema.leaves[index]),
  );
  return workshop.withInputs(pieces, [...keyLeaves, ...heavyLeaves], async (inputs) => {
    const load = inputLoader(workshop, inputs);
    const sample: Sample = { rows: sampleRows(inputs.rowCount, share), keys: [] };
    if (bySize) {
      const sizes = new Float64Array(inputs.rowCount);
      for (const leaf of heavyLeaves) (await load(leaf, false)).addSizes(sizes);
      sample.rows = Int32Array.from([...sample.rows, ...sampleByWeight(sizes, bySize.count)]).sort();
    }
    for (const leaf of keyLeaves) sample.keys.push(pickRows((await load(leaf, false)).asKey(), sample.rows));
    return sample;
  });
}

export interface SpillTask {
  pieces: Piece[];
  slice: number;
  leaves: number[];
  division: Division;
  file: SpillHandle;
}

export interface SpilledSlice {
  /** In the temporary file: of each leaf, and then of the curve if there is one. */
  positions: Float64Array;
  /** Where each range of rows begins, and the last one ends. */
  cuts: Int32Array;
  calendars: Calendar[];
}

/** Sorts one slice of the input, and writes it to the temporary file range by range. `lengths` go by leaf and range. */
export function spillSlice(
  workshop: Workshop,
  { pieces, slice, leaves, division, file }: SpillTask,
): Promise<SpilledSlice & { lengths: Uint32Array[] }> {
  const { column, sorter, spill, variedLeaves } = workshop.sorting;
  const { schema } = workshop.layout;
  return workshop.withInputs(pieces, workshop.layout.schema.leaves, async (inputs) => {
    const loader = inputLoader(workshop, inputs);
    const load: ColumnLoader = async (leaf, mergeEqualValues) => {
      await loader(leaf, mergeEqualValues && !variedLeaves.has(leaf.index));
      if (!column.isDistinct || !column.repeatsValues) variedLeaves.add(leaf.index);
      return column;
    };
    const rowCount = inputs.rowCount;
    const curve = division.curveMap && new CurvePositions(division.curveMap, rowCount, sorter);
    for (const [axis, index] of curve ? leaves.entries() : [])
      curve!.addColumn(axis, (await load(schema.leaves[index], true)).asKey());
    const keys = curve ? [integerKey(curve.finish())] : await loadKeys(workshop, load, leaves);
    const { order, cuts } = sortIntoRanges(keys, slice, division, sorter);

    const positions: number[] = [];
    const lengths: Uint32Array[] = [];
    for (const leaf of schema.leaves) {
      positions.push(spill.write(file, await load(leaf, true), order, cuts));
      lengths.push(spill.segmentLengths(cuts.length - 1));
    }
    if (curve) {
      column.start(CURVE_LEAF, false);
      column.append(makeBatch(denseLevels(rowCount), keys[0].values));
      positions.push(spill.write(file, column.finish(), order, cuts));
    }
    return { positions: Float64Array.from(positions), cuts, calendars: inputs.calendars, lengths };
  });
}

export interface MergeTask {
  file: SpillHandle;
  /** `SpilledSlice.positions` of each slice that has rows in the range. */
  slices: Float64Array[];
  range: number;
  /** The part of the range, once sorted, that makes up this row group. */
  rows: [from: number, to: number];
  ordering: Ordering;
}

/** Writes one range of rows from every spilled slice as a row group. */
export async function mergeRange(
  workshop: Workshop,
  { file, slices, range, rows, ordering }: MergeTask,
): Promise<DataRowGroup> {
  const { column, sorter, spill } = workshop.sorting;
  const leafCount = workshop.layout.schema.leaves.length;
  const load: ColumnLoader = async (leaf, mergeEqualValues) => {
    column.start(leaf, mergeEqualValues);
    for (const positions of slices)
      column.append(spill.read(file, positions[leaf === CURVE_LEAF ? leafCount : leaf.index], range, leaf));
    if (workshop.needsPause) await workshop.pause();
    return column.finish();
  };
  const keys =
    slices[0].length > leafCount
      ? [(await load(CURVE_LEAF, false)).asKey()]
      : await loadKeys(workshop, load, ordering.leaves);
  const order = sorter.sort(keys, sequence(keys[0].positions.length)).subarray(...rows);
  return { rowCount: order.length, chunks: await writeInOrder(workshop, load, order, ordering), calendars: [] };
}

/** Writes some pieces as one row group, sorted in memory. */
export function sortPieces(
  workshop: Workshop,
  { pieces, ordering }: { pieces: Piece[]; ordering: Ordering },
): Promise<DataRowGroup> {
  const { sorter } = workshop.sorting;
  return workshop.withInputs(pieces, workshop.layout.schema.leaves, async (inputs) => {
    const load = inputLoader(workshop, inputs);
    const order = sequence(inputs.rowCount);
    if (order.length === 0) return { rowCount: 0, chunks: [], calendars: [] };
    sorter.sort(sortKeysOf(await loadKeys(workshop, load, ordering.leaves), ordering.curve, sorter).keys, order);
    return {
      rowCount: order.length,
      chunks: await writeInOrder(workshop, load, order, ordering),
      calendars: inputs.calendars,
    };
  });
}

export function inputLoader(workshop: Workshop, inputs: Inputs): ColumnLoader {
  const { column } = workshop.sorting;
  return async (leaf, mergeEqualValues) => {
    column.start(leaf, mergeEqualValues);
    for (const input of inputs.list) {
      for await (const batch of input.batches(leaf)) column.append(batch);
      if (workshop.needsPause) await workshop.pause();
    }
    return column.finish();
  };
}

async function loadKeys(workshop: Workshop, load: ColumnLoader, leaves: number[]): Promise<Key[]> {
  const keys: Key[] = [];
  // Copies, since each column is loaded into the same memory.
  for (const index of leaves) keys.push(concatKeys([(await load(workshop.layout.schema.leaves[index], true)).asKey()]));
  return keys;
}

async function writeInOrder(
  workshop: Workshop,
  load: ColumnLoader,
  sorted: Int32Array,
  ordering: Ordering,
): Promise<WrittenChunk[]> {
  const { stitcher } = workshop;
  const { leaves } = workshop.layout.schema;
  const order = ordering.lengthenRuns ? await lengthenRuns(workshop, load, sorted) : sorted;
  const chunks: WrittenChunk[] = [];
  for (const leaf of leaves) {
    const column = await load(leaf, false);
    const isUnique = column.isExpanded && areNearlyUnique(column.values);
    stitcher.start(leaf, order.length, isUnique ? 'unique' : ordering.lengthenRuns ? 'large-dictionary' : 'usual');
    for (let from = 0; from < order.length; from += ROWS_PER_BATCH) {
      await stitcher.appendBatches([column.take(order.subarray(from, from + ROWS_PER_BATCH))]);
      if (workshop.needsPause) await workshop.pause(stitcher.isSettled ? chunks.length / leaves.length : undefined);
    }
    chunks.push(await stitcher.finish());
    if (workshop.needsPause) await workshop.pause(chunks.length / leaves.length);
  }
  await workshop.pause(1);
  return chunks;
}
