import type { ResourceOptions } from '../../rewrite/resources.js';
import type { Protocol } from '../../table/actions.js';
import { clusteringColumns } from '../../table/clustering.js';
import { assertMayChange, Committer, type Transaction } from '../../table/commit.js';
import { changedProperties, type PropertyChanges } from '../../table/properties.js';
import { warnOfAwkwardNames } from '../../table/schema-change.js';
import { columnNames } from '../../table/schema.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { takeTurn } from '../../turns.js';
import type { ChangeOptions, ChangeResult, Context } from '../context.js';
import { replanOnConflict } from '../replan.js';
import { filesToBackfill } from './backfill.js';
import { assertStatisticsKept, clusteringDomain, followed, resolveClusteringColumns } from './cluster-by.js';
import { requireColumnMapping } from './column-mapping.js';
import { placeOf } from './column-places.js';
import { changeColumns, type ColumnChange, type ColumnRequests } from './columns.js';
import { agreedUpgrade, type ConsentOptions, type Upgrade } from './consent.js';
import type { CheckedFiles } from './constraint-check.js';
import { addConstraints, type Constraint, dropConstraints } from './constraints.js';
import { Draft } from './draft.js';
import { historyEntry } from './history-entry.js';
import { type Assignment, changeProperties, retentionWarnings } from './properties.js';
import { assertAllowed, assertFilesMayJoin, assertSchemaAllowed } from './rules.js';
import { setUpFeatures } from './set-up.js';

/** A plan holds for one version only, so a table that is being written to may need several. */
const MAX_PLANS = 20;

export interface AlterOptions extends ChangeOptions, ConsentOptions, ColumnRequests, ResourceOptions {
  addConstraint?: Constraint[];
  dropConstraint?: string[];
  set?: Assignment[];
  unset?: string[];
  /** Empty for none. */
  clusterBy?: string[][];
}

export interface AlterResult extends ChangeResult, Upgrade {
  /** False exactly when there is nothing to do. */
  changed: boolean;
  /** As it is after the change. */
  protocol: Protocol;
  propertiesChanged: PropertyChanges;
  clusteringChanged: { from: string[]; to: string[] } | null;
  columnsChanged: Omit<ColumnChange, 'place'>[];
  /** Files that were given row ids. */
  numFilesBackfilled: number;
}

interface AlterPlan {
  snapshot: Snapshot;
  result: AlterResult;
  transaction: Transaction;
}

/** Makes all the changes in one commit, or none of them. */
export function alter(table: Table, options: AlterOptions, context: Context): Promise<AlterResult> {
  const checked: CheckedFiles = { keys: new Set() };
  return replanOnConflict(table, MAX_PLANS, async () => {
    const { snapshot, result, transaction } = await table.withSnapshot(table.listing.latest, (latest) =>
      planAlter(latest, options, table.warnings, checked, context),
    );
    if (!result.changed || options.dryRun) return result;
    await takeTurn(context);
    return { ...result, version: (await new Committer(table, snapshot, options).commit(transaction)).version };
  });
}

async function planAlter(
  snapshot: Snapshot,
  options: AlterOptions,
  warnings: Set<string>,
  checked: CheckedFiles,
  context: Context,
): Promise<AlterPlan> {
  await assertMayChange(snapshot, options);
  const before = snapshot.definition;
  const draft = new Draft(before, warnings);
  const properties = changeProperties(draft, options.set ?? [], options.unset ?? []);
  if (options.clusterBy?.length) draft.needs.features.push('clustering');
  if (options.dropColumn ?? options.renameColumn?.some(([path, to]) => placeOf(before.schema, path).field.name !== to))
    requireColumnMapping(draft);
  setUpFeatures(draft);
  const dropped = dropConstraints(draft, options.dropConstraint ?? []);
  const columns = changeColumns(draft, options, !!options.addColumn && (await snapshot.files()).count > 0);
  const added = addConstraints(draft, options.addConstraint ?? []);

  const after = draft.definition();
  assertAllowed(before, after, added);
  if (columns.length > 0) assertSchemaAllowed(before, after);
  const present = clusteringColumns(snapshot);
  const clustering = options.clusterBy ? resolveClusteringColumns(after, options.clusterBy) : followed(present, after);
  assertStatisticsKept(clustering, before, after);
  const upgrade = agreedUpgrade(before, after, options, warnings);
  for (const warning of retentionWarnings(before, after)) warnings.add(warning);
  warnOfAwkwardNames(before, after, warnings);
  const backfill = await filesToBackfill(snapshot, after, context);
  if (backfill.length > 0) assertFilesMayJoin(before, after, columns);
  if (added.length > 0) {
    const { assertRowsKeep } = await import('./constraint-check.js');
    await assertRowsKeep(added, snapshot, after, checked, options, context);
  }

  const [from, to] = [present, clustering].map(columnNames);
  const clusteringChanged =
    clusteringDomain(present).configuration === clusteringDomain(clustering).configuration ? null : { from, to };
  const propertiesChanged = changedProperties(before, after);
  const hasNewMetadata =
    Object.keys(propertiesChanged).length > 0 || draft.schemaString !== before.metadata.schemaString;
  const result: AlterResult = {
    dryRun: options.dryRun ?? false,
    readVersion: snapshot.version,
    version: null,
    changed: hasNewMetadata || upgrade.protocolUpgraded || !!clusteringChanged,
    protocol: after.protocol,
    ...upgrade,
    propertiesChanged,
    clusteringChanged,
    columnsChanged: columns.map(({ change, column, to }) => ({ change, column, to })),
    numFilesBackfilled: backfill.length,
  };
  const actions: Transaction['actions'] = {
    protocol: upgrade.protocolUpgraded ? after.protocol : undefined,
    // With new clustering columns too, so that a clustering run that was planned for the old ones does not commit.
    metaData: after.metadata,
    domainMetadata: clusteringChanged ? [clusteringDomain(clustering)] : [],
    add: backfill,
  };
  const transaction: Transaction = {
    ...historyEntry({ ...properties, columns, added, dropped, clustering: clusteringChanged }),
    metrics: {},
    actions,
    dependence: 'whole-table',
  };
  return { snapshot, result, transaction };
}
