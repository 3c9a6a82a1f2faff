// A Delta schema in Iceberg's terms. The field ids are those of column mapping.
import { DeltactlError } from '../errors.js';
import type { Definition } from '../table/definition.js';
import { isObject } from '../table/json.js';
import {
  type Column,
  COLUMN_ID,
  type DataType,
  decimalOf,
  formatPath,
  isCharType,
  NESTED_IDS,
  physicalName,
  type StructField,
} from '../table/schema.js';

export interface IcebergField {
  id: number;
  name: string;
  required: boolean;
  type: IcebergType;
  doc?: string;
}

export type IcebergType =
  | string
  | { type: 'struct'; fields: IcebergField[] }
  | { type: 'list'; 'element-id': number; element: IcebergType; 'element-required': boolean }
  | {
      type: 'map';
      'key-id': number;
      key: IcebergType;
      'value-id': number;
      value: IcebergType;
      'value-required': boolean;
    };

export interface PartitionField {
  name: string;
  transform: 'identity';
  'source-id': number;
  'field-id': number;
}

export const FIRST_PARTITION_ID = 1000;

const PRIMITIVES = new Map([
  ...['boolean', 'long', 'float', 'double', 'date', 'string', 'binary'].map((name) => [name, name] as const),
  ...['byte', 'short', 'integer'].map((name) => [name, 'int'] as const),
  ['timestamp', 'timestamptz'],
  ['timestamp_ntz', 'timestamp'],
]);

/** Undefined for a type that Iceberg's format 2 lacks. */
export function primitiveOf(type: string): string | undefined {
  const decimal = decimalOf(type);
  if (!decimal) return isCharType(type) ? 'string' : PRIMITIVES.get(type);
  return decimal.precision <= 38 && decimal.scale >= 0 ? `decimal(${decimal.precision}, ${decimal.scale})` : undefined;
}

export function idOf(field: StructField): number {
  return field.metadata[COLUMN_ID] as number;
}

/** Refuses a schema that Iceberg cannot hold, and names the column. */
export function icebergFields({ schema, mapping }: Definition): IcebergField[] {
  const seen = new Set<unknown>();
  const checked = (id: unknown, path: string[]): number => {
    if (mapping !== 'none' && Number.isInteger(id) && seen.size < seen.add(id).size) return id as number;
    const hint = 'Run "deltactl uniform --enable", which gives ids to the columns that lack them.';
    throw new DeltactlError('unsupported-feature', `Column ${formatPath(path)} has no field id of its own.`, hint);
  };

  function convertField(field: StructField, parent: string[]): IcebergField {
    const path = [...parent, field.name];
    const { comment, [NESTED_IDS]: nestedIds } = field.metadata;
    const nestedId = (key: string): number => checked(isObject(nestedIds) && nestedIds[key], path);
    const convert = (type: DataType, key: string): IcebergType => {
      if (typeof type === 'string') return primitiveOf(type) ?? refuseColumn(path, `has the type ${type}`);
      if (type.type === 'struct') return { type: 'struct', fields: type.fields.map((it) => convertField(it, path)) };
      if (type.type === 'array') {
        return {
          type: 'list',
          'element-id': nestedId(`${key}.element`),
          element: convert(type.elementType, `${key}.element`),
          'element-required': !type.containsNull,
        };
      }
      return {
        type: 'map',
        'key-id': nestedId(`${key}.key`),
        key: convert(type.keyType, `${key}.key`),
        'value-id': nestedId(`${key}.value`),
        value: convert(type.valueType, `${key}.value`),
        'value-required': !type.valueContainsNull,
      };
    };
    return {
      id: checked(idOf(field), path),
      name: field.name,
      required: !field.nullable,
      type: convert(field.type, physicalName(field, mapping)),
      ...(typeof comment === 'string' && { doc: comment }),
    };
  }
  return schema.fields.map((field) => convertField(field, []));
}

export function refuseColumn(path: string[], fault: string): never {
  throw new DeltactlError(
    'unsupported-feature',
    `Column ${formatPath(path)} ${fault}, which Iceberg's format 2 does not allow.`,
    'Drop the column, or write the table again with another type for it.',
  );
}

/** A struct's fields, a list's element, or a map's key and value. */
export function childrenOf(type: IcebergType): Pick<IcebergField, 'id' | 'name' | 'type'>[] {
  if (typeof type === 'string') return [];
  if (type.type === 'struct') return type.fields;
  if (type.type === 'list') return [{ id: type['element-id'], name: 'element', type: type.element }];
  return (['key', 'value'] as const).map((name) => ({ id: type[`${name}-id`], name, type: type[name] }));
}

/** The primitive type, or the kind, of every field at any depth. */
export function typesById(fields: Pick<IcebergField, 'id' | 'type'>[]): Map<number, string> {
  return new Map(
    fields.flatMap(({ id, type }) => [
      [id, typeof type === 'string' ? type : type.type],
      ...typesById(childrenOf(type)),
    ]),
  );
}

/**
 * The partition columns that Iceberg is told of. pyiceberg rounds a double in a partition tuple to a float, and its
 * filters then miss rows; so such a column gets bounds in its place, which skip the same files.
 */
export function identityColumns({ partitionColumns }: Definition): Column[] {
  return partitionColumns.filter(({ field }) => field.type !== 'double');
}

export function partitionFields(definition: Definition): PartitionField[] {
  return identityColumns(definition).map(({ field }, index) => ({
    name: field.name,
    transform: 'identity',
    'source-id': idOf(field),
    'field-id': FIRST_PARTITION_ID + index,
  }));
}
