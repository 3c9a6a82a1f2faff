import { unsupported } from '../table/features.js';
import { type DataType, decimalOf, isCharType } from '../table/schema.js';
import { quoteName } from './quoting.js';

const PRIMITIVES: Record<string, string> = {
  boolean: 'BOOLEAN',
  byte: 'TINYINT',
  short: 'SMALLINT',
  integer: 'INTEGER',
  long: 'BIGINT',
  float: 'FLOAT',
  double: 'DOUBLE',
  string: 'VARCHAR',
  binary: 'BLOB',
  date: 'DATE',
  timestamp: 'TIMESTAMPTZ',
  timestamp_ntz: 'TIMESTAMP',
  variant: 'VARIANT',
  // Always null, and DuckDB's own type for that cannot be named.
  void: 'INTEGER',
};

/** `stored` is a struct of the binaries `value` and `metadata`, which takes a variant through SQL byte for byte. */
export type VariantForm = 'parsed' | 'stored';

/** The DuckDB type of a Delta type, under logical names. An interval is its stored count of months or microseconds. */
export function sqlType(type: DataType, variants: VariantForm = 'parsed'): string {
  const inner = (child: DataType): string => sqlType(child, variants);
  if (type === 'variant' && variants === 'stored') return 'STRUCT("value" BLOB, metadata BLOB)';
  if (typeof type === 'string') return primitiveType(type);
  if (type.type === 'array') return `${inner(type.elementType)}[]`;
  if (type.type === 'map') return `MAP(${inner(type.keyType)}, ${inner(type.valueType)})`;
  // No file can store a struct without fields, so it is always null.
  if (type.fields.length === 0) return PRIMITIVES.void;
  return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${inner(field.type)}`).join(', ')})`;
}

function primitiveType(type: string): string {
  if (Object.hasOwn(PRIMITIVES, type)) return PRIMITIVES[type];
  if (isCharType(type)) return PRIMITIVES.string;
  if (/^interval (year|month)/.test(type)) return PRIMITIVES.integer;
  if (/^interval (day|hour|minute|second)/.test(type)) return PRIMITIVES.long;
  const decimal = decimalOf(type);
  if (!decimal || decimal.scale < 0 || decimal.precision > 38) throw unsupported('read', `the type ${type}`);
  return `DECIMAL(${decimal.precision}, ${decimal.scale})`;
}
