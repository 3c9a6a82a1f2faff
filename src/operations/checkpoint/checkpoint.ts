import { DeltactlError, hasCode } from '../../errors.js';
import { deleteAll, DELETIONS_AT_ONCE } from '../../storage/bulk.js';
import { checkpointSettings, pointAt } from '../../table/checkpoint-writer/checkpoint.js';
import { writeChecksum } from '../../table/checksum.js';
import { assertMayChange } from '../../table/commit.js';
import { readOptionalObject } from '../../table/log-file.js';
import { LAST_CHECKPOINT, logPath } from '../../table/log-listing.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { findTornEarlierCommits } from '../../table/torn-commit.js';
import { takeTurn } from '../../turns.js';
import type { ChangeOptions, ChangeResult, Context } from '../context.js';
import type { RetentionOptions } from '../retention.js';
import { logCutoff, planLogCleanup } from './log-cleanup.js';
import { setAsideCorrupt, writeWithProgress } from './rebuild.js';
import { hasDanglingHint, soundCheckpointAt } from './soundness.js';
import { spentTombstones } from './spent-tombstones.js';

export interface CheckpointOptions extends ChangeOptions, RetentionOptions {
  cleanLog?: boolean;
}

export interface CheckpointResult extends ChangeResult {
  checkpointVersion: number;
  alreadyExisted: boolean;
  numLogFilesDeleted: number;
  /** Null without a clean-up. */
  logCutoff: string | null;
  /** Set if the clean-up leaves earlier versions unreadable. */
  oldestVersionKept: number | null;
}

/** Checkpoints the latest version, and then deletes expired log files if asked to. It commits nothing. */
export async function checkpoint(
  table: Table,
  options: CheckpointOptions,
  context: Context,
): Promise<CheckpointResult> {
  const { dryRun = false, cleanLog, retain } = options;
  if (retain !== undefined && !cleanLog)
    throw new DeltactlError('bad-argument', '--retain applies only to log clean-up.', 'Add --clean-log.');
  const { storage } = table;
  const version = table.listing.latest;
  const existing = await soundCheckpointAt(table, version);
  const { definition, cutoff, replacement } = await table.withSnapshot(version, async (snapshot) => {
    // A checkpoint takes no version, so it cannot collide with any writer.
    await assertMayChange(snapshot, { ...options, unsafeAssumeSafeWriters: true });
    checkpointSettings(snapshot.definition);
    for (const { message } of await findTornEarlierCommits(snapshot))
      table.warnings.add(`${message} The checkpoint accepts the table as it is, without what that commit lost.`);
    const cutoff = cleanLog ? logCutoff(table, snapshot.definition, options) : null;
    const isErasing = cutoff !== null && options.unsafeShortRetention && !dryRun;
    const spent = isErasing ? await spentTombstones(snapshot, cutoff) : undefined;
    const written =
      !dryRun && (!existing || spent?.size) ? await writeWithProgress(table, snapshot, context, spent) : null;
    if (!dryRun) await completeChecksum(table, snapshot);
    return { definition: snapshot.definition, cutoff, replacement: existing && written };
  });
  for (const { checkpoint: corrupt, message } of table.corruptCheckpoints.values()) {
    if (corrupt.version === version) table.warnings.add(`${message} A sound one takes its place.`);
  }
  if (!dryRun) {
    await setAsideCorrupt(table, version);
    await table.refresh();
    const isBehind = (await readOptionalObject(storage, LAST_CHECKPOINT))?.version !== version;
    if (existing && !replacement && (isBehind || (await hasDanglingHint(table)))) await pointAt(storage, existing);
  }

  const pending = dryRun && !existing ? version : null;
  const cleanup = cutoff === null ? null : await planLogCleanup(table, definition, cutoff, pending, replacement);
  if (cleanup && !dryRun) await deleteInOrder(table, cleanup.paths, context);
  return {
    dryRun,
    readVersion: version,
    version: null,
    checkpointVersion: version,
    alreadyExisted: existing !== null,
    numLogFilesDeleted: cleanup?.paths.length ?? 0,
    logCutoff: cutoff === null ? null : new Date(cutoff).toISOString(),
    oldestVersionKept: cleanup?.oldestVersionKept ?? null,
  };
}

async function completeChecksum(table: Table, snapshot: Snapshot): Promise<void> {
  const { version, commits } = snapshot;
  if ((await table.storage.stat(logPath(version, 'crc'))) || !table.listing.commits.includes(version)) return;
  try {
    await writeChecksum(snapshot, (commits.at(-1) ?? (await table.outline(version))).commitInfo);
  } catch (error) {
    // The checkpoint is written by now, and readers can do without a checksum.
    if (!hasCode(error, 'corrupt-log')) throw error;
    table.warnings.add(`No checksum file was written. ${error.message}`);
  }
}

async function deleteInOrder({ storage }: Table, paths: string[], context: Context): Promise<void> {
  if (paths.length > 0) context.progress.start('Deleting log files', paths.length, 'files');
  const step = storage.remote ? DELETIONS_AT_ONCE : 1;
  for (let first = 0; first < paths.length; first += step) {
    await takeTurn(context);
    await deleteAll(storage, paths.slice(first, first + step), () => context.progress.advance(1));
  }
}
