// How Iceberg readers find the columns of a data file that has no field ids.
import { CHANGE_TYPE } from '../data/layout.js';
import type { Definition } from '../table/definition.js';
import { COMMIT_VERSION_COLUMN, ROW_ID_COLUMN } from '../table/row-tracking.js';
import { allFields, physicalName } from '../table/schema.js';
import { childrenOf, type IcebergField, idOf } from './schema.js';

export interface MappedField {
  'field-id': number;
  names: string[];
  fields?: MappedField[];
}

/** Columns that Delta writers store beside the table's own, under the ids that Iceberg reserves for the like. */
export function bystanders(definition: Definition): MappedField[] {
  const reserved = [
    [2147483543, definition.findColumn([CHANGE_TYPE]) ? undefined : CHANGE_TYPE],
    [2147483540, definition.property(ROW_ID_COLUMN)],
    [2147483539, definition.property(COMMIT_VERSION_COLUMN)],
  ] as const;
  return reserved.flatMap(([id, name]) => (name === undefined ? [] : { 'field-id': id, names: [name] }));
}

/** Dropped columns stay in it, since pyiceberg refuses a file with a name that the mapping lacks. */
export function nameMapping(definition: Definition, fields: IcebergField[], earlier: MappedField[]): MappedField[] {
  const stored = new Map(
    allFields(definition.schema).map((field) => [idOf(field), physicalName(field, definition.mapping)]),
  );
  const map = ({ id, name, type }: Pick<IcebergField, 'id' | 'name' | 'type'>): MappedField => ({
    'field-id': id,
    names: [stored.get(id) ?? name],
    ...(typeof type !== 'string' && { fields: childrenOf(type).map(map) }),
  });
  return merged(merged(fields.map(map), bystanders(definition)), earlier);
}

function merged(present: MappedField[], earlier: MappedField[]): MappedField[] {
  const byId = new Map(earlier.map((field) => [field['field-id'], field]));
  const taken = new Set(present.flatMap((field) => [field['field-id'], ...field.names]));
  return [
    ...present.map((field) =>
      field.fields ? { ...field, fields: merged(field.fields, byId.get(field['field-id'])?.fields ?? []) } : field,
    ),
    ...earlier.filter((field) => !taken.has(field['field-id']) && !taken.has(field.names[0])),
  ];
}
