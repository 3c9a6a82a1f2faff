import { DeltactlError } from '../../errors.js';
import { assertMayChange, Committer, type Transaction } from '../../table/commit.js';
import { conflict } from '../../table/conflicts.js';
import { readActions } from '../../table/log-file.js';
import { logPath } from '../../table/log-listing.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { takeTurn } from '../../turns.js';
import { assertMayRemoveRows } from '../append-only.js';
import type { ChangeOptions, ChangeResult, Context } from '../context.js';
import { replanOnConflict } from '../replan.js';
import { VACUUM_START } from '../vacuum/operation-names.js';
import { changesBetween, fileActions, type FileFigures, figuresOf } from './file-changes.js';
import { findLaterChange, refusal, REVERT } from './later-changes.js';
import { absentFiles, describeAbsent } from './presence.js';
import { assertNoVacuumWants } from './running-vacuums.js';
import { findMisfit, shapeOf } from './schema-fit.js';

const MAX_PLANS = 3;

export interface RevertOptions extends ChangeOptions {
  commit: number;
}

export interface RevertResult extends ChangeResult, FileFigures {
  revertedVersion: number;
  /** The version that has already reverted it, if one has. */
  revertedBy: number | null;
}

interface RevertPlan {
  present: Snapshot;
  result: RevertResult;
  transaction: Transaction | null;
}

/** Undoes one commit's file changes, and keeps the commits after it. */
export function revert(table: Table, options: RevertOptions, context: Context): Promise<RevertResult> {
  return replanOnConflict(table, MAX_PLANS, async () => {
    const { present, result, transaction } = await table.withSnapshot(table.listing.latest, (snapshot) =>
      planRevert(table, snapshot, options, context),
    );
    if (!transaction || options.dryRun) return result;
    const committer = new Committer(table, present, options, ({ commitInfo }, version) => {
      if (commitInfo?.operation === VACUUM_START && result.numRestoredFiles > 0)
        throw conflict(`version ${version} began a vacuum`);
    });
    await takeTurn(context);
    return { ...result, version: (await committer.commit(transaction)).version };
  });
}

async function planRevert(
  table: Table,
  present: Snapshot,
  options: RevertOptions,
  context: Context,
): Promise<RevertPlan> {
  const { storage, warnings } = table;
  const { commit } = options;
  await assertMayChange(present, options);
  if (commit === 0) throw refusal(commit, 'it created the table', 'To empty the table, delete its rows.');
  const { before, changes } = await table.withSnapshot(commit, (after) =>
    table.withSnapshot(commit - 1, async (previous) => {
      if (shapeOf(previous.definition) !== shapeOf(after.definition)) throw refusal(commit, 'it changed the schema');
      return { before: previous.definition, changes: await changesBetween(after, previous) };
    }),
  );
  const own = await readActions(storage, logPath(commit));
  const revertedBy = await findLaterChange(table, present, commit, changes, context);
  const figures = figuresOf(revertedBy === null ? changes : { restored: [], removed: [] });
  const { dryRun = false } = options;
  const result = {
    dryRun,
    readVersion: present.version,
    version: null,
    revertedVersion: commit,
    revertedBy,
    ...figures,
  };
  if (own.metaData) warnings.add(`What version ${commit} changed in the table's properties stays.`);
  if (figures.numRestoredFiles + figures.numRemovedFiles === 0) return { present, result, transaction: null };

  const dataChange = [...own.add, ...own.remove].some((file) => file.dataChange !== false);
  if (dataChange && changes.removed.length > 0) assertMayRemoveRows(present.definition);
  const misfit = changes.restored.length > 0 && findMisfit(before, present.definition, changes);
  if (misfit) throw refusal(commit, `the files that it removed may no longer fit the table, since ${misfit}`);
  const absent = await absentFiles(storage, [changes.restored]);
  if (absent.size > 0) {
    const message = `Version ${commit} cannot be reverted: ${describeAbsent(absent)}.`;
    throw new DeltactlError('missing-file', message, 'A vacuum may have run since. Put the files back from a backup.');
  }
  await assertNoVacuumWants(table, present, commit, changes.restored, 'wait until a day after it began');
  for (const { appId } of own.txn)
    warnings.add(`The stream ${appId} will not send the rows of version ${commit} again.`);
  const transaction: Transaction = {
    operation: REVERT,
    parameters: { version: commit },
    metrics: { ...figures },
    actions: await fileActions(storage, present.definition, changes, dataChange),
    dependence: 'own-files',
  };
  return { present, result, transaction };
}
