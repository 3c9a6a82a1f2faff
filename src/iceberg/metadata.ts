// The table metadata file of Iceberg's format 2.
import { isDeepStrictEqual } from 'node:util';
import type { Definition } from '../table/definition.js';
import { metadataPath } from './folder.js';
import { type MappedField, nameMapping } from './name-mapping.js';
import {
  FIRST_PARTITION_ID,
  type IcebergField,
  icebergFields,
  type PartitionField,
  partitionFields,
  typesById,
} from './schema.js';

export const DELTA_VERSION = 'delta-version';
export const FINGERPRINT = 'deltactl.commit-fingerprint';
export const TABLE_ID = 'deltactl.table-id';
/** The file's own version. Another writer would carry it over unchanged, and so shows itself. */
export const OWN_VERSION = 'deltactl.metadata-version';
/** Where the unbroken run of versions that deltactl wrote starts. It deletes none from before. */
export const FIRST_OWN_VERSION = 'deltactl.first-metadata-version';
export const NAME_MAPPING = 'schema.name-mapping.default';
/** Delta properties under this prefix become Iceberg properties, as in Spark. */
const PASSED_ON = 'delta.universalformat.config.iceberg.';
const USUAL_HISTORY_LENGTH = 100;

export interface IcebergSchema {
  type: 'struct';
  'schema-id': number;
  fields: IcebergField[];
}

export interface IcebergSnapshot {
  'snapshot-id': number;
  'parent-snapshot-id'?: number;
  /** Also the version of the metadata file that brought it. */
  'sequence-number': number;
  'timestamp-ms': number;
  'manifest-list': string;
  'schema-id': number;
  summary: Record<string, string>;
}

/** The members that change. */
export interface TableMetadata {
  location: string;
  'last-updated-ms': number;
  'last-column-id': number;
  'current-schema-id': number;
  schemas: IcebergSchema[];
  'partition-specs': { 'spec-id': number; fields: PartitionField[] }[];
  properties: Record<string, string>;
  /** Oldest first. The last is current. */
  snapshots: IcebergSnapshot[];
  'metadata-log': { 'timestamp-ms': number; 'metadata-file': string }[];
  'table-uuid': string;
}

export function currentSnapshot(metadata: TableMetadata): IcebergSnapshot | undefined {
  return metadata.snapshots.at(-1);
}

export function currentSchema(metadata: TableMetadata): IcebergSchema {
  return metadata.schemas.find((schema) => schema['schema-id'] === metadata['current-schema-id'])!;
}

/** Whether the snapshots of `metadata` can be the history of this table: it has not moved, or been partitioned anew. */
export function isSameTable(metadata: TableMetadata, location: string, definition: Definition): boolean {
  const sources = (fields: PartitionField[], schema: IcebergField[]): unknown[] =>
    fields.map(({ 'source-id': source }) => [source, schema.find(({ id }) => id === source)?.type]);
  return (
    metadata.location === location &&
    metadata.properties[TABLE_ID] === String(definition.metadata.id) &&
    isDeepStrictEqual(
      sources(metadata['partition-specs'][0].fields, currentSchema(metadata).fields),
      sources(partitionFields(definition), icebergFields(definition)),
    )
  );
}

/** Whether the bounds in its manifests still have their columns' types. A column that comes back may have another. */
export function keepsTypes(before: TableMetadata, after: TableMetadata): boolean {
  const [had, has] = [before, after].map((metadata) => typesById(currentSchema(metadata).fields));
  return [...has].every(([id, type]) => id > before['last-column-id'] || had.get(id) === type);
}

