import { type Batch, LevelBuffer, makeBatch } from '../../parquet/batch.js';
import { withRoom } from '../../parquet/buffers.js';
import { Dictionary } from '../../parquet/dictionary.js';
import { pickBytes, pickInts } from '../../parquet/picking.js';
import type { Leaf } from '../../parquet/schema.js';
import { plainBytes, positionOf, type Values } from '../../parquet/values.js';
import { type Key, NULL } from './keys.js';

/** Past this, values are taken in as they come. */
const MAX_DISTINCT_BYTES = 1 << 20;
/** The values that a stored dictionary stands for are written out until they come to this many times its size. */
const MAX_EXPANSION = 1.5;

/**
 * One leaf of many rows, from which rows can be taken in any order. A stored dictionary is expanded only if its values
 * hardly repeat, so it needs about as much memory as its pages do uncompressed. It keeps that memory for the next leaf.
 */
export class LoadedColumn {
  leaf!: Leaf;
  /** Whether no value is held twice. */
  isDistinct = false;
  /** Whether `values` has one for each use, so that it shows all the repeats. */
  isExpanded = false;
  readonly levels = new LevelBuffer();
  private readonly dictionary = new Dictionary();
  /** For each entry, the position of its value, or `NULL`. Not filled while `isInOrder`. */
  private positions = new Int32Array(0);
  /** Inside lists and maps: each row's first entry, and then the end of the last. */
  private rowStarts = new Int32Array(0);
  /** The stored dictionary of the last batch: where its copy begins, if it has one, and how much more may be expanded. */
  private source: { values: Values; start: number | null; expandableBytes: number } | null = null;
  /** Whether each entry's value is simply the next one, which saves a random access to `positions` for each row. */
  private isInOrder = false;
  values!: Values;

  private takenDefinitions = new Uint8Array(0);
  private takenRepetitions = new Uint8Array(0);
  private takenPositions = new Int32Array(0);

  /** With `mergeEqualValues`, values are hashed while there are few of them. */
  start(leaf: Leaf, mergeEqualValues: boolean): void {
    const { width } = leaf.type;
    this.leaf = leaf;
    this.isDistinct = mergeEqualValues && (width === 0 || width >= 4);
    this.levels.clear();
    this.dictionary.clear(width);
    this.source = null;
    this.isInOrder = true;
    this.isExpanded = !this.isDistinct;
  }

  append(batch: Batch): void {
    const { entries } = this.dictionary;
    const at = this.levels.entryCount;
    if (this.isDistinct) {
      this.dictionary.encode(batch, this.filledPositions(batch.entryCount), at);
      this.isDistinct = entries.data.length <= MAX_DISTINCT_BYTES;
    } else {
      const { indices, start } = this.takeInValues(batch);
      if (indices || batch.definitions || !this.isInOrder)
        shiftPositions(indices, batch.valueCount, start, this.filledPositions(batch.entryCount), at);
    }
    if (batch.definitions) spreadOverEntries(batch, this.leaf.definition, this.positions, at);
    this.levels.append(batch, this.leaf);
  }

  finish(): this {
    const { repetitions, entryCount } = this.levels;
    this.values = this.dictionary.entries.values();
    if (!repetitions) return this;
    const starts = (this.rowStarts = withRoom(this.rowStarts, entryCount + 1));
    let row = 0;
    for (let entry = 0; entry < entryCount; entry++) if (repetitions[entry] === 0) starts[row++] = entry;
    starts[row] = entryCount;
    return this;
  }

  /** Whether the values are few enough for indices into them to save room. */
  get repeatsValues(): boolean {
    return this.values.count * 2 <= this.levels.valueCount;
  }

  /** For a leaf outside lists and maps. It lasts until the next `start`. */
  asKey(): Key {
    const positions = this.filledPositions(0).subarray(0, this.levels.entryCount);
    return { type: this.leaf.type, values: this.values, positions };
  }

