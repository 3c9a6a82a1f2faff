// What the table is once a write has landed: new, the same, or with another schema.
import { isDeepStrictEqual } from 'node:util';
import { icebergCompatVersion } from '../../data/iceberg-rules.js';
import { DeltactlError } from '../../errors.js';
import { clusteringColumns } from '../../table/clustering.js';
import type { Transaction } from '../../table/commit.js';
import { Definition } from '../../table/definition.js';
import { changedProperties } from '../../table/properties.js';
import { withSchema } from '../../table/schema-change.js';
import { mergeSchemas } from '../../table/schema-merge.js';
import {
  type Column,
  COLUMN_ID,
  columnNames,
  formatPath,
  formatType,
  NESTED_IDS,
  PHYSICAL_NAME,
  samePath,
  type StructType,
} from '../../table/schema.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { clusteringDomain, resolveClusteringColumns } from '../alter/cluster-by.js';
import { agreedUpgrade } from '../alter/consent.js';
import { Draft } from '../alter/draft.js';
import { partitionNames, planNewTable } from '../alter/new-table.js';
import { changeProperties } from '../alter/properties.js';
import { assertAllowed } from '../alter/rules.js';
import { evolved } from '../new-rows/evolution.js';
import type { Target } from '../new-rows/new-files.js';
import type { WriteOptions } from './options.js';

export interface Destination extends Target {
  /** Version -1 for a new table. */
  snapshot: Snapshot;
  /** What changes the definition; nothing if it stays, or if the snapshot is of a new table. */
  actions: Transaction['actions'];
}

export function newDestination({ storage, warnings }: Table, offered: StructType, options: WriteOptions): Destination {
  const { partitionBy, clusterBy, property: properties } = options;
  const schema = wholeSchema(offered, options.schema, warnings);
  const snapshot = planNewTable(storage, { schema, partitionBy, clusterBy, properties }, warnings);
  return { storage, snapshot, definition: snapshot.definition, clustering: clusteringColumns(snapshot), actions: {} };
}

export function existingDestination(
  { storage, warnings }: Table,
  snapshot: Snapshot,
  offered: StructType,
  options: WriteOptions,
): Destination {
  const before = snapshot.definition;
  const present = clusteringColumns(snapshot);
  const after = options.overwriteSchema
    ? withNewSchema(before, wholeSchema(offered, options.schema, warnings), options.partitionBy)
    : evolved(before, offered, options.mergeSchema ?? false);
  const isSame =
    after.protocol === before.protocol &&
    after.metadata.schemaString === before.metadata.schemaString &&
    isDeepStrictEqual(columnNames(after.partitionColumns), columnNames(before.partitionColumns));
  if (isSame) return { storage, snapshot, definition: before, clustering: present, actions: {} };
  assertAllowed(before, after);
  agreedUpgrade(before, after, options, warnings);
  const clustering = stillClustered(after, present);
  const [had, has] = [present, clustering].map(clusteringDomain);
  const actions = {
    protocol: after.protocol === before.protocol ? undefined : after.protocol,
    metaData: after.metadata,
    domainMetadata: had.configuration === has.configuration ? [] : [has],
  };
  return { storage, snapshot, definition: after, clustering, actions };
}

/** The flags that shape a new table may stay in a script that runs again, so long as they describe the table. */
export function assertSameShape(snapshot: Snapshot, options: WriteOptions): void {
  const { definition } = snapshot;
  const assertSame = (flag: string, given: string[][] | undefined, columns: Column[], hint: string): void => {
    if (!given || (given.length === columns.length && given.every((path, at) => samePath(path, columns[at].path))))
      return;
    const message = `${flag} differs from the table's columns for that: ${columnNames(columns).join(', ') || 'none'}.`;
    throw new DeltactlError('bad-argument', message, `Leave the flag out, or ${hint}.`);
  };
  if (!options.overwriteSchema)
    assertSame(
      '--partition-by',
      options.partitionBy,
      definition.partitionColumns,
      'replace the table with --mode overwrite --overwrite-schema',
    );
  assertSame('--cluster-by', options.clusterBy, clusteringColumns(snapshot), 'first run "deltactl alter --cluster-by"');
  const draft = new Draft(definition, new Set());
  const { set } = changeProperties(draft, options.property ?? [], []);
  const asked = new Definition(definition.protocol, draft.metadata());
  const changed =
    Object.keys(changedProperties(definition, asked)).at(0) ??
    (draft.protocol() === definition.protocol ? undefined : set[0][0]);
  if (changed === undefined) return;
  const message = `--property sets up a new table, but this one exists, and has another value for ${changed}.`;
  throw new DeltactlError('bad-argument', message, 'Leave the flag out, or first run "deltactl alter --set".');
}

/** In the order of `--schema` where that names every column. */
function wholeSchema(offered: StructType, declared: StructType | undefined, warnings: Set<string>): StructType {
  const lacking = (schema: StructType, other: StructType): string[] =>
    other.fields
      .map(({ name }) => name)
      .filter((name) => !schema.fields.some((field) => samePath([field.name], [name])));
  if (!declared && offered.fields.length === 0)
    throw new DeltactlError(
      'bad-argument',
      'The source is empty, so nothing names the columns.',
      'Give them with --schema.',
    );
  if (!declared) return offered;
  for (const name of offered.fields.length > 0 ? lacking(offered, declared) : [])
    warnings.add(`--schema names ${formatPath([name])}, which the source does not have.`);
  const [first, second] = lacking(declared, offered).length === 0 ? [declared, offered] : [offered, declared];
  return mergeSchemas(first, second, (kept) => kept);
}

/** A column that keeps its name and type keeps its id. The partitioning stays for as long as its columns do. */
function withNewSchema(before: Definition, schema: StructType, partitionBy: string[][] | undefined): Definition {
  const fields = schema.fields.map((field) => {
    const old = before.findColumn([field.name])?.field;
    if (before.mapping === 'none' || !old || formatType(old.type) !== formatType(field.type)) return field;
    const ids = Object.entries(old.metadata).filter(([key]) => [COLUMN_ID, PHYSICAL_NAME, NESTED_IDS].includes(key));
    return { ...field, type: old.type, metadata: { ...field.metadata, ...Object.fromEntries(ids) } };
  });
  const unpartitioned = new Definition(before.protocol, { ...before.metadata, partitionColumns: [] });
  const whole = withSchema(unpartitioned, { type: 'struct', fields });
  const kept = before.partitionColumns.map(({ path }) => path).filter((path) => whole.findColumn(path));
  const after = new Definition(whole.protocol, {
    ...whole.metadata,
    partitionColumns: partitionNames(whole, partitionBy ?? kept),
  });
  const [had, has] = [before, after].map(({ partitionColumns }) =>
    partitionColumns.map(({ physicalPath }) => physicalPath),
  );
  if (icebergCompatVersion(before) === null || isDeepStrictEqual(had, has)) return after;
  throw new DeltactlError(
    'unsafe',
    'The partitioning of a table that Iceberg reads cannot change.',
    'Write a new table.',
  );
}

function stillClustered(after: Definition, present: Column[]): Column[] {
  const lost = present.find(({ path }) => !after.findColumn(path));
  if (!lost)
    return resolveClusteringColumns(
      after,
      present.map(({ path }) => path),
    );
  const message = `The table is clustered by ${formatPath(lost.path)}, which the new schema lacks.`;
  throw new DeltactlError(
    'schema-mismatch',
    message,
    'First run "deltactl alter --cluster-by" with other columns, or none.',
  );
}
