import { hasCode } from '../../errors.js';
import { CorruptCheckpointError } from '../../table/checkpoint-reader.js';
import { readActions, readOptionalObject } from '../../table/log-file.js';
import { LAST_CHECKPOINT, listLog, LOG_FOLDER, logPath } from '../../table/log-listing.js';
import type { Table } from '../../table/table.js';
import { findLostCommit, findTornEarlierCommits, findTornEnd, type LogDamage } from '../../table/torn-commit.js';
import { takeTurn } from '../../turns.js';
import { canRebuild, checkCheckpoints, hasDanglingHint, isNamedBy, isSound } from '../checkpoint/soundness.js';
import type { Context } from '../context.js';
import { type Finding, FIXES } from './findings.js';

/** The newest checkpoint is gone, or a part of it is. We can do without it, but delta-rs then cannot open the table. */
export async function findLostCheckpoint({ storage }: Table): Promise<Finding | null> {
  const hint = await readOptionalObject(storage, LAST_CHECKPOINT);
  const version = hint?.version;
  if (typeof version !== 'number') return null;
  // Listed after the hint is read, since another writer may just have made both.
  const { checkpoints, latest } = await listLog(storage);
  if (version > latest || checkpoints.some((found) => found.version > version || isNamedBy(hint, found))) return null;
  const message = `${LAST_CHECKPOINT} names a checkpoint of version ${version} that is missing, in whole or in part.`;
  return { code: 'corrupt-checkpoint', path: LAST_CHECKPOINT, message, fix: FIXES.checkpoint };
}

/** The last commit, if it is torn in mid-line or at a line's end and no sound checkpoint stands in for it. */
export async function findTornLastCommit(table: Table): Promise<LogDamage | null> {
  const { latest, commits, checkpoints } = table.listing;
  if (commits.at(-1) !== latest || checkpoints.some((found) => found.version === latest && isSound(table, found)))
    return null;
  const message = await unreadable(table, latest);
  const path = logPath(latest);
  if (message) return { code: 'torn-commit', path, message };
  const damage = await table.withSnapshot(latest, findTornEnd);
  return damage?.path === path ? damage : null;
}

async function unreadable({ storage }: Table, version: number): Promise<string | null> {
  try {
    await readActions(storage, logPath(version));
    return null;
  } catch (error) {
    if (hasCode(error, 'corrupt-log')) return error.message;
    throw error;
  }
}

/** `readable` is the version whose files can be checked: the one before a torn last commit, or none. */
export async function checkLog(
  table: Table,
  version: number,
  deep: boolean,
  context: Context,
): Promise<{ findings: Finding[]; readable: number | null }> {
  const { storage, listing } = table;
  const findings: Finding[] = [];
  await checkCheckpoints(table, version, deep, context);
  for (const { checkpoint, message } of table.corruptCheckpoints.values()) {
    const isNeeded = !canRebuild(table, version);
    const fix = canRebuild(table, checkpoint.version) ? FIXES.checkpoint : isNeeded ? FIXES.backup : FIXES.cleanLog;
    findings.push({ code: 'corrupt-checkpoint', path: checkpoint.paths[0], message, fix });
  }
  const lost = version === listing.latest && (await findLostCommit({ storage, version }));
  if (lost) findings.push({ ...lost, fix: FIXES.dropCommit });
  else if (await hasDanglingHint(table))
    table.warnings.add(
      `${LAST_CHECKPOINT} does not name a checkpoint that exists. "deltactl repair --checkpoint" corrects it.`,
    );

  let readable: number | null = version;
  try {
    const torn = version === listing.latest ? await findTornLastCommit(table) : null;
    if (torn) findings.push({ ...torn, fix: version > 0 ? FIXES.dropCommit : FIXES.backup });
    if (torn) readable = version > 0 && canRebuild(table, version - 1) ? version - 1 : null;
    if (readable === null) return { findings, readable };
    const { earlier, end, base } = await table.withSnapshot(readable, async (snapshot) => ({
      earlier: await findTornEarlierCommits(snapshot),
      end: await findTornEnd(snapshot),
      base: snapshot.segment.checkpoint?.version ?? -1,
    }));
    for (const damage of earlier.filter(({ path }) => path !== end?.path))
      findings.push({ ...damage, fix: FIXES.acceptCommit });
    if (end) {
      // A checkpoint is refused while the latest version disagrees with its checksum file.
      const isRefused = readable === listing.latest;
      const fix = end.code === 'checksum-mismatch' ? FIXES.checksum : isRefused ? FIXES.acceptLoss : FIXES.acceptCommit;
      findings.push({ ...end, fix });
    }
    // No reader of this version needs them, but history, time travel and vacuum do.
    for (const commit of listing.commits.filter((old) => old <= base && (deep || old === version))) {
      await takeTurn(context);
      const message = await unreadable(table, commit);
      if (message) findings.push({ code: 'corrupt-log', path: logPath(commit), message, fix: FIXES.cleanLog });
    }
  } catch (error) {
    if (!hasCode(error, 'corrupt-log')) throw error;
    const path = /_delta_log\/[\w.]*\w/.exec(error.message)?.[0] ?? LOG_FOLDER;
    if (!(error instanceof CorruptCheckpointError))
      findings.push({ code: 'corrupt-log', path, message: error.message, fix: FIXES.backup });
    else if (findings.length === 0) throw error;
    readable = null;
  }
  return { findings, readable };
}
