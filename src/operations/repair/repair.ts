import { DeltactlError } from '../../errors.js';
import { withMemoryGuard } from '../../rewrite/memory-guard.js';
import { MAIN_THREAD_BYTES, memoryLimitOf, type ResourceOptions } from '../../rewrite/resources.js';
import { sumOf } from '../../sum.js';
import { type AddFile, removalOf } from '../../table/actions.js';
import { assertMayChange, assertVersion, Committer } from '../../table/commit.js';
import { assertWritable } from '../../table/features.js';
import type { Snapshot } from '../../table/snapshot.js';
import { recordCount } from '../../table/statistics.js';
import type { Table } from '../../table/table.js';
import { assertMayRemoveRows } from '../append-only.js';
import { checkCheckpoints } from '../checkpoint/soundness.js';
import type { ChangeOptions, ChangeResult, Context } from '../context.js';
import { followCommit } from '../uniform/follow-commits.js';
import { FileChecker } from '../verify/file-check.js';
import { FIXES } from '../verify/findings.js';
import { correctHint, rebuildCheckpoints } from './checkpoint-repair.js';
import { cutLog, planLogCut } from './log-repair.js';

export interface RepairOptions extends ChangeOptions, ResourceOptions {
  stats?: boolean;
  checkpoint?: boolean;
  unsafeDropMissingFiles?: boolean;
  unsafeDropLastCommit?: boolean;
}

export interface RepairResult extends ChangeResult {
  numFilesRemoved: number;
  numFilesUpdated: number;
  /** Null if a dropped file has no row count. */
  numRecordsLost: number | null;
  checkpointsRebuilt: number[];
  lastCheckpointCorrected: boolean;
  /** The first version that is no longer part of the table. */
  droppedVersion: number | null;
  /** Where its commit now is. */
  setAsidePath: string | null;
}

interface FileRepairs {
  snapshot: Snapshot;
  dropped: AddFile[];
  updated: AddFile[];
}

export async function repair(table: Table, options: RepairOptions, context: Context): Promise<RepairResult> {
  const limit = memoryLimitOf(options, MAIN_THREAD_BYTES, 'repairing a table');
  return withMemoryGuard(limit, () => mend(table, options, context));
}

/** Mends the end of the log, then checkpoints, then the entries of files: each step relies on the one before. */
async function mend(table: Table, options: RepairOptions, context: Context): Promise<RepairResult> {
  const { dryRun = false, stats, checkpoint = false, unsafeDropMissingFiles, unsafeDropLastCommit } = options;
  if (!stats && !checkpoint && !unsafeDropMissingFiles && !unsafeDropLastCommit) {
    const hint =
      'Give --stats, --checkpoint, --unsafe-drop-missing-files or --unsafe-drop-last-commit. "deltactl verify" says which is needed.';
    throw new DeltactlError('bad-argument', 'Nothing was chosen to repair.', hint);
  }
  const readVersion = table.listing.latest;
  assertVersion(readVersion, options);
  // A bad checkpoint would make a whole commit look torn.
  if (checkpoint || unsafeDropLastCommit) await checkCheckpoints(table, readVersion, checkpoint, context);
  const cut = unsafeDropLastCommit ? await planLogCut(table) : null;
  const latest = cut?.version ?? readVersion;
  const { snapshot, dropped, updated } = await table.withSnapshot(latest, async (whole) => {
    if (cut) assertWritable(whole.definition.protocol);
    else await assertMayChange(whole, options);
    return planFileRepairs(table, whole, options, context);
  });

  const setAsidePath = cut && !dryRun ? await cutLog(table, cut) : null;
  const checkpointsRebuilt = checkpoint ? await rebuildCheckpoints(table, latest, dryRun, context) : [];
  const lastCheckpointCorrected = checkpoint && (await correctHint(table, dryRun));
  // The version has been checked, and a cut has since changed it.
  const commitOptions = cut ? { ...options, ifVersion: undefined } : options;
  const version = dryRun ? null : await commitRepairs(new Committer(table, snapshot, commitOptions), dropped, updated);
  if (setAsidePath && version === null) await followCommit(table, latest, snapshot.definition, snapshot.definition);
  const liveRows = (add: AddFile): number => (recordCount(add) ?? NaN) - (add.deletionVector?.cardinality ?? 0);
  const lost = sumOf(dropped, liveRows) + (cut?.rowCount ?? 0);
  return {
    dryRun,
    readVersion,
    version,
    numFilesRemoved: dropped.length,
    numFilesUpdated: updated.length,
    numRecordsLost: Number.isNaN(lost) ? null : lost,
    checkpointsRebuilt,
    lastCheckpointCorrected,
    droppedVersion: cut && cut.version + 1,
    setAsidePath,
  };
}

async function planFileRepairs(
  table: Table,
  snapshot: Snapshot,
  options: RepairOptions,
  context: Context,
): Promise<FileRepairs> {
  const { stats = false, unsafeDropMissingFiles } = options;
  const repairs: FileRepairs = { snapshot, dropped: [], updated: [] };
  if (!stats && !unsafeDropMissingFiles) return repairs;
  const checker = new FileChecker(snapshot, stats, table.warnings);
  let unmended = 0;
  for await (const report of checker.reports(context)) {
    const corrected = stats && (await checker.corrected(report));
    if (corrected) repairs.updated.push(corrected);
    else if (unsafeDropMissingFiles && report.findings.some(({ fix }) => fix === FIXES.dropFile))
      repairs.dropped.push(report.add);
    else if (report.findings.length > 0) unmended++;
  }
  if (repairs.dropped.length > 0) assertMayRemoveRows(snapshot.definition);
  if (unmended > 0) table.warnings.add(`Problems remain with ${unmended} of the files. "deltactl verify" lists them.`);
  return repairs;
}

/** Two commits, since one either changes data or does not. */
async function commitRepairs(committer: Committer, dropped: AddFile[], updated: AddFile[]): Promise<number | null> {
  let version: number | null = null;
  const common = { parameters: {}, dependence: 'own-files' } as const;
  if (dropped.length > 0) {
    const remove = dropped.map((add) => removalOf(add, Date.now(), true));
    ({ version } = await committer.commit({
      ...common,
      operation: 'FSCK',
      metrics: { numRemovedFiles: remove.length },
      actions: { remove },
    }));
  }
  if (updated.length > 0) {
    ({ version } = await committer.commit({
      ...common,
      operation: 'COMPUTE STATS',
      metrics: { numAddedFiles: updated.length },
      actions: { add: updated },
    }));
  }
  return version;
}
