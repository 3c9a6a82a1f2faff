// Copies chosen values, in their plain encoding, to the end of a buffer.
import type { ByteBuffer } from './buffers.js';
import { pickInts, pickLongs } from './picking.js';
import type { Values } from './values.js';

/** From this many values, a loop over typed arrays repays making them. */
const MANY_VALUES = 256;
/** From this length, one native copy beats a loop over words. */
const LONG_COPY_BYTES = 256;
/** So many scattered values fit in the processor's nearest caches. */
const BLOCK_VALUES = 512;
const CACHED_BYTES = 256 << 10;

/** Keeps `preload` from being optimized away. */
const preloaded = new Uint8Array(1);

export function gatherFixed(source: Values, indices: Int32Array, count: number, output: ByteBuffer): void {
  const { width, bytes } = source;
  output.reserve(count * width);
  const at = output.length;
  output.length += count * width;
  const isAligned = count >= MANY_VALUES && (bytes.byteOffset | at) % width === 0;
  if (isAligned && width === 8) {
    const longs = new BigInt64Array(bytes.buffer, bytes.byteOffset, source.count);
    pickLongs(longs, indices, count, new BigInt64Array(output.bytes.buffer, at, count));
  } else if (isAligned && width === 4) {
    const ints = new Int32Array(bytes.buffer, bytes.byteOffset, source.count);
    pickInts(ints, indices, count, new Int32Array(output.bytes.buffer, at, count));
  } else (width < 4 ? copyNarrow : copyWide)(source.view, width, indices, count, output.view, at);
}

/** It also puts where each value ends into `ends`, from `first` on. */
export function gatherVariable(
  source: Values,
  indices: Int32Array,
  count: number,
  output: ByteBuffer,
  ends: Int32Array,
  first: number,
): void {
  const { bytes, offsets } = source;
  const isCached = offsets[source.count] - offsets[0] <= CACHED_BYTES;
  for (let from = 0; from < count; from += BLOCK_VALUES) {
    const to = Math.min(count, from + BLOCK_VALUES);
    const end = findEnds(offsets, indices, from, to, output.length, ends, first);
    output.reserve(end - output.length);
    if (!isCached) preloaded[0] = preload(bytes, offsets, indices, from, to);
    copyRuns(source, indices, from, to, output);
    output.length = end;
  }
}

function findEnds(
  offsets: Int32Array,
  indices: Int32Array,
  from: number,
  to: number,
  end: number,
  ends: Int32Array,
  first: number,
): number {
  for (let i = from; i < to; i++) {
    const index = indices[i];
    ends[(first + i) | 0] = end += offsets[(index + 1) | 0] - offsets[index];
  }
  return end;
}

/** Reads both ends of each value. The copying loop is too long for the processor to fetch the next values meanwhile. */
function preload(bytes: Uint8Array, offsets: Int32Array, indices: Int32Array, from: number, to: number): number {
  let mixed = 0;
  for (let i = from; i < to; i++) {
    const index = indices[i];
    mixed ^= bytes[offsets[index]] ^ bytes[(offsets[(index + 1) | 0] - 1) | 0];
  }
  return mixed;
}

/** Values that follow one another in the source move as one. */
function copyRuns(source: Values, indices: Int32Array, from: number, to: number, output: ByteBuffer): void {
  const { offsets, view: input } = source;
  const { view } = output;
  for (let i = from, at = output.length; i < to;) {
    let index = indices[i];
    let start = offsets[index];
    do index = (index + 1) | 0;
    while (++i < to && indices[i] === index);
    const end = offsets[index];
    const next = (at + end - start) | 0;
    if (end - start >= LONG_COPY_BYTES) source.bytes.copy(output.bytes, at, start, end);
    else {
      for (; start + 8 < end; start = (start + 8) | 0, at = (at + 8) | 0) {
        view.setInt32(at, input.getInt32(start, true), true);
        view.setInt32((at + 4) | 0, input.getInt32((start + 4) | 0, true), true);
      }
      // With its prefix a value has at least four bytes, so the last words can overlap those before.
      if (start + 4 < end) view.setInt32(at, input.getInt32(start, true), true);
      view.setInt32((next - 4) | 0, input.getInt32((end - 4) | 0, true), true);
    }
    at = next;
  }
}

type Copy = (input: DataView, width: number, indices: Int32Array, count: number, output: DataView, at: number) => void;

const copyWide: Copy = (input, width, indices, count, output, at) => {
  for (let i = 0, last = width - 4; i < count; i++, at = (at + width) | 0) {
    const from = Math.imul(indices[i], width);
    for (let n = 0; n < last; n += 4) output.setInt32((at + n) | 0, input.getInt32((from + n) | 0, true), true);
    output.setInt32((at + last) | 0, input.getInt32((from + last) | 0, true), true);
  }
};

const copyNarrow: Copy = (input, width, indices, count, output, at) => {
  for (let i = 0; i < count; i++) {
    for (let from = indices[i] * width, end = at + width; at < end;) output.setUint8(at++, input.getUint8(from++));
  }
};
