// The protocol, metadata and clustering that a restore commits: the target's, less what must never go back.
import { isDeepStrictEqual } from 'node:util';
import { DeltactlError } from '../../errors.js';
import { completeMetadata, type DomainMetadata, type Metadata, type Protocol } from '../../table/actions.js';
import { CLUSTERING_DOMAIN } from '../../table/clustering.js';
import type { Definition } from '../../table/definition.js';
import {
  LISTING_READER_VERSION,
  LISTING_WRITER_VERSION,
  readerFeaturesOf,
  supportedFeatures,
} from '../../table/features.js';
import { type Long, parseJson, stringifyJson } from '../../table/json.js';
import { MAX_COLUMN_ID, PROTECTION_BOUNDARY } from '../../table/properties.js';
import type { StructType } from '../../table/schema.js';
import type { Snapshot } from '../../table/snapshot.js';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION, hasInCommitTimestamps } from '../../table/timeline.js';
import { HAS_DROPPED_OR_RENAMED } from '../alter/known-properties.js';

const IDENTITY_MARK = 'delta.identity.highWaterMark';

/** Undefined unless the target had a feature that has since been dropped. */
export function restoredProtocol(present: Protocol, target: Protocol): Protocol | undefined {
  const has = supportedFeatures(present);
  const needed = supportedFeatures(target).filter((name) => !has.includes(name));
  const readerFeatures = [...new Set([present, target].flatMap(readerFeaturesOf))];
  if (needed.length === 0 && readerFeatures.length === readerFeaturesOf(present).length) return undefined;
  const minReaderVersion = Math.max(present.minReaderVersion, target.minReaderVersion);
  const minWriterVersion = Math.max(present.minWriterVersion, target.minWriterVersion);
  return {
    minReaderVersion,
    minWriterVersion,
    readerFeatures: minReaderVersion === LISTING_READER_VERSION ? readerFeatures : undefined,
    writerFeatures: minWriterVersion === LISTING_WRITER_VERSION ? [...has, ...needed] : undefined,
  };
}

/** Undefined if the table's metadata stays as it is. */
export function restoredMetadata(present: Definition, target: Definition): Metadata | undefined {
  assertMappingMayChange(present, target);
  const configuration = { ...target.metadata.configuration };
  const keepPresent = (name: string): void => {
    const value = present.property(name);
    if (value === undefined) delete configuration[name];
    else configuration[name] = value;
  };
  if ((present.integer(MAX_COLUMN_ID) ?? 0) > (target.integer(MAX_COLUMN_ID) ?? 0)) keepPresent(MAX_COLUMN_ID);
  if (present.flag(HAS_DROPPED_OR_RENAMED)) keepPresent(HAS_DROPPED_OR_RENAMED);
  if (present.supports('checkpointProtection')) keepPresent(PROTECTION_BOUNDARY);
  // They date the present run of stamped commits. A commit that starts a new run sets them itself.
  if (hasInCommitTimestamps(target)) [ENABLEMENT_VERSION, ENABLEMENT_TIMESTAMP].forEach(keepPresent);

  const schemaString = withIdentityMarks(present, target);
  const metadata = completeMetadata({ ...target.metadata, id: present.metadata.id, schemaString, configuration });
  return isDeepStrictEqual(meaningOf(metadata), meaningOf(present.metadata)) ? undefined : metadata;
}

function meaningOf(metadata: Metadata): object {
  const { name, description, schemaString, partitionColumns, configuration } = completeMetadata(metadata);
  return [name ?? null, description ?? null, parseJson(schemaString!), partitionColumns, configuration];
}

function assertMappingMayChange({ mapping: from }: Definition, { mapping: to }: Definition): void {
  if (from === to || to === 'none' || (from === 'none' && to === 'name')) return;
  throw new DeltactlError(
    'unsupported-feature',
    `The restore would change the column mapping from ${from} to ${to}, which Delta does not allow.`,
    'Restore a version from after the mapping last changed.',
  );
}

/** An identity value that has been handed out must not be handed out again. */
function withIdentityMarks(present: Definition, target: Definition): string {
  const text = target.metadata.schemaString!;
  // Not the parsed schema, which leaves out what deltactl has no use for.
  const schema = parseJson(text) as StructType;
  let hasChanged = false;
  for (const { field, physicalPath } of target.columns.filter(({ path }) => path.length === 1)) {
    const step = field.metadata['delta.identity.step'] as Long | undefined;
    const twin = present.columns.find((column) => isDeepStrictEqual(column.physicalPath, physicalPath));
    const [own, later] = [field, twin?.field].map((column) => column?.metadata[IDENTITY_MARK] as Long | undefined);
    if (step === undefined || later === undefined || (own !== undefined && (step > 0 ? own >= later : own <= later)))
      continue;
    schema.fields.find(({ name }) => name === field.name)!.metadata[IDENTITY_MARK] = later;
    hasChanged = true;
  }
  return hasChanged ? stringifyJson(schema) : text;
}

/** The other domains belong to writers whose state does not go back. */
export function restoredDomains(present: Snapshot, target: Snapshot): DomainMetadata[] {
  const [now, then] = [present, target].map(({ domains }) => domains.get(CLUSTERING_DOMAIN)?.configuration);
  const configuration = then ?? (now && JSON.stringify({ clusteringColumns: [] }));
  return configuration && configuration !== now ? [{ domain: CLUSTERING_DOMAIN, configuration, removed: false }] : [];
}
