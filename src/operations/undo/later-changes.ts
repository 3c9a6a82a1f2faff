// Whether the commits after one still allow it to be reverted.
import { DeltactlError } from '../../errors.js';
import { type Actions, canonicalPath, fileKey } from '../../table/actions.js';
import { readActions } from '../../table/log-file.js';
import { logPath } from '../../table/log-listing.js';
import { parametersOf } from '../../table/metrics.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';
import type { FileChanges } from './file-changes.js';

export const REVERT = 'REVERT';

export function refusal(commit: number, reason: string, hint?: string): DeltactlError {
  return new DeltactlError(
    'unsafe',
    `Version ${commit} cannot be reverted: ${reason}.`,
    hint ?? `"deltactl restore --to ${commit - 1}" undoes it together with all later commits; try it with --dry-run.`,
  );
}

/**
 * Refuses if a later commit has changed any of the files: their rows could then be anywhere, and would be doubled or
 * missed. Returns the version of a later revert of this very commit, which leaves nothing to do.
 */
export async function findLaterChange(
  table: Table,
  present: Snapshot,
  commit: number,
  { restored, removed }: FileChanges,
  context: Context,
): Promise<number | null> {
  const paths = new Set([...restored, ...removed].map(({ path }) => canonicalPath(path)));
  const stillLive = new Set(removed.map(fileKey));
  const isOurs = ({ path }: { path: string }): boolean => paths.has(canonicalPath(path));
  const reverts = ({ commitInfo: info }: Actions, version: number): boolean =>
    info?.operation === REVERT && Number(parametersOf(info).version) === version;
  let revertedBy: number | null = null;
  for (let version = commit + 1; version <= present.version && paths.size > 0; version++) {
    await takeTurn(context);
    const later = await readActions(table.storage, logPath(version));
    const operation = typeof later.commitInfo?.operation === 'string' ? ` (${later.commitInfo.operation})` : '';
    const target = restoreTarget(later);
    // Before the commit, the rows that it removed may have been in other files, which are now live again.
    if (revertedBy === null && target < commit && restored.length > 0 && later.add.length > 0)
      throw refusal(commit, `version ${version}${operation} may already have brought its rows back`);
    if (revertedBy !== null) {
      if (reverts(later, revertedBy)) revertedBy = null;
      else if (target >= commit && target < revertedBy)
        throw refusal(commit, `version ${version}${operation} undid the revert of it`);
      else if (later.add.some((file) => stillLive.has(fileKey(file))))
        throw refusal(commit, `version ${version}${operation} brought its files back after it was reverted`);
    } else if (reverts(later, commit)) revertedBy = version;
    else {
      // A live file that is added again only has new statistics.
      const touched =
        later.remove.find(isOurs) ?? later.add.find((file) => isOurs(file) && !stillLive.has(fileKey(file)));
      if (touched) throw refusal(commit, `version ${version}${operation} has since changed ${touched.path}`);
    }
  }
  return revertedBy;
}

/** The version that a commit restored: -1 if it names only a time, and Infinity if it is no restore. */
function restoreTarget({ commitInfo: info }: Actions): number {
  if (info?.operation !== 'RESTORE') return Infinity;
  const version = Number(parametersOf(info).version ?? NaN);
  return Number.isInteger(version) ? version : -1;
}