  /** Adds to each row's weight about the bytes that it takes. */
  addSizes(weights: Float64Array): void {
    const { values } = this;
    const positions = this.filledPositions(0);
    const { repetitions, entryCount } = this.levels;
    for (let entry = 0, row = -1; entry < entryCount; entry++) {
      if (!repetitions || repetitions[entry] === 0) row++;
      const position = positions[entry];
      weights[row] += position === NULL ? 1 : positionOf(values, position + 1) - positionOf(values, position);
    }
  }

  /** These rows in this order. The batch lasts until the next call. */
  take(rows: Int32Array): Batch {
    const { definitions, repetitions } = this.levels;
    const entries = repetitions ? this.entriesOf(rows) : rows;
    const count = entries.length;
    const taken = { entryCount: count, valueCount: count, definitions, repetitions };
    if (repetitions) {
      taken.repetitions = this.takenRepetitions = withRoom(this.takenRepetitions, count);
      pickBytes(repetitions, entries, count, taken.repetitions);
    }
    if (definitions) {
      taken.definitions = this.takenDefinitions = withRoom(this.takenDefinitions, count);
      pickBytes(definitions, entries, count, taken.definitions);
    }
    if (this.isInOrder) return makeBatch(taken, this.values, entries);
    const positions = (this.takenPositions = withRoom(this.takenPositions, count));
    pickInts(this.positions, entries, count, positions);
    if (definitions) taken.valueCount = dropNulls(positions, count);
    return makeBatch(taken, this.values, positions);
  }

  /** The batch's values are then those at `indices` from `start`, or simply the ones from there on. */
  private takeInValues({ values, indices, valueCount }: Batch): { indices: Int32Array | null; start: number } {
    const { entries } = this.dictionary;
    const start = entries.count;
    if (!indices) {
      entries.append(values);
      return { indices, start };
    }
    if (this.source?.values !== values)
      this.source = { values, start: null, expandableBytes: MAX_EXPANSION * plainBytes(values).length };
    const { source } = this;
    if ((source.expandableBytes -= valueCount * values.longest) >= 0) {
      entries.gather(values, indices, valueCount);
      return { indices: null, start };
    }
    this.isExpanded = false;
    if (source.start === null) entries.append(values);
    return { indices, start: (source.start ??= start) };
  }

  /** With room for `extra` more entries. */
  private filledPositions(extra: number): Int32Array {
    const { entryCount } = this.levels;
    this.positions = withRoom(this.positions, entryCount + extra, entryCount);
    if (this.isInOrder) shiftPositions(null, entryCount, 0, this.positions, 0);
    this.isInOrder = false;
    return this.positions;
  }

  private entriesOf(rows: Int32Array): Int32Array {
    const starts = this.rowStarts;
    let count = 0;
    for (let i = 0; i < rows.length; i++) count += starts[rows[i] + 1] - starts[rows[i]];
    const entries = new Int32Array(count);
    for (let i = 0, at = 0; i < rows.length; i++) {
      for (let entry = starts[rows[i]], end = starts[rows[i] + 1]; entry < end;) entries[at++] = entry++;
    }
    return entries;
  }
}

function shiftPositions(
  indices: Int32Array | null,
  valueCount: number,
  shift: number,
  output: Int32Array,
  at: number,
): void {
  if (indices) for (let i = 0; i < valueCount; i++) output[at + i] = indices[i] + shift;
  else for (let i = 0; i < valueCount; i++) output[at + i] = i + shift;
}

/** From a position for each value to one for each entry, in place. */
function spreadOverEntries(
  { definitions, entryCount, valueCount }: Batch,
  level: number,
  positions: Int32Array,
  at: number,
): void {
  for (let entry = entryCount - 1, value = at + valueCount; entry >= 0; entry--) {
    positions[at + entry] = definitions![entry] === level ? positions[--value] : NULL;
  }
}

/** In place and without a branch. Returns how many are left. */
function dropNulls(positions: Int32Array, count: number): number {
  let left = 0;
  for (let i = 0; i < count; i++) left += ~(positions[left] = positions[i]) >>> 31;
  return left;
}
