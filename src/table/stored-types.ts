// How the table's types and single values are stored in Parquet.
import { writeInteger } from '../parquet/integers.js';
import { leafType, type LeafType } from '../parquet/schema.js';
import { unsupported } from './features.js';
import type { Scalar } from './scalars.js';
import { decimalOf, isCharType } from './schema.js';

const LEAF_TYPES: Record<string, LeafType> = {
  boolean: leafType('BOOLEAN'),
  byte: leafType('INT32', { kind: 'integer', bits: 8, signed: true }),
  short: leafType('INT32', { kind: 'integer', bits: 16, signed: true }),
  integer: leafType('INT32'),
  long: leafType('INT64'),
  float: leafType('FLOAT'),
  double: leafType('DOUBLE'),
  string: leafType('BYTE_ARRAY', { kind: 'string' }),
  binary: leafType('BYTE_ARRAY'),
  date: leafType('INT32', { kind: 'date' }),
  timestamp: leafType('INT64', { kind: 'timestamp', unit: 'micros', utc: true }),
  timestamp_ntz: leafType('INT64', { kind: 'timestamp', unit: 'micros', utc: false }),
};

/** How Spark stores a primitive type. */
export function storedType(type: string): LeafType {
  if (Object.hasOwn(LEAF_TYPES, type)) return LEAF_TYPES[type];
  if (isCharType(type)) return LEAF_TYPES.string;
  if (/^interval (year|month)/.test(type)) return LEAF_TYPES.integer;
  if (/^interval (day|hour|minute|second)/.test(type)) return LEAF_TYPES.long;
  const decimal = decimalOf(type);
  if (!decimal || decimal.scale < 0 || decimal.precision > 38) throw unsupported('rewrite', `the type ${type}`);
  const annotation = { kind: 'decimal', ...decimal } as const;
  if (decimal.precision <= 18) return leafType(decimal.precision <= 9 ? 'INT32' : 'INT64', annotation);
  return leafType('FIXED_LEN_BYTE_ARRAY', annotation, Math.ceil((decimal.precision * Math.log2(10) + 1) / 8));
}

/** A value in its plain encoding, without a length prefix. */
export function encodeScalar(value: Scalar, { physical, width }: LeafType): Buffer {
  if (typeof value === 'string') return Buffer.from(value);
  const bytes = Buffer.alloc(width);
  if (typeof value === 'bigint') writeInteger(value, bytes, physical);
  else if (typeof value === 'boolean') bytes[0] = Number(value);
  else if (physical === 'FLOAT') bytes.writeFloatLE(value);
  else bytes.writeDoubleLE(value);
  return bytes;
}
