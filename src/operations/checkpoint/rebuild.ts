import { writeCheckpoint } from '../../table/checkpoint-writer/checkpoint.js';
import { LOG_FOLDER } from '../../table/log-listing.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import type { Context } from '../context.js';

export async function writeWithProgress(
  table: Table,
  snapshot: Snapshot,
  { progress, signal }: Context,
  forgotten?: Set<string>,
): Promise<string> {
  progress.start('Writing the checkpoint', (await snapshot.files()).count, 'files');
  const onProgress = (count: number): void => {
    signal.throwIfAborted();
    progress.advance(count);
  };
  return writeCheckpoint(table, snapshot, onProgress, forgotten);
}

/** For a version that has a sound checkpoint: other readers might still pick a corrupt one beside it. */
export async function setAsideCorrupt(table: Table, version: number): Promise<void> {
  for (const { checkpoint } of table.corruptCheckpoints.values()) {
    for (const path of checkpoint.version === version ? checkpoint.paths : []) await setAside(table, path);
  }
}

/** Moves a log file to a name that no reader looks at, and returns that name. */
export async function setAside({ storage }: Table, path: string): Promise<string> {
  const newPath = `${LOG_FOLDER}/.${path.slice(LOG_FOLDER.length + 1)}.${crypto.randomUUID()}.set-aside`;
  await storage.rename(path, newPath);
  return newPath;
}
