// From the type that a file stores to the table's current one.
import { JULIAN_EPOCH_DAY, readInteger, writeInteger } from '../parquet/integers.js';
import { longAsNumber } from '../parquet/records.js';
import type { LeafType } from '../parquet/schema.js';
import { contentOf, type ValueBuffer, type Values } from '../parquet/values.js';
import { MICROS_PER_DAY } from '../table/times.js';

/** Appends the converted values. False if one has no exact counterpart. */
export type Conversion = (input: Values, output: ValueBuffer) => boolean;

/** `same` if the bytes need no change; null if no reader may make this conversion. */
export function conversionFor(from: LeafType, to: LeafType): Conversion | 'same' | null {
  const source = from.annotation;
  const target = to.annotation;
  const isSameStorage = from.physical === to.physical && from.width === to.width;
  const isInteger =
    (from.physical === 'INT32' || from.physical === 'INT64') && (source.kind === 'none' || source.kind === 'integer');
  const isUnsigned = source.kind === 'integer' && !source.signed;

  if (target.kind === 'decimal') {
    if (source.kind !== 'decimal' && !isInteger) return null;
    const limit = 10n ** BigInt(target.precision);
    if (source.kind !== 'decimal') return rescale(from, to, target.scale, 1n - limit, limit);
    if (source.scale !== target.scale || source.precision > target.precision) {
      return rescale(from, to, target.scale - source.scale, 1n - limit, limit);
    }
    return isSameStorage ? 'same' : resize(from, to);
  }
  if (target.kind === 'timestamp') {
    if (from.physical === 'INT96') return int96ToMicros;
    if (source.kind === 'date' && !target.utc) return viaBigInt(from, to, (days) => days * MICROS_PER_DAY);
    if (source.kind !== 'timestamp' || from.physical !== 'INT64') return null;
    if (source.unit === 'micros') return 'same';
    return source.unit === 'millis' ? millisToMicros : rescale(from, to, -3, -(2n ** 63n), 2n ** 63n);
  }
  if (target.kind === 'date')
    return isSameStorage && (source.kind === 'date' || source.kind === 'none') ? 'same' : null;

  switch (to.physical) {
    case 'INT32':
    case 'INT64': {
      if (!isInteger) return null;
      const bits = (type: LeafType): number =>
        type.annotation.kind === 'integer' ? type.annotation.bits : type.width * 8;
      if (!isUnsigned && bits(from) <= bits(to)) return isSameStorage ? 'same' : resize(from, to);
      const limit = 2n ** BigInt(bits(to) - 1);
      return rescale(from, to, 0, -limit, limit);
    }
    case 'DOUBLE':
      if (from.physical === 'FLOAT') return toDouble((view, at) => view.getFloat32(at, true));
      if (from.physical === 'INT32' && isInteger && !isUnsigned) return toDouble((view, at) => view.getInt32(at, true));
      return isSameStorage ? 'same' : null;
    case 'BYTE_ARRAY':
      if (source.kind === 'decimal') return null;
      return isSameStorage ? 'same' : from.physical === 'FIXED_LEN_BYTE_ARRAY' ? addLengths : null;
    default:
      return isSameStorage ? 'same' : null;
  }
}

/** Makes room in an empty buffer for one fixed-width value per input. */
function reserve(input: Values, output: ValueBuffer): DataView {
  output.data.reserve(input.count * output.width);
  output.data.length = input.count * output.width;
  output.count = input.count;
  return output.data.view;
}

function viaBigInt(from: LeafType, to: LeafType, convert: (value: bigint) => bigint | null): Conversion {
  const unsignedBits = from.annotation.kind === 'integer' && !from.annotation.signed ? from.width * 8 : 0;
  return (input, output) => {
    reserve(input, output);
    const values = output.values();
    for (let i = 0; i < input.count; i++) {
      const stored = readInteger(contentOf(input, i), from.physical);
      const value = convert(unsignedBits ? BigInt.asUintN(unsignedBits, stored) : stored);
      if (value === null || !writeInteger(value, contentOf(values, i), to.physical)) return false;
    }
    return true;
  };
}

