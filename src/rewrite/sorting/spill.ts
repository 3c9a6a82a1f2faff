// One column of one sorted slice in the temporary file: a table of offsets, then a segment for each range of rows.
// A segment is five counts, then values, indices, definition levels and repetition levels, each on a multiple of 8.
import { type Batch, makeBatch } from '../../parquet/batch.js';
import { ByteBuffer, withRoom } from '../../parquet/buffers.js';
import { gatherFixed, gatherVariable } from '../../parquet/gathering.js';
import type { Leaf } from '../../parquet/schema.js';
import { fixedValues, plainBytes, variableValues } from '../../parquet/values.js';
import { appendSpill, readSpill, type SpillHandle } from '../../storage/spill-file.js';
import type { LoadedColumn } from './loaded-column.js';

const HEADER_WORDS = 5;
const UNSEEN = -1;
/** With this many uses for each of a column's values, a segment gains little by leaving out those that it does not use. */
const USES_FOR_ALL_VALUES = 8;

/** Writes and reads segments through memory that it reuses. */
export class SpillCodec {
  private readonly bytes = new ByteBuffer();
  private ends = new Int32Array(0);
  private localIndices = new Int32Array(0);
  private integers = new Int32Array(0);

  /** Writes the rows in `order`, cut at `cuts`, and returns the position that `read` needs. */
  write(file: SpillHandle, column: LoadedColumn, order: Int32Array, cuts: Int32Array): number {
    const { bytes } = this;
    const keepsIndices = column.repeatsValues;
    if (keepsIndices)
      this.localIndices = withRoom(this.localIndices, column.values.count).fill(UNSEEN, 0, column.values.count);
    bytes.clear();
    this.appendRoom(4 * cuts.length);
    for (let range = 0; range < cuts.length; range++) {
      bytes.view.setUint32(4 * range, bytes.length, true);
      if (cuts[range + 1] > cuts[range])
        this.appendSegment(column.take(order.subarray(cuts[range], cuts[range + 1])), keepsIndices);
    }
    return appendSpill(file, bytes.content());
  }

  /** The size of each range's segment in the column that was written last. */
  segmentLengths(rangeCount: number): Uint32Array {
    const offsets = new Uint32Array(this.bytes.bytes.buffer, 0, rangeCount + 1);
    return offsets.slice(1).map((end, range) => end - offsets[range]);
  }

  /** The range must have rows. The batch lasts until the next call. */
  read(file: SpillHandle, position: number, range: number, leaf: Leaf): Batch {
    const { bytes } = this;
    bytes.clear();
    readSpill(file, bytes.bytes.subarray(0, 8), position + 4 * range);
    const start = bytes.view.getUint32(0, true);
    const length = bytes.view.getUint32(4, true) - start;
    bytes.reserve(length);
    readSpill(file, bytes.bytes.subarray(0, length), position + start);

    const { buffer } = bytes.bytes;
    const [entryCount, valueCount, indexCount, storedCount, valuesLength] = new Int32Array(buffer, 0, HEADER_WORDS);
    let at = padded(4 * HEADER_WORDS);
    const next = (length: number): Buffer => bytes.bytes.subarray(at, (at += padded(length))).subarray(0, length);
    const plain = next(valuesLength);
    const { width } = leaf.type;
    const values = width
      ? fixedValues(plain, width, storedCount)
      : variableValues(plain, storedCount, (this.ends = withRoom(this.ends, storedCount + 1)));
    const Indices = indexArrayFor(storedCount);
    this.integers = withRoom(this.integers, indexCount);
    this.integers.set(new Indices(buffer, next(indexCount * Indices.BYTES_PER_ELEMENT).byteOffset, indexCount));
    const definitions = valueCount < entryCount ? next(entryCount) : null;
    const repetitions = leaf.repetition > 0 ? next(entryCount) : null;
    return makeBatch({ entryCount, valueCount, definitions, repetitions }, values, indexCount ? this.integers : null);
  }

  private appendSegment(batch: Batch, keepsIndices: boolean): void {
    const { bytes } = this;
    const { entryCount, valueCount, definitions, repetitions } = batch;
    const headerAt = this.appendRoom(4 * HEADER_WORDS);
    const valuesAt = bytes.length;
    const storedCount = this.appendValues(batch, keepsIndices);
    const indexCount = keepsIndices ? valueCount : 0;
    const header = [entryCount, valueCount, indexCount, storedCount, bytes.length - valuesAt];
    new Int32Array(bytes.bytes.buffer, headerAt, HEADER_WORDS).set(header);
    this.appendNumbers(indexArrayFor(storedCount), batch.indices!.subarray(0, indexCount));
    if (valueCount < entryCount) this.appendNumbers(Uint8Array, definitions!.subarray(0, entryCount));
    if (repetitions) this.appendNumbers(Uint8Array, repetitions.subarray(0, entryCount));
  }

  /** Returns how many. With `keepsIndices`, the batch's indices then count among those. */
  private appendValues({ values, indices, valueCount }: Batch, keepsIndices: boolean): number {
    if (keepsIndices && values.count * USES_FOR_ALL_VALUES <= valueCount) {
      this.bytes.append(plainBytes(values));
      return values.count;
    }
    const used = keepsIndices ? (this.integers = withRoom(this.integers, valueCount)) : indices!;
    const count = keepsIndices ? renumber(indices!, valueCount, this.localIndices, used) : valueCount;
    if (values.width) gatherFixed(values, used, count, this.bytes);
    else gatherVariable(values, used, count, this.bytes, (this.ends = withRoom(this.ends, count)), 0);
    return count;
  }

  private appendNumbers(Numbers: IndexArray, numbers: Uint8Array | Int32Array): void {
    const at = this.appendRoom(numbers.length * Numbers.BYTES_PER_ELEMENT);
    new Numbers(this.bytes.bytes.buffer, at, numbers.length).set(numbers);
  }

  /** Returns where it begins. */
  private appendRoom(length: number): number {
    const { bytes } = this;
    const at = padded(bytes.length);
    bytes.reserve(at + padded(length) - bytes.length);
    bytes.length = at + padded(length);
    return at;
  }
}

type IndexArray = Uint8ArrayConstructor | Uint16ArrayConstructor | Int32ArrayConstructor;

function indexArrayFor(valueCount: number): IndexArray {
  return valueCount <= 1 << 8 ? Uint8Array : valueCount <= 1 << 16 ? Uint16Array : Int32Array;
}

function padded(length: number): number {
  return Math.ceil(length / 8) * 8;
}

/** Numbers the values that `indices` uses from 0, in place. It lists them in `used`, and returns how many there are. */
function renumber(indices: Int32Array, count: number, local: Int32Array, used: Int32Array): number {
  let usedCount = 0;
  for (let i = 0; i < count; i++) {
    const index = indices[i];
    let number = local[index];
    if (number === UNSEEN) used[(local[index] = number = usedCount++)] = index;
    indices[i] = number;
  }
  for (let i = 0; i < usedCount; i++) local[used[i]] = UNSEEN;
  return usedCount;
}
