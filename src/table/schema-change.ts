// What a table's metadata and protocol need when its schema changes.
import { isDeepStrictEqual } from 'node:util';
import { DeltactlError } from '../errors.js';
import { completeMetadata } from './actions.js';
import { Definition } from './definition.js';
import { isObject, parseJson, stringifyJson } from './json.js';
import { MAX_COLUMN_ID } from './properties.js';
import { upgradedProtocol } from './protocol-upgrade.js';
import {
  allFields,
  COLUMN_ID,
  type DataType,
  innerTypes,
  leafTypes,
  NESTED_IDS,
  parseSchema,
  PHYSICAL_NAME,
  type StructField,
} from './schema.js';
import type { StructType } from './schema.js';

/** Spark accepts a new schema with one of these in a name only under column mapping. */
const NEEDS_MAPPING = /[ ,;{}()\n\t=]/;

const TYPE_FEATURES: Record<string, string> = { timestamp_ntz: 'timestampNtz', variant: 'variantType' };
const METADATA_FEATURES = {
  'delta.invariants': 'invariants',
  'delta.generationExpression': 'generatedColumns',
  'delta.identity.step': 'identityColumns',
  CURRENT_DEFAULT: 'allowColumnDefaults',
};

/**
 * The table with another schema. Fields that lack them get column-mapping ids and physical names. The protocol is the
 * same object unless a new field needs a feature: compare it, and ask for consent, before committing.
 */
export function withSchema(before: Definition, schema: StructType): Definition {
  const configuration = { ...before.metadata.configuration };
  const next = structuredClone(schema);
  if (before.mapping !== 'none') configuration[MAX_COLUMN_ID] = String(assignColumnIds(next, before));
  const had = featuresOfSchema(before.schema);
  const features = featuresOfSchema(next).filter((feature) => !had.includes(feature));
  if (features.length > 0 && before.mapping !== 'none') features.push('columnMapping');
  const schemaString = schemaText(next, before);
  return new Definition(
    upgradedProtocol(before.protocol, { features, minReaderVersion: 1, minWriterVersion: 1 }),
    completeMetadata({ ...before.metadata, schemaString, configuration }),
  );
}

/** The `schemaString` of a schema that was made from a table's. */
export function schemaText(schema: StructType, before: Definition): string {
  return stringifyJson(withUserTypes(schema, parseJson(before.metadata.schemaString!)));
}

function featuresOfSchema(schema: StructType): string[] {
  const fields = allFields(schema);
  const forTypes = leafTypes(schema).flatMap((type) => TYPE_FEATURES[type] ?? []);
  const forMetadata = Object.entries(METADATA_FEATURES).flatMap(([key, feature]) =>
    fields.some(({ metadata }) => key in metadata) ? feature : [],
  );
  const forNulls = fields.some(({ nullable }) => !nullable) ? ['invariants'] : [];
  return [...new Set([...forTypes, ...forMetadata, ...forNulls])];
}

/** Mapping is not turned on for such a name, since that would shut out more engines than the name does. */
export function warnOfAwkwardNames(before: Definition, after: Definition, warnings: Set<string>): void {
  const awkward = ({ schema, mapping }: Definition): StructField | undefined =>
    allFields(schema).find(({ name }) => mapping === 'none' && NEEDS_MAPPING.test(name));
  const field = awkward(after);
  if (field && !awkward(before))
    warnings.add(
      `Spark cannot alter a table with a column named "${field.name}" unless delta.columnMapping.mode is name.`,
    );
}

/** Fills in what the fields lack, in place, and returns the highest id that the table has then used. */
function assignColumnIds(schema: StructType, table: Definition): number {
  const fields = allFields(schema);
  const nestedIdsOf = ({ metadata }: StructField): Record<string, unknown> =>
    isObject(metadata[NESTED_IDS]) ? metadata[NESTED_IDS] : {};
  let last = [...fields, ...allFields(table.schema)]
    .flatMap((field) => [field.metadata[COLUMN_ID], ...Object.values(nestedIdsOf(field))])
    .reduce<number>((most, id) => Math.max(most, Number(id ?? 0)), table.integer(MAX_COLUMN_ID) ?? 0);
  const isOn = (name: string): boolean => table.isActive(`iceberg${name}`, `delta.enableIceberg${name}`);
  for (const { metadata } of fields) {
    metadata[COLUMN_ID] ??= ++last;
    metadata[PHYSICAL_NAME] ??= `col-${isOn('WriterCompatV1') ? Number(metadata[COLUMN_ID]) : crypto.randomUUID()}`;
  }
  for (const field of isOn('CompatV2') || isOn('CompatV3') ? fields : []) {
    const ids = nestedIdsOf(field);
    for (const path of collectionPaths(field.type, String(field.metadata[PHYSICAL_NAME]))) ids[path] ??= ++last;
    if (Object.keys(ids).length > 0) field.metadata[NESTED_IDS] = ids;
  }
  return last;
}

function collectionPaths(type: DataType, path: string): string[] {
  return innerTypes(type).flatMap(([step, inner]) => [`${path}.${step}`, ...collectionPaths(inner, `${path}.${step}`)]);
}

/** Puts back the user-defined types that `parseSchema` replaced by the types that store them. */
function withUserTypes(type: DataType, stored: unknown): unknown {
  if (!isObject(stored)) return type;
  if (stored.type === 'udt') {
    const [was] = parseSchema(stringifyJson({ type: 'struct', fields: [{ name: '', type: stored }] })).fields;
    if (isDeepStrictEqual(was.type, type)) return stored;
    const message =
      'The fields of a user-defined type cannot be changed or mapped: its class decides how it is stored.';
    throw new DeltactlError('unsupported-feature', message, 'Copy the rows to a new table with "deltactl write".');
  }
  if (typeof type === 'string' || type.type !== stored.type) return type;
  if (type.type === 'array') return { ...type, elementType: withUserTypes(type.elementType, stored.elementType) };
  if (type.type === 'map') {
    const keyType = withUserTypes(type.keyType, stored.keyType);
    return { ...type, keyType, valueType: withUserTypes(type.valueType, stored.valueType) };
  }
  const identity = ({ name, metadata }: StructField): unknown => metadata?.[PHYSICAL_NAME] ?? name;
  const twins = new Map((stored.fields as StructField[]).map((field) => [identity(field), field.type]));
  const fields = type.fields.map((field) => ({
    ...field,
    type: withUserTypes(field.type, twins.get(identity(field))),
  }));
  return { ...type, fields };
}
