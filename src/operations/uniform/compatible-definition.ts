// The protocol and metadata that UniForm needs.
import { assertIcebergRules } from '../../data/iceberg-rules.js';
import { Layout } from '../../data/layout.js';
import { DeltactlError } from '../../errors.js';
import { icebergFields, refuseColumn } from '../../iceberg/schema.js';
import { Definition } from '../../table/definition.js';
import { readAccess } from '../../table/engines/access.js';
import type { Engine } from '../../table/engines/engines.js';
import { FEATURE_LISTS } from '../../table/engines/release.js';
import { LISTING_READER_VERSION, LISTING_WRITER_VERSION } from '../../table/features.js';
import { isObject, parseJson } from '../../table/json.js';
import { withSchema } from '../../table/schema-change.js';
import { allFields, type StructField } from '../../table/schema.js';
import { convertsTo, ENABLED_FORMATS, enabledFormats } from '../../table/uniform.js';
import { settleColumnMapping } from '../alter/column-mapping.js';
import { Draft } from '../alter/draft.js';
import { MAPPING_MODE, TYPE_CHANGES } from '../alter/known-properties.js';
import { enablesIcebergCompat, isTrue } from '../alter/switches.js';
import { isIcebergPromotion } from '../alter/widening.js';

/** The table with column mapping and IcebergCompatV2 on, and deletion vectors off. Refuses one that cannot have that. */
export function compatibleDefinition(before: Definition, readers: Engine[], warnings: Set<string>): Definition {
  if (enablesIcebergCompat(before, 3)) {
    const message = 'The table has icebergCompatV3, which cannot be turned off, and deltactl turns on only V2.';
    throw new DeltactlError('unsupported-feature', message, 'Turn UniForm on with the engine that owns the table.');
  }
  assertNoUserTypes(parseJson(before.metadata.schemaString!), []);
  allFields(before.schema).forEach(assertPromotions);
  const draft = new Draft(before, warnings);
  draft.needs.features.push('columnMapping', 'icebergCompatV2');
  if (before.mapping === 'none') draft.set(MAPPING_MODE, 'name');
  if (!isTrue(before, 'delta.enableIcebergCompatV2')) draft.set('delta.enableIcebergCompatV2', 'true');
  for (const key of ['delta.enableIcebergCompatV1', 'delta.enableDeletionVectors'])
    if (isTrue(before, key)) draft.set(key, 'false');
  if (wantsReaderFeatures(before, readers)) draft.needs.minReaderVersion = LISTING_READER_VERSION;
  settleColumnMapping(draft);
  const mapped = draft.definition();
  const after = withSchema(mapped, mapped.schema);
  icebergFields(after);
  assertIcebergRules(after, new Layout(after).schema);
  return after;
}

export function withIcebergEnabled(definition: Definition): Definition {
  if (convertsTo(definition, 'iceberg')) return definition;
  const draft = new Draft(definition, new Set());
  draft.set(ENABLED_FORMATS, ['iceberg', ...enabledFormats(definition)].join());
  return new Definition(definition.protocol, draft.metadata());
}

/**
 * Reader version 2 would do, but Trino 434 refuses it beside writer version 7. Version 3 shuts out only older engines,
 * so it is chosen unless one of those is named, or the table is read with that pair of versions already.
 */
function wantsReaderFeatures({ protocol }: Definition, readers: Engine[]): boolean {
  if (protocol.minReaderVersion === 2 && protocol.minWriterVersion === LISTING_WRITER_VERSION) return false;
  const listing = { ...protocol, minReaderVersion: LISTING_READER_VERSION };
  return !readers.some((engine) =>
    readAccess(engine, { protocol: listing, mapping: 'name' }).lacks.includes(FEATURE_LISTS),
  );
}

/** Goes through the stored schema, since the parsed one has lost them. */
function assertNoUserTypes(type: unknown, path: string[]): void {
  if (!isObject(type)) return;
  if (type.type === 'udt') refuseColumn(path, 'has a user-defined type');
  for (const field of (type.fields ?? []) as StructField[]) assertNoUserTypes(field.type, [...path, field.name]);
  for (const inner of [type.elementType, type.keyType, type.valueType]) assertNoUserTypes(inner, path);
}

function assertPromotions({ name, metadata }: StructField): void {
  const changes = metadata[TYPE_CHANGES];
  for (const { fromType, toType } of Array.isArray(changes) ? changes.filter(isObject) : []) {
    const [from, to] = [String(fromType), String(toType)];
    if (!isIcebergPromotion(from, to)) refuseColumn([name], `was widened from ${from} to ${to}`);
  }
}
