import { DeltactlError } from '../../errors.js';
import { plural } from '../../figures.js';
import { realPaths } from '../../storage/bulk.js';
import type { FileCrew } from '../../storage/file-crew.js';
import type { FileInfo } from '../../storage/storage.js';
import { assertBaseIsComplete } from '../../table/checkpoint-check.js';
import { assertMayChange } from '../../table/commit.js';
import { FILE_RETENTION, fileRetention } from '../../table/properties.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { assertNoTornEarlierCommit } from '../../table/torn-commit.js';
import { DAY } from '../../table/units.js';
import { takeTurn } from '../../turns.js';
import type { ChangeOptions, Context } from '../context.js';
import { assertSafeRetention, type RetentionOptions, trustedNow } from '../retention.js';
import { KEPT, Ledger, LIVE, nameOf } from './ledger.js';
import { LogMemory } from './log-memory.js';
import { withoutPinned } from './other-readers.js';
import { type Listing, walkTable } from './walk.js';

/** A file that the log has never named may belong to a write that is still running. */
const LONGEST_WRITE = DAY;
const MEASURED_AT_ONCE = 2000;

type ListedFile = FileInfo & { path: string };

export interface VacuumOptions extends ChangeOptions, RetentionOptions {
  lite?: boolean;
  keepVersion?: number[];
}

export interface VacuumPlan {
  snapshot: Snapshot;
  retention: number;
  cutoff: number;
  files: { path: string; size: number }[];
  emptyFolders: string[];
  folderCount: number;
  /** Every version from this one on will still be whole. */
  wholeFrom: number;
  /** Those of `--keep-version` that are whole. */
  keptVersions: number[];
}

export async function planVacuum(
  table: Table,
  snapshot: Snapshot,
  options: VacuumOptions,
  context: Context,
  crew: FileCrew,
): Promise<VacuumPlan> {
  const { storage, warnings } = table;
  const { definition } = snapshot;
  await assertBaseIsComplete(snapshot);
  await assertMayChange(snapshot, options);
  await assertLogIsSound(table, snapshot);
  const own = fileRetention(definition);
  assertSafeRetention(options, own, FILE_RETENTION, 'A running query or a restore could lose files that it needs.');
  const [now, retention] = [trustedNow(storage), options.retain ?? own];
  const cutoff = Math.max(0, now - retention);

  const ledger = new Ledger(storage);
  const memory = new LogMemory(table, snapshot, ledger, context);
  await ledger.noteFiles(snapshot, LIVE);
  const kept = new Map<number, Ledger>();
  for (const version of options.keepVersion ?? []) {
    kept.set(version, new Ledger(storage));
    await table.withLeanSnapshot(version, (old) => kept.get(version)!.noteFiles(old, KEPT));
    ledger.include(kept.get(version)!);
  }
  await memory.noteRecent();
  if (options.lite) await memory.noteEarlier(new Set());
  crew.prepareFor(ledger.neededUntil.size - (await snapshot.files()).count);
  const named = options.lite ? foldersOf(ledger.neededUntil.keys()) : null;
  const listing = await walkTable(storage, definition, context, (folder) => named?.has(folder) ?? true);

  const orphanCutoff = Math.min(cutoff, now - LONGEST_WRITE);
  const orphans = options.lite ? new Set<string>() : await findOrphans(table, listing, ledger, memory, cutoff, now);
  const isShielded = await findAliases(table, ledger, listing, cutoff);
  const candidates = [...listing.files].filter(
    (path) => (ledger.neededUntil.get(path)! < cutoff || orphans.has(path)) && !isShielded(path),
  );
  const measured = await measure(crew, listing, candidates.sort(), context);
  const expired = measured.filter(({ path, modifiedAt }) => modifiedAt < orphanCutoff || !orphans.has(path));
  const files = await withoutPinned(table, snapshot, expired);
  const emptyFolders: string[] = [];
  for (const folder of options.lite || storage.remote ? [] : listing.emptyFolders) {
    if (((await storage.stat(folder))?.modifiedAt ?? now) < orphanCutoff) emptyFolders.push(folder);
  }

  const doomed = new Set(files.map(({ path }) => path));
  const isGone = async (path: string): Promise<boolean> =>
    doomed.has(path) || (!listing.files.has(path) && !(await storage.stat(path)));
  const keptVersions: number[] = [];
  for (const [version, { neededUntil }] of kept) {
    let isWhole = true;
    for (const path of neededUntil.keys()) isWhole &&= !(await isGone(path));
    if (isWhole) keptVersions.push(version);
    else warnings.add(`Version ${version} had already lost files. Those that it still has are kept.`);
  }
  if (options.lite && table.listing.commits[0] !== 0)
    warnings.add('The log no longer starts at version 0, so --lite may miss old files. A full vacuum finds them.');
  const wholeFrom = await memory.oldestWholeVersion(isGone);
  return {
    snapshot,
    retention,
    cutoff,
    files,
    emptyFolders,
    folderCount: listing.folderCount,
    wholeFrom,
    keptVersions,
  };
}

