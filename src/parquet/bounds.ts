import type { LeafType } from './schema.js';
import { contentOf, type Values } from './values.js';

/** The least and greatest value, plain-encoded without a length prefix. NaN is left out of both and noted apart. */
export interface Bounds {
  min: Uint8Array | null;
  max: Uint8Array | null;
  hasNaN: boolean;
}

export function emptyBounds(): Bounds {
  return { min: null, max: null, hasNaN: false };
}

export function mergeBounds(into: Bounds, other: Bounds, type: LeafType): void {
  // Copies, because the other's bytes may be borrowed.
  if (other.min && (!into.min || compareValues(type, other.min, into.min) < 0)) into.min = new Uint8Array(other.min);
  if (other.max && (!into.max || compareValues(type, other.max, into.max) > 0)) into.max = new Uint8Array(other.max);
  into.hasNaN ||= other.hasNaN;
}

export function widenBounds(bounds: Bounds, values: Values, type: LeafType): void {
  if (values.count === 0) return;
  const { least, greatest, hasNaN } = findExtremes(values, type);
  const at = (index: number): Buffer | null => (index < 0 ? null : contentOf(values, index));
  mergeBounds(bounds, { min: at(least), max: at(greatest), hasNaN }, type);
}

/** Parquet's type-defined order, for the types that we write. */
export function compareValues(type: LeafType, a: Uint8Array, b: Uint8Array): number {
  switch (type.physical) {
    case 'FLOAT':
    case 'DOUBLE':
      return Math.sign(readFloat(a) - readFloat(b)) || 0;
    case 'INT32':
    case 'INT64': {
      let at = a.length - 1;
      const bySign = signed(a[at]) - signed(b[at]);
      while (at > 0 && a[at] === b[at]) at--;
      return bySign || a[at] - b[at];
    }
    case 'FIXED_LEN_BYTE_ARRAY':
      return signed(a[0]) - signed(b[0]) || Buffer.compare(a, b);
    default:
      return Buffer.compare(a, b);
  }
}

export function readFloat(bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  return bytes.length === 4 ? view.getFloat32(0, true) : view.getFloat64(0, true);
}

function signed(byte: number): number {
  return (byte << 24) >> 24;
}

/** Positions among the values; -1 if all are NaN. */
interface Extremes {
  least: number;
  greatest: number;
  hasNaN: boolean;
}

function findExtremes(values: Values, { physical }: LeafType): Extremes {
  if (physical === 'INT64') return longExtremes(values);
  if (physical === 'BYTE_ARRAY') return byteArrayExtremes(values);
  if (physical === 'FIXED_LEN_BYTE_ARRAY') return bigEndianExtremes(values);
  return numberExtremes(values, physical === 'FLOAT');
}

function numberExtremes({ view, count, width }: Values, isFloat: boolean): Extremes {
  let least = -1;
  let greatest = -1;
  let hasNaN = false;
  let low = Infinity;
  let high = -Infinity;
  for (let i = 0; i < count; i++) {
    let value: number;
    if (width === 8) value = view.getFloat64(i * 8, true);
    else if (width === 1) value = view.getUint8(i);
    else value = isFloat ? view.getFloat32(i * 4, true) : view.getInt32(i * 4, true);
    if (value > low && value < high) continue;
    if (value !== value) hasNaN = true;
    if (value <= low) {
      low = value;
      least = i;
    }
    if (value >= high) {
      high = value;
      greatest = i;
    }
  }
  return { least, greatest, hasNaN };
}

function longExtremes({ view, count }: Values): Extremes {
  // Flipping the top bit of the lower word lets both words compare as signed.
  const SIGN = 1 << 31;
  let least = 0;
  let greatest = 0;
  let leastUpper = view.getInt32(4, true);
  let leastLower = view.getInt32(0, true) ^ SIGN;
  let greatestUpper = leastUpper;
  let greatestLower = leastLower;
  for (let i = 1; i < count; i++) {
    const lower = view.getInt32(i << 3, true) ^ SIGN;
    const upper = view.getInt32((i << 3) + 4, true);
    if (upper === greatestUpper ? lower > greatestLower : upper > greatestUpper) {
      greatest = i;
      greatestUpper = upper;
      greatestLower = lower;
    } else if (upper === leastUpper ? lower < leastLower : upper < leastUpper) {
      least = i;
      leastUpper = upper;
      leastLower = lower;
    }
  }
  return { least, greatest, hasNaN: false };
}

function byteArrayExtremes({ view, count, offsets }: Values): Extremes {
  let least = 0;
  let greatest = 0;
  let leastHead = headOf(view, offsets[0] + 4, offsets[1]);
  let greatestHead = leastHead;
  for (let i = 1; i < count; i++) {
    const start = offsets[i] + 4;
    const end = offsets[i + 1];
    const head = end - start >= 4 ? view.getInt32(start) >>> 2 : headOf(view, start, end);
    if (head >= greatestHead && compareRanges(view, start, end, offsets[greatest] + 4, offsets[greatest + 1]) > 0) {
      greatest = i;
      greatestHead = head;
    } else if (head <= leastHead && compareRanges(view, start, end, offsets[least] + 4, offsets[least + 1]) < 0) {
      least = i;
      leastHead = head;
    }
  }
  return { least, greatest, hasNaN: false };
}

/** The first bytes as a number in the same order, which settles most comparisons. */
function headOf(view: DataView, start: number, end: number): number {
  if (end - start >= 4) return view.getInt32(start) >>> 2;
  let head = 0;
  for (let shift = 22; start < end; shift -= 8) head |= view.getUint8(start++) << shift;
  return head;
}

/** Compares two byte ranges as unsigned bytes. */
function compareRanges(view: DataView, a: number, aEnd: number, b: number, bEnd: number): number {
  const end = a + Math.min(aEnd - a, bEnd - b);
  for (; a + 4 <= end && view.getInt32(a, true) === view.getInt32(b, true); a += 4) b += 4;
  for (; a < end; a++, b++) {
    const difference = view.getUint8(a) - view.getUint8(b);
    if (difference) return difference;
  }
  return aEnd - a - (bEnd - b);
}

function bigEndianExtremes({ view, count, width }: Values): Extremes {
  const compare = (a: number, b: number): number =>
    view.getInt8(a) - view.getInt8(b) || compareRanges(view, a, a + width, b, b + width);
  let least = 0;
  let greatest = 0;
  for (let i = 1; i < count; i++) {
    if (compare(i * width, greatest * width) > 0) greatest = i;
    else if (compare(i * width, least * width) < 0) least = i;
  }
  return { least, greatest, hasNaN: false };
}
