import { ByteBuffer, viewOf, withRoom } from './buffers.js';
import { gatherFixed, gatherVariable } from './gathering.js';

/**
 * The non-null values of a leaf, laid out as Parquet's plain encoding so that reading and writing it moves no bytes.
 * Booleans are the exception, at a byte each.
 */
export interface Values {
  /** Bytes a value; 0 where each is a four-byte length followed by its content. */
  readonly width: number;
  readonly count: number;
  readonly bytes: Buffer;
  readonly view: DataView;
  /** Where lengths vary: the position of each value's length, and then the end of the last value. */
  readonly offsets: Int32Array;
  /** No value takes more bytes than this. */
  readonly longest: number;
}

const NO_OFFSETS = new Int32Array(0);

export function fixedValues(bytes: Buffer, width: number, count: number): Values {
  if (bytes.length < width * count) throw new Error('a page has fewer values than its header says');
  return { width, count, bytes, view: viewOf(bytes), offsets: NO_OFFSETS, longest: width };
}

/** Finds the values in plain-encoded bytes. `offsets` needs room for one more than `count`. */
export function variableValues(bytes: Buffer, count: number, offsets: Int32Array): Values {
  const view = viewOf(bytes);
  const limit = bytes.length;
  let position = 0;
  let longest = 0;
  for (let i = 0; i < count; i++) {
    offsets[i] = position;
    const length = view.getInt32(position, true);
    if (length < 0 || length > limit - position - 4) throw new Error('a value runs past the end of its page');
    if (length > longest) longest = length;
    position += length + 4;
  }
  offsets[count] = position;
  return { width: 0, count, bytes, view, offsets, longest: longest + 4 };
}

/** Where a value's plain encoding begins; for `count`, where the last one ends. */
export function positionOf(values: Values, index: number): number {
  return values.width ? index * values.width : values.offsets[index];
}

export function plainBytes(values: Values): Buffer {
  return values.bytes.subarray(positionOf(values, 0), positionOf(values, values.count));
}

/** A value without its length prefix. */
export function contentOf(values: Values, index: number): Buffer {
  return values.bytes.subarray(positionOf(values, index) + (values.width ? 0 : 4), positionOf(values, index + 1));
}

export function sliceValues(values: Values, from: number, to: number): Values {
  const { width, bytes, view, offsets, longest } = values;
  if (from === 0 && to === values.count) return values;
  if (width) return fixedValues(bytes.subarray(from * width), width, to - from);
  return { width, count: to - from, bytes, view, offsets: offsets.subarray(from, to + 1), longest };
}

/** Values that grow at the end. */
export class ValueBuffer {
  count = 0;
  readonly data = new ByteBuffer();
  offsets = new Int32Array(64);
  private longest = 0;

  constructor(public width: number) {}

  clear(width = this.width): this {
    this.width = width;
    this.count = this.longest = 0;
    this.data.clear();
    return this;
  }

  /** Valid until the buffer changes. */
  values(): Values {
    const { width, count, offsets } = this;
    return { width, count, bytes: this.data.bytes, view: this.data.view, offsets, longest: width || this.longest };
  }

  append(source: Values): void {
    if (!this.width) {
      const offsets = this.offsetsWithRoom(source.count, source.longest);
      const shift = this.data.length - source.offsets[0];
      for (let i = 1, at = this.count; i <= source.count; i++) offsets[at + i] = source.offsets[i] + shift;
    }
    this.data.append(plainBytes(source));
    this.count += source.count;
  }

  /** Appends one value, given without a length prefix. */
  appendContent(content: Uint8Array): void {
    const start = this.allocate(content.length);
    this.data.bytes.set(content, start);
  }

  /** Adds a value of `length` bytes, and returns where in `data` the caller must put it. */
  allocate(length: number): number {
    const { data } = this;
    data.reserve(length + 4);
    if (!this.width) {
      data.view.setInt32(data.length, length, true);
      data.length += 4;
      this.offsetsWithRoom(1, length + 4)[this.count + 1] = data.length + length;
    }
    this.count++;
    data.length += length;
    return data.length - length;
  }

  /** Appends the values of `source` at the first `count` of `indices`. */
  gather(source: Values, indices: Int32Array, count: number): void {
    if (this.width) gatherFixed(source, indices, count, this.data);
    else gatherVariable(source, indices, count, this.data, this.offsetsWithRoom(count, source.longest), this.count + 1);
    this.count += count;
  }

  private offsetsWithRoom(extra: number, longest: number): Int32Array {
    if (longest > this.longest) this.longest = longest;
    return (this.offsets = withRoom(this.offsets, this.count + extra + 1, this.count + 1));
  }
}
