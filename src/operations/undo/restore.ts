import { DeltactlError } from '../../errors.js';
import { sum } from '../../sum.js';
import { canonicalPath, fileKey } from '../../table/actions.js';
import { assertMayChange, Committer, type Transaction } from '../../table/commit.js';
import { Definition } from '../../table/definition.js';
import { assertWritable } from '../../table/features.js';
import { changedProperties, type PropertyChanges } from '../../table/properties.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { Timeline, type When } from '../../table/timeline.js';
import { takeTurn } from '../../turns.js';
import { assertMayRemoveRows } from '../append-only.js';
import { type Moment, momentOf, resolveVersion } from '../as-of.js';
import type { ChangeOptions, ChangeResult, Context } from '../context.js';
import { changesBetween, fileActions, type FileChanges, type FileFigures, figuresOf } from './file-changes.js';
import { absentFiles, describeAbsent, PRESENCE_MEMBERS } from './presence.js';
import { restoredDomains, restoredMetadata, restoredProtocol } from './restored-definition.js';
import { assertNoVacuumWants } from './running-vacuums.js';

export interface RestoreOptions extends ChangeOptions {
  to: When;
  unsafeIgnoreMissingFiles?: boolean;
  unsafeDiscardStreamed?: boolean;
}

export interface RestoreResult extends ChangeResult, FileFigures, Omit<Moment, 'version'> {
  restoredVersion: number;
  /** Empty exactly when there is nothing to do. */
  discardedVersions: number[];
  schemaChanged: boolean;
  propertiesChanged: PropertyChanges;
  /** Files of the target that are gone, and were left out. */
  numMissingFiles: number;
}

interface RestorePlan {
  present: Snapshot;
  result: RestoreResult;
  transaction: Transaction | null;
}

/** Commits a new version that equals an earlier one. Any other commit defeats it, since that would be discarded unseen. */
export async function restore(table: Table, options: RestoreOptions, context: Context): Promise<RestoreResult> {
  const version = await resolveVersion(table, options.to, true);
  const { present, result, transaction } = await table.withSnapshot(table.listing.latest, async (snapshot) => {
    await assertMayChange(snapshot, options);
    return table.withSnapshot(version, (target) => planRestore(table, snapshot, target, options, context));
  });
  if (!transaction || options.dryRun) return result;
  await takeTurn(context);
  return { ...result, version: (await new Committer(table, present, options).commit(transaction)).version };
}

async function planRestore(
  table: Table,
  present: Snapshot,
  target: Snapshot,
  options: RestoreOptions,
  context: Context,
): Promise<RestorePlan> {
  assertWritable(target.definition.protocol);
  const metaData = restoredMetadata(present.definition, target.definition);
  const domainMetadata = restoredDomains(present, target);
  const wanted = await changesBetween(present, target);
  const changes = await withoutAbsentFiles(table, target, wanted, options, context);
  const hasWork = !!metaData || domainMetadata.length + changes.restored.length + changes.removed.length > 0;
  const protocol = hasWork ? restoredProtocol(present.definition.protocol, target.definition.protocol) : undefined;
  const definition = new Definition(protocol ?? present.definition.protocol, metaData ?? present.definition.metadata);
  const { timestamp, timestampSource } = await momentOf(new Timeline(table, present.definition), target.version);
  const figures = figuresOf(changes);
  const result: RestoreResult = {
    dryRun: options.dryRun ?? false,
    readVersion: present.version,
    version: null,
    restoredVersion: target.version,
    timestamp,
    timestampSource,
    ...figures,
    numMissingFiles: wanted.restored.length - changes.restored.length,
    discardedVersions: Array.from(
      { length: hasWork ? present.version - target.version : 0 },
      (_, index) => target.version + 1 + index,
    ),
    schemaChanged: definition.metadata.schemaString !== present.definition.metadata.schemaString,
    propertiesChanged: changedProperties(present.definition, definition),
  };
  if (!hasWork) return { present, result, transaction: null };

  if (changes.removed.length > 0) assertMayRemoveRows(present.definition);
  if (!options.unsafeDiscardStreamed) await assertNothingStreamed(table, present, target);
  if (!options.unsafeIgnoreMissingFiles)
    await assertNoVacuumWants(table, present, target.version, changes.restored, 'add --unsafe-ignore-missing-files');
  if (protocol) table.warnings.add(`Version ${target.version} needs features that were dropped since. They come back.`);
  const files = await present.files();
  const sizeBefore = sum(await files.sizes());
  const transaction: Transaction = {
    operation: 'RESTORE',
    parameters: {
      version: target.version,
      ...('time' in options.to && { timestamp: new Date(options.to.time).toISOString() }),
    },
    metrics: {
      ...figures,
      tableSizeAfterRestore: sizeBefore + figures.restoredFilesSize - figures.removedFilesSize,
      numOfFilesAfterRestore: files.count + figures.numRestoredFiles - figures.numRemovedFiles,
    },
    actions: { protocol, metaData, domainMetadata, ...(await fileActions(table.storage, definition, changes, true)) },
    dependence: 'whole-table',
  };
  return { present, result, transaction };
}

/** Refuses a target that lacks a file, or under the unsafe flag leaves that file as it is now. */
async function withoutAbsentFiles(
  { storage, warnings }: Table,
  target: Snapshot,
  { restored, removed }: FileChanges,
  { unsafeIgnoreMissingFiles }: RestoreOptions,
  context: Context,
): Promise<FileChanges> {
  const files = await target.files();
  context.progress.start('Checking files', unsafeIgnoreMissingFiles ? restored.length : files.count, 'files');
  const batches = unsafeIgnoreMissingFiles ? [restored] : files.stream(undefined, PRESENCE_MEMBERS);
  const absent = await absentFiles(storage, batches, context);
  if (absent.size === 0) return { restored, removed };
  if (!unsafeIgnoreMissingFiles) {
    throw new DeltactlError(
      'missing-file',
      `Version ${target.version} cannot be restored: ${describeAbsent(absent)}.`,
      'A vacuum may have run since. "deltactl history --restorable" shows which versions are whole; --unsafe-ignore-missing-files restores what is left of this one.',
    );
  }
  warnings.add(`Version ${target.version} is not restored in full: ${describeAbsent(absent)}.`);
  // Where only the old deletion vector is gone, the file stays under its present one.
  const stuck = new Set(restored.filter((file) => absent.has(fileKey(file))).map(({ path }) => canonicalPath(path)));
  const isFree = ({ path }: { path: string }): boolean => !stuck.has(canonicalPath(path));
  return { restored: restored.filter(isFree), removed: removed.filter(isFree) };
}

async function assertNothingStreamed(table: Table, present: Snapshot, target: Snapshot): Promise<void> {
  const refuse = (what: string): DeltactlError =>
    new DeltactlError(
      'unsafe',
      `${what}, which will not send those rows again once they are discarded.`,
      'Undo a single commit with "deltactl revert", or add --unsafe-discard-streamed and replay the stream yourself.',
    );
  for (const version of table.listing.commits.filter((commit) => commit > target.version)) {
    const [txn] = (await table.outline(version)).txn;
    if (txn) throw refuse(`Version ${version} was written by the stream ${txn.appId}`);
  }
  // The commits themselves may be gone.
  for (const { appId, version } of present.appTransactions.values()) {
    if (target.appTransactions.get(appId)?.version !== version)
      throw refuse(`The table has been written since by the stream ${appId}`);
  }
}
