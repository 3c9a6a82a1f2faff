import { DeltactlError } from '../../errors.js';
import { sumOf } from '../../sum.js';
import { type Actions, noActions } from '../../table/actions.js';
import { conflict } from '../../table/conflicts.js';
import { assertWritable } from '../../table/features.js';
import { parseJson } from '../../table/json.js';
import { collect, readOptionalObject } from '../../table/log-file.js';
import { LAST_CHECKPOINT, LOG_FOLDER, logPath } from '../../table/log-listing.js';
import { metricReader } from '../../table/metrics.js';
import { recordCount } from '../../table/statistics.js';
import type { Table } from '../../table/table.js';
import { findLostCommit } from '../../table/torn-commit.js';
import { setAside } from '../checkpoint/rebuild.js';
import { canRebuild } from '../checkpoint/soundness.js';
import { findTornLastCommit } from '../verify/log-check.js';

/** How to cut the log back to its last whole version. */
export interface LogCut {
  /** The version that is left. */
  version: number;
  /** Null if the commit is already gone, and only files that speak of it are left. */
  torn: { path: string; content: Buffer } | null;
  /** The rows that the commit is known to have added. */
  rowCount: number;
}

/** Null if the log ends well: a commit that shows no damage is never dropped. */
export async function planLogCut(table: Table): Promise<LogCut | null> {
  const { storage } = table;
  const { latest, commits } = table.listing;
  const content = commits.at(-1) === latest ? await storage.read(logPath(latest)) : null;
  const damage = await findTornLastCommit(table);
  if (!damage || !content)
    return (await findLostCommit({ storage, version: latest })) && { version: latest, torn: null, rowCount: 0 };
  if (latest === 0 || !canRebuild(table, latest - 1)) {
    const message = `${damage.message} Without it, the log would have no version that can be read.`;
    throw new DeltactlError('corrupt-log', message, 'Put the log file back from a backup.');
  }
  const { add, commitInfo, protocol } = wholeLinesOf(content);
  if (protocol) assertWritable(protocol);
  const counted = sumOf(add, (file) => (file.dataChange && !file.deletionVector ? (recordCount(file) ?? 0) : 0));
  const rowCount = Math.max(counted, metricReader(commitInfo)('numOutputRows') ?? 0);
  return { version: latest - 1, torn: { path: damage.path, content }, rowCount };
}

function wholeLinesOf(content: Buffer): Actions {
  const actions = noActions();
  for (let start = 0, end = 0; start < content.length; start = end) {
    end = content.indexOf('\n', start) + 1 || content.length;
    try {
      collect(parseJson(content.toString('utf8', start, end)), actions);
    } catch {
      // This is the damage.
    }
  }
  return actions;
}

/** Returns where the torn commit now is. Its witnesses go last, so that a crash cannot leave it looking whole. */
export async function cutLog(table: Table, { version, torn }: LogCut): Promise<string | null> {
  const { storage } = table;
  await table.refresh();
  const isUnchanged =
    table.listing.latest === version + (torn ? 1 : 0) && (!torn || torn.content.equals(await storage.read(torn.path)));
  if (!isUnchanged) throw conflict('the end of the log has changed');
  const newPath = torn && (await setAside(table, torn.path));
  const speaksOfLaterVersion = (name: string): boolean => {
    const match = /^(?:\d{20}\.(?=\d{20}\.compacted\.json$))?(\d{20})\.(?:crc$|compacted\.json$|checkpoint\.)/.exec(
      name,
    );
    return match !== null && Number(match[1]) > version;
  };
  for (const name of table.listing.names.filter(speaksOfLaterVersion).sort().reverse())
    await setAside(table, `${LOG_FOLDER}/${name}`);
  if (Number((await readOptionalObject(storage, LAST_CHECKPOINT))?.version) > version)
    await setAside(table, LAST_CHECKPOINT);
  for (const [path, { checkpoint }] of table.corruptCheckpoints)
    if (checkpoint.version > version) table.corruptCheckpoints.delete(path);
  await table.refresh();
  return newPath;
}
