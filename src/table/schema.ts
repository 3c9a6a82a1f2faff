import { DeltactlError } from '../errors.js';
import { MAX_NESTING } from '../parquet/format.js';
import { isObject, NestingError, parseJson } from './json.js';

// Keys in a field's metadata.
export const COLUMN_ID = 'delta.columnMapping.id';
export const PHYSICAL_NAME = 'delta.columnMapping.physicalName';
export const NESTED_IDS = 'delta.columnMapping.nested.ids';
/** The log has no CHAR or VARCHAR. A top-level column that holds one has strings, and its declared type under this key. */
export const DECLARED_TYPE = '__CHAR_VARCHAR_TYPE_STRING';

export interface StructField {
  name: string;
  type: DataType;
  nullable: boolean;
  metadata: Record<string, unknown>;
}

export interface StructType {
  type: 'struct';
  fields: StructField[];
}

export interface ArrayType {
  type: 'array';
  elementType: DataType;
  containsNull: boolean;
}

export interface MapType {
  type: 'map';
  keyType: DataType;
  valueType: DataType;
  valueContainsNull: boolean;
}

/** A string is a primitive type, `variant` included, as the log spells it. */
export type DataType = string | StructType | ArrayType | MapType;

export type ColumnMapping = 'none' | 'name' | 'id';

/** A field that is reached from the top through structs alone. */
export interface Column {
  field: StructField;
  path: string[];
  /** The names in data files, statistics and partition values. */
  physicalPath: string[];
}

/** Checks the shape of a `schemaString`, and replaces Spark's user-defined types by the types that store them. */
export function parseSchema(text: string | null | undefined): StructType {
  if (!text) throw invalidSchema('the metadata has no schemaString');
  let parsed: unknown;
  try {
    parsed = parseJson(text);
  } catch (error) {
    throw error instanceof NestingError ? tooDeep() : invalidSchema('it is not JSON');
  }
  const schema = checkedType(parsed, 0);
  if (!isStruct(schema)) throw invalidSchema('it is not a struct');
  return schema;
}

function checkedType(type: unknown, depth: number): DataType {
  if (typeof type === 'string') return type;
  if (depth >= MAX_NESTING) throw tooDeep();
  const node = isObject(type) ? type : {};
  const child = (name: string): DataType => checkedType(node[name], depth + 1);
  if (node.type === 'udt') return child('sqlType');
  if (node.type === 'array') {
    return { type: 'array', elementType: child('elementType'), containsNull: node.containsNull !== false };
  }
  if (node.type === 'map') {
    const valueContainsNull = node.valueContainsNull !== false;
    return { type: 'map', keyType: child('keyType'), valueType: child('valueType'), valueContainsNull };
  }
  if (node.type !== 'struct' || !Array.isArray(node.fields)) throw invalidSchema('a field has no valid type');
  const fields = node.fields.map((field: unknown): StructField => {
    if (!isObject(field) || typeof field.name !== 'string') throw invalidSchema('a field has no name');
    const metadata = isObject(field.metadata) ? field.metadata : {};
    return { name: field.name, type: checkedType(field.type, depth + 1), nullable: field.nullable !== false, metadata };
  });
  return { type: 'struct', fields };
}

export function invalidSchema(reason: string): DeltactlError {
  const hint = 'Put the commit that set the schema back from a backup, or read an earlier version with --as-of.';
  return new DeltactlError('corrupt-log', `The table's schema is not valid: ${reason}.`, hint);
}

function tooDeep(): DeltactlError {
  const message = `The table's schema is nested more than ${MAX_NESTING} levels deep, which is the limit.`;
  return new DeltactlError('limit-exceeded', message, 'Flatten the schema with the engine that wrote the table.');
}

export function isStruct(type: DataType): type is StructType {
  return typeof type !== 'string' && type.type === 'struct';
}

export function isCharType(type: string): boolean {
  return /^(var)?char\(\d+\)$/.test(type);
}