/** Whatever a damaged log has lost would look like rubbish. */
async function assertLogIsSound(table: Table, snapshot: Snapshot): Promise<void> {
  const [corrupt] = table.corruptCheckpoints.values();
  if (corrupt) {
    const hint = 'Nothing was deleted. Run "deltactl repair --checkpoint" first.';
    throw new DeltactlError('corrupt-log', corrupt.message, hint);
  }
  await assertNoTornEarlierCommit(snapshot);
}

/** Leaves out those that have gone since they were listed. */
async function measure(crew: FileCrew, { infos }: Listing, paths: string[], context: Context): Promise<ListedFile[]> {
  const files: ListedFile[] = [];
  if (paths.length > 0) context.progress.start('Measuring', paths.length, 'files');
  crew.prepareFor(paths.length);
  for (let first = 0; first < paths.length; first += MEASURED_AT_ONCE) {
    await takeTurn(context);
    const batch = paths.slice(first, first + MEASURED_AT_ONCE);
    const found = infos.size > 0 ? batch.map((path) => infos.get(path)) : await crew.statAll(batch);
    found.forEach(
      (info, index) => info && files.push({ path: batch[index], size: info.size, modifiedAt: info.modifiedAt }),
    );
    context.progress.advance(batch.length);
  }
  return files;
}

function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    // A folder that is there already came with its parents.
    for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1))
      if (folders.size === folders.add(path.slice(0, end)).size) break;
  }
  return folders;
}

/** The listed files that the table cannot have needed since the cutoff, although the log does not name them. */
async function findOrphans(
  { warnings }: Table,
  listing: Listing,
  ledger: Ledger,
  memory: LogMemory,
  cutoff: number,
  now: number,
): Promise<Set<string>> {
  const unnamed = (paths: Iterable<string>): Set<string> =>
    new Set([...paths].filter((path) => !ledger.neededUntil.has(path)));
  let orphans = unnamed(listing.files);
  if (orphans.size === 0) return orphans;
  const stillAdded = await memory.noteEarlier(orphans);
  for (const path of stillAdded) ledger.neededUntil.set(path, KEPT);
  if (stillAdded.size > 0) {
    const [first] = stillAdded;
    warnings.add(
      `Kept ${plural(stillAdded.size, 'file')}, such as ${first}, that a commit adds and none removes, but the checkpoint lacks.`,
    );
  }
  const horizon = await memory.horizon(now);
  orphans = unnamed(orphans);
  if (horizon <= cutoff || orphans.size === 0) return orphans;
  warnings.add(
    `Kept ${plural(orphans.size, 'file')} whose age cannot be established: the log does not reach back to the cutoff.`,
  );
  return new Set();
}

/**
 * Looks for each needed file that the listing does not show under the log's spelling, and refuses if a live one is
 * missing. Returns a test for the listed files that could be one of them under another name.
 */
async function findAliases(
  { storage }: Table,
  ledger: Ledger,
  listing: Listing,
  cutoff: number,
): Promise<(path: string) => boolean> {
  const paths = new Set<string>();
  const names = new Set<string>();
  const unlisted: [string, number][] = [];
  ledger.neededUntil.forEach((time, path) => {
    if (time >= cutoff && !listing.files.has(path)) unlisted.push([path, time]);
  });
  const reals = await realPaths(
    storage,
    unlisted.map(([path]) => path),
  );
  for (const [index, [path, time]] of unlisted.entries()) {
    const real = reals[index];
    if (real === null && time === LIVE) {
      const hint = 'Nothing was deleted. Check that the whole table is mounted, then run "deltactl verify".';
      throw new DeltactlError('missing-file', `The live file ${path} is missing.`, hint);
    }
    // A file that seems to be elsewhere may be this folder under another mount.
    if (real !== null && listing.files.has(real)) paths.add(real);
    else if (real !== null) names.add(nameOf(real));
  }
  for (const [uri, time] of ledger.remote)
    if (time >= cutoff) names.add(nameOf(storage.pathOf(uri.slice(uri.lastIndexOf('/') + 1))));
  return (path) => paths.has(path) || (names.size > 0 && names.has(nameOf(path)));
}