/** The metadata for a table's definition, with the history of `before` and as yet no new snapshot. */
export function describeTable(
  location: string,
  definition: Definition,
  before: TableMetadata | undefined,
  earlierNames: MappedField[],
): TableMetadata {
  const fields = icebergFields(definition);
  const schemas = [...(before?.schemas ?? [])];
  if (!isDeepStrictEqual(schemas.at(-1)?.fields, fields))
    schemas.push({ type: 'struct', 'schema-id': (schemas.at(-1)?.['schema-id'] ?? -1) + 1, fields });
  const passedOn = Object.entries(definition.properties)
    .filter(([key]) => key.toLowerCase().startsWith(PASSED_ON))
    .map(([key, value]) => [key.slice(PASSED_ON.length), value] as const);
  return {
    'table-uuid': before?.['table-uuid'] ?? crypto.randomUUID(),
    location,
    'last-updated-ms': nextUpdateTime(before),
    'last-column-id': [...typesById(fields).keys()].reduce((a, b) => Math.max(a, b), before?.['last-column-id'] ?? 0),
    'current-schema-id': schemas.at(-1)!['schema-id'],
    schemas,
    'partition-specs': [{ 'spec-id': 0, fields: partitionFields(definition) }],
    properties: {
      // The data files belong to the Delta table, so no Iceberg engine may delete them.
      'gc.enabled': 'false',
      // Delta's bounds may be wider than the values, so they must not answer MIN and MAX.
      'write.metadata.metrics.default': 'counts',
      ...Object.fromEntries(passedOn),
      [NAME_MAPPING]: JSON.stringify(nameMapping(definition, fields, earlierNames)),
      [TABLE_ID]: String(definition.metadata.id),
    },
    snapshots: before?.snapshots ?? [],
    'metadata-log': before?.['metadata-log'] ?? [],
  };
}

/** Readers refuse a history whose times go back. */
export function nextUpdateTime(before: TableMetadata | undefined): number {
  return Math.max(Date.now(), (before?.['last-updated-ms'] ?? 0) + 1);
}

export function mappedNames(metadata: TableMetadata): MappedField[] {
  return JSON.parse(metadata.properties[NAME_MAPPING]) as MappedField[];
}

/** Adds the file that `metadata` follows to its log. */
export function succeeding(metadata: TableMetadata, before: TableMetadata): TableMetadata {
  const file = `${before.location}/${metadataPath(Number(before.properties[OWN_VERSION]))}`;
  const entry = { 'timestamp-ms': before['last-updated-ms'], 'metadata-file': file };
  return { ...metadata, 'metadata-log': [...before['metadata-log'], entry] };
}

export function versionIn({ 'metadata-file': file }: TableMetadata['metadata-log'][0]): number {
  return parseInt(file.slice(file.lastIndexOf('/v') + 2));
}

/** Without the oldest `expired` snapshots, any beyond the limit, and the schemas and earlier files that only they need. */
export function trimmed(metadata: TableMetadata, expired = 0): TableMetadata {
  const limit =
    Math.max(0, parseInt(metadata.properties['write.metadata.previous-versions-max'])) || USUAL_HISTORY_LENGTH;
  const snapshots = metadata.snapshots.slice(expired).slice(-limit - 1);
  const [{ 'sequence-number': oldest, 'schema-id': oldestSchema }] = snapshots;
  return {
    ...metadata,
    snapshots,
    schemas: metadata.schemas.filter((schema) => schema['schema-id'] >= oldestSchema),
    'metadata-log': metadata['metadata-log'].filter((entry) => versionIn(entry) >= oldest).slice(-limit),
  };
}

export function encodeMetadata(metadata: TableMetadata): Buffer {
  const { 'snapshot-id': id, 'sequence-number': sequence } = currentSnapshot(metadata)!;
  const whole = {
    'format-version': 2,
    ...metadata,
    'last-sequence-number': sequence,
    'default-spec-id': 0,
    'last-partition-id': FIRST_PARTITION_ID - 1 + metadata['partition-specs'][0].fields.length,
    'default-sort-order-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    'current-snapshot-id': id,
    refs: { main: { 'snapshot-id': id, type: 'branch' } },
    'snapshot-log': metadata.snapshots.map((it) => ({
      'timestamp-ms': it['timestamp-ms'],
      'snapshot-id': it['snapshot-id'],
    })),
  };
  return Buffer.from(JSON.stringify(whole));
}
