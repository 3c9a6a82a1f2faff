import { posix } from 'node:path';
import { FileCrew } from '../../storage/file-crew.js';
import { totalSize } from '../../table/actions.js';
import type { Table } from '../../table/table.js';
import type { ChangeResult, Context } from '../context.js';
import { releaseIcebergFiles } from './other-readers.js';
import { planVacuum, type VacuumOptions, type VacuumPlan } from './plan.js';
import { Sweep } from './sweep.js';

export interface VacuumResult extends ChangeResult {
  cutoff: string;
  retentionMillis: number;
  numFiles: number;
  sizeInBytes: number;
  files: string[];
  numEmptyFolders: number;
  oldestRestorableVersion: number;
  /** Every version from this one on can be restored. It is the oldest, unless `--keep-version` saves an earlier one. */
  allRestorableFrom: number;
}

/** Deletes the files that no version within the retention needs. */
export function vacuum(table: Table, options: VacuumOptions, context: Context): Promise<VacuumResult> {
  return FileCrew.employ(table.storage, (crew) => vacuumWith(crew, table, options, context));
}

async function vacuumWith(
  crew: FileCrew,
  table: Table,
  options: VacuumOptions,
  context: Context,
): Promise<VacuumResult> {
  const plan = await table.withLeanSnapshot(table.listing.latest, (snapshot) =>
    planVacuum(table, snapshot, options, context, crew),
  );
  const { dryRun = false } = options;
  if (!dryRun) await releaseIcebergFiles(table, plan, context);
  const sweep = dryRun || plan.files.length === 0 ? null : new Sweep(table, plan, options, context, crew);
  const version = (await sweep?.run()) ?? null;
  let numEmptyFolders = 0;
  for (const folder of plan.emptyFolders) if (dryRun || (await table.storage.deleteFolder(folder))) numEmptyFolders++;
  const files = sweep?.deleted ?? plan.files;
  if (sweep && options.unsafeShortRetention && !table.storage.remote) await deleteEmptiedFolders(table, files);
  return {
    dryRun,
    readVersion: plan.snapshot.version,
    version,
    cutoff: new Date(plan.cutoff).toISOString(),
    retentionMillis: plan.retention,
    numFiles: files.length,
    sizeInBytes: totalSize(files),
    files: files.map(({ path }) => path),
    numEmptyFolders,
    oldestRestorableVersion: Math.min(plan.wholeFrom, ...plan.keptVersions),
    allRestorableFrom: plan.wholeFrom,
  };
}

/** Usually a later vacuum does this, when no writer can be about to use them. But their names hold partition values. */
async function deleteEmptiedFolders({ storage }: Table, deleted: VacuumPlan['files']): Promise<void> {
  const folders = new Set<string>();
  for (const { path } of deleted)
    for (let folder = posix.dirname(path); folder.includes('='); folder = posix.dirname(folder)) folders.add(folder);
  for (const folder of [...folders].sort().reverse()) await storage.deleteFolder(folder);
}