export function decimalOf(type: DataType): { precision: number; scale: number } | null {
  if (type === 'decimal') return { precision: 10, scale: 0 };
  const match = typeof type === 'string' && /^decimal\(\s*(\d+)\s*,\s*(-?\d+)\s*\)$/.exec(type);
  return match ? { precision: Number(match[1]), scale: Number(match[2]) } : null;
}

export function physicalName(field: StructField, mapping: ColumnMapping): string {
  if (mapping === 'none') return field.name;
  const name = field.metadata[PHYSICAL_NAME];
  if (typeof name !== 'string') throw invalidSchema(`columns are mapped, but ${field.name} has no physical name`);
  return name;
}

/** The columns of a struct and of the structs within it, each parent before its children. */
export function columnsOf(struct: StructType, mapping: ColumnMapping, parent?: Column): Column[] {
  return struct.fields.flatMap((field) => {
    const column = {
      field,
      path: [...(parent?.path ?? []), field.name],
      physicalPath: [...(parent?.physicalPath ?? []), physicalName(field, mapping)],
    };
    return isStruct(field.type) ? [column, ...columnsOf(field.type, mapping, column)] : [column];
  });
}

/** Every field, those inside arrays and maps included. */
export function allFields(type: DataType): StructField[] {
  if (typeof type === 'string') return [];
  if (type.type === 'array') return allFields(type.elementType);
  if (type.type === 'map') return [...allFields(type.keyType), ...allFields(type.valueType)];
  return type.fields.flatMap((field) => [field, ...allFields(field.type)]);
}

/** What an array or a map holds, under the names by which a path reaches it. */
export function innerTypes(type: DataType): [step: string, type: DataType][] {
  if (typeof type === 'string' || type.type === 'struct') return [];
  return Object.entries(
    type.type === 'array' ? { element: type.elementType } : { key: type.keyType, value: type.valueType },
  );
}

/** Every primitive type within a type, in order. */
export function leafTypes(type: DataType): string[] {
  if (typeof type === 'string') return [type];
  return (isStruct(type) ? type.fields.map((field) => field.type) : innerTypes(type).map(([, inner]) => inner)).flatMap(
    leafTypes,
  );
}

/** Visits them in the order of `leafTypes`. */
export function mapLeafTypes(type: DataType, change: (leaf: string) => string): DataType {
  if (typeof type === 'string') return change(type);
  if (type.type === 'array') return { ...type, elementType: mapLeafTypes(type.elementType, change) };
  if (type.type === 'map')
    return { ...type, keyType: mapLeafTypes(type.keyType, change), valueType: mapLeafTypes(type.valueType, change) };
  return { ...type, fields: type.fields.map((field) => ({ ...field, type: mapLeafTypes(field.type, change) })) };
}

/** Column names ignore case. */
export function samePath(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((name, index) => name.toLowerCase() === b[index].toLowerCase());
}

/** Splits a list such as ``a, s.x, `b.c` `` into paths. Null if it is malformed. */
export function parseColumnList(text: string): string[][] | null {
  const paths: string[][] = [[]];
  const part = /\s*(?:`((?:[^`]|``)+)`\s*|([^`.,\s][^`.,]*))([.,]|$)/y;
  for (let match; (match = part.exec(text));) {
    paths.at(-1)!.push(match[1]?.replaceAll('``', '`') ?? match[2].trim());
    if (match[3] === '') return paths;
    if (match[3] === ',') paths.push([]);
  }
  return null;
}

/** The inverse of `parseColumnList` for one path. */
export function formatPath(path: string[]): string {
  return path.map((name) => (/^\w+$/.test(name) ? name : inBackticks(name))).join('.');
}

export function inBackticks(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

export function columnNames(columns: Column[]): string[] {
  return columns.map(({ path }) => formatPath(path));
}

export function formatType(type: DataType): string {
  if (typeof type === 'string') return type;
  if (type.type === 'array') return `array<${formatType(type.elementType)}>`;
  if (type.type === 'map') return `map<${formatType(type.keyType)}, ${formatType(type.valueType)}>`;
  return `struct<${type.fields.map((field) => `${field.name}: ${formatType(field.type)}`).join(', ')}>`;
}
