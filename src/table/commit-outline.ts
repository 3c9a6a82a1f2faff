import type { Storage } from '../storage/storage.js';
import type { Actions, FileAction } from './actions.js';
import { type LogFile, readLogFile } from './log-file.js';
import { logPath } from './log-listing.js';
import { recordCount } from './statistics.js';

export interface FileTally {
  files: number;
  /** Live rows of the files that change data; NaN if a file does not say. */
  rows: number;
}

/** A commit with its file actions counted rather than kept. */
export interface CommitOutline
  extends Pick<Actions, 'commitInfo' | 'protocol' | 'metaData' | 'txn'>, Pick<LogFile, 'modifiedAt'> {
  added: FileTally;
  removed: FileTally;
}

/**
 * The start of an `add` as Spark and delta-rs write it, up to its row count. Parsing every line would take three times
 * as long; a line in any other form is parsed.
 */
const USUAL_ADD =
  /\{"add":\{"path":"[^"\\\n]*","partitionValues":\{[^{}\n]*\},"size":\d+,"modificationTime":\d+,"dataChange":true,"stats":"\{\\"numRecords\\":(\d+)[,}]/y;

export async function readCommitOutline(storage: Storage, version: number): Promise<CommitOutline> {
  const added = { files: 0, rows: 0 };
  const removed = { files: 0, rows: 0 };
  let nextVector = -1;
  const countUsualAdd = (text: string, start: number, end: number): boolean => {
    if (start === 0 || (nextVector >= 0 && nextVector < start)) nextVector = text.indexOf('pathOrInlineDv', start);
    if (end === text.length || (nextVector >= 0 && nextVector < end)) return false;
    USUAL_ADD.lastIndex = start;
    const match = USUAL_ADD.exec(text);
    if (!match || !text.startsWith('}}\n', end - 3)) return false;
    added.files++;
    added.rows += Number(match[1]);
    return true;
  };
  const { actions, modifiedAt } = await readLogFile(storage, logPath(version), countUsualAdd);
  const { commitInfo, protocol, metaData, txn, add, remove } = actions;
  for (const file of add) count(file, added);
  for (const file of remove) count(file, removed);
  return { commitInfo, protocol, metaData, txn, added, removed, modifiedAt };
}

function count(file: FileAction, tally: FileTally): void {
  tally.files++;
  if (file.dataChange !== false) tally.rows += (recordCount(file) ?? NaN) - (file.deletionVector?.cardinality ?? 0);
}
