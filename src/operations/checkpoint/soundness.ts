// Which checkpoints can be relied on, and whether `_last_checkpoint` names one that is there.
import { hasCode } from '../../errors.js';
import { checkCheckpoint, type CheckpointSummary } from '../../table/checkpoint-check.js';
import { isObject } from '../../table/json.js';
import { readOptionalObject } from '../../table/log-file.js';
import { type Checkpoint, findSegment, LAST_CHECKPOINT } from '../../table/log-listing.js';
import type { Table } from '../../table/table.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';

/** Checks every checkpoint of a version, and returns the summary of a sound one. */
export async function soundCheckpointAt(table: Table, version: number): Promise<CheckpointSummary | null> {
  let sound: CheckpointSummary | null = null;
  for (const checkpoint of table.listing.checkpoints) {
    if (checkpoint.version === version) sound = (await checkCheckpoint(table, checkpoint)) ?? sound;
  }
  return sound;
}

/** Decodes the checkpoints that a version would be read from, or all, so that the table knows the corrupt ones. */
export async function checkCheckpoints(table: Table, version: number, all: boolean, context: Context): Promise<void> {
  let soundVersion = -1;
  for (const checkpoint of table.listing.checkpoints.toReversed()) {
    if (checkpoint.version > version || (!all && checkpoint.version < soundVersion)) continue;
    await takeTurn(context);
    if (await checkCheckpoint(table, checkpoint)) soundVersion = Math.max(soundVersion, checkpoint.version);
  }
}

/** Whether the log can give a version without any checkpoint that is known to be corrupt. */
export function canRebuild(table: Table, version: number): boolean {
  try {
    findSegment(table.listing, version, (checkpoint) => isSound(table, checkpoint));
    return true;
  } catch (error) {
    if (hasCode(error, 'corrupt-log', 'version-unavailable')) return false;
    throw error;
  }
}

export function isSound(table: Table, { paths }: Checkpoint): boolean {
  return !table.corruptCheckpoints.has(paths[0]);
}

/** Whether `_last_checkpoint` cannot be parsed, or names a checkpoint that is not there. */
export async function hasDanglingHint({ storage, listing }: Table): Promise<boolean> {
  if (!(await storage.stat(LAST_CHECKPOINT))) return false;
  const hint = await readOptionalObject(storage, LAST_CHECKPOINT);
  return !listing.checkpoints.some((checkpoint) => isNamedBy(hint, checkpoint));
}

/** A version can have several checkpoints, and readers hold the one that they find against the hint's description. */
export function isNamedBy(hint: Record<string, unknown> | null, { version, paths }: Checkpoint): boolean {
  const name = isObject(hint?.v2Checkpoint) ? hint.v2Checkpoint.path : undefined;
  return (
    version === hint?.version &&
    (hint.parts ?? paths.length) === paths.length &&
    (typeof name !== 'string' || paths[0].endsWith(name.slice(name.lastIndexOf('/') + 1)))
  );
}