/** Multiplies by 10^shift. Results must be exact, at least `low` and below `high`. */
function rescale(from: LeafType, to: LeafType, shift: number, low: bigint, high: bigint): Conversion {
  const factor = 10n ** BigInt(Math.abs(shift));
  return viaBigInt(from, to, (value) => {
    if (shift < 0 && value % factor !== 0n) return null;
    const scaled = shift < 0 ? value / factor : value * factor;
    return scaled >= low && scaled < high ? scaled : null;
  });
}

/** The same two's-complement integer in another width or byte order. */
function resize(from: LeafType, to: LeafType): Conversion {
  const isBigEndian = ({ physical }: LeafType): boolean => physical !== 'INT32' && physical !== 'INT64';
  const [inputStep, outputStep] = [isBigEndian(from) ? -1 : 1, isBigEndian(to) ? -1 : 1];
  const { width } = to;
  return (input, output) => {
    const view = reserve(input, output);
    const { bytes, offsets } = input;
    for (let i = 0; i < input.count; i++) {
      const start = input.width ? i * input.width : offsets[i] + 4;
      const length = input.width || offsets[i + 1] - start;
      if (length === 0) return false;
      const lowest = inputStep > 0 ? start : start + length - 1;
      const sign = bytes[lowest + (length - 1) * inputStep] > 127 ? 255 : 0;
      let at = outputStep > 0 ? i * width : i * width + width - 1;
      let byte = sign;
      for (let n = 0; n < width; n++, at += outputStep)
        view.setUint8(at, (byte = n < length ? bytes[lowest + n * inputStep] : sign));
      if ((byte ^ sign) > 127) return false;
      for (let n = width; n < length; n++) if (bytes[lowest + n * inputStep] !== sign) return false;
    }
    return true;
  };
}

function toDouble(read: (view: DataView, position: number) => number): Conversion {
  return (input, output) => {
    const view = reserve(input, output);
    for (let i = 0; i < input.count; i++) view.setFloat64(i * 8, read(input.view, i * 4), true);
    return true;
  };
}

const addLengths: Conversion = (input, output) => {
  for (let i = 0; i < input.count; i++) output.appendContent(contentOf(input, i));
  return true;
};

const WORD = 2 ** 32;

/** Stores `upper * 2^32 + lower`, where `lower` is any integer that a double holds exactly. False on overflow. */
function setLong(view: DataView, position: number, upper: number, lower: number): boolean {
  const carry = Math.floor(lower / WORD);
  view.setUint32(position, lower - carry * WORD, true);
  view.setInt32(position + 4, upper + carry, true);
  return ((upper + carry) | 0) === upper + carry;
}

const millisToMicros: Conversion = (input, output) => {
  const view = reserve(input, output);
  for (let at = 0; at < input.count * 8; at += 8) {
    if (!setLong(view, at, input.view.getInt32(at + 4, true) * 1000, input.view.getUint32(at, true) * 1000))
      return false;
  }
  return true;
};

/** A day's microseconds in two words, so that products stay exact beyond 2^53. */
const DAY_UPPER = Math.floor(86_400e6 / WORD);
const DAY_LOWER = 86_400e6 % WORD;

const int96ToMicros: Conversion = (input, output) => {
  const view = reserve(input, output);
  for (let i = 0; i < input.count; i++) {
    const days = input.view.getInt32(i * 12 + 8, true) - JULIAN_EPOCH_DAY;
    const nanos = longAsNumber(input.view, i * 12);
    // Delta's timestamps hold microseconds, so every reader drops the rest.
    const lower = days * DAY_LOWER + Math.trunc(nanos / 1000);
    const isExact = Math.abs(days) < 1e7 && Number.isSafeInteger(nanos);
    const fits = isExact
      ? setLong(view, i * 8, days * DAY_UPPER, lower)
      : writeInteger(readInteger(contentOf(input, i), 'INT96'), output.data.bytes.subarray(i * 8, i * 8 + 8), 'INT64');
    if (!fits) return false;
  }
  return true;
};
