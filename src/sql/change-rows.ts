import type { Storage } from '../storage/storage.js';
import type { Definition } from '../table/definition.js';
import { readLiveRows } from '../table/deletion-vector.js';
import type { Engine } from './engine.js';
import { hiddenName, quoteList, quoteName, unionAll } from './quoting.js';
import type { RowChoice } from './scan/hidden-rows.js';
import { type RowFile, tableRows, type TableRows } from './table-rows.js';

const [FILE, COUNT, COPY] = ['file', 'count', 'copy'].map(hiddenName).map(quoteName);

export interface ChangedFile extends RowFile {
  version: number;
  /** Milliseconds. */
  timestamp: number;
  isInsert: boolean;
  /** The same data file on the other side of the commit. Rows that are live in both did not change. */
  counterpart?: RowFile;
}

export interface ChangeFiles {
  /** Change files, whose rows say what they are. */
  feed: ChangedFile[];
  /** Each row was inserted or deleted. */
  whole: ChangedFile[];
  /** The same, but a row that a version both deletes and inserts was only copied. */
  compared: ChangedFile[];
}

/** The table's columns and then `CHANGE_COLUMNS`, in no set order. */
export async function changeRows(
  engine: Engine,
  storage: Storage,
  definition: Definition,
  { feed, whole, compared }: ChangeFiles,
): Promise<TableRows> {
  const columns = definition.schema.fields.map(({ name }) => quoteName(name)).join(', ');
  const scans: TableRows[] = [];
  const scan = async (files: ChangedFile[], isFeed: boolean): Promise<string> => {
    const hidden = { file: hiddenName('file'), changeType: isFeed ? '_change_type' : undefined };
    scans.push(await tableRows(engine, storage, definition, files, { hidden, chooseRows: changedRows(storage) }));
    const each = (value: (file: ChangedFile) => number): string =>
      `${quoteList(files.map(value), 'BIGINT')}[${FILE} + 1]`;
    return `(SELECT ${columns}, ${isFeed ? '_change_type' : `${each((file) => (file.isInsert ? 1 : -1))} AS ${COUNT}`},
      ${each((file) => file.version)} AS _commit_version,
      make_timestamptz(${each((file) => Math.floor(file.timestamp))} * 1000) AS _commit_timestamp FROM ${scans.at(-1)!.sql})`;
  };
  const stamp = '_commit_version, _commit_timestamp';
  const typed = `SELECT ${columns}, if(${COUNT} > 0, 'insert', 'delete') AS _change_type, ${stamp}`;
  const selects = [`${typed} FROM ${await scan(whole, false)}`];
  if (feed.length > 0) selects.push(`FROM ${await scan(feed, true)}`);
  if (compared.length > 0) {
    const balances = `SELECT ${columns}, ${stamp}, CAST(sum(${COUNT}) AS BIGINT) AS ${COUNT}
      FROM ${await scan(compared, false)} GROUP BY ALL HAVING sum(${COUNT}) != 0`;
    selects.push(`${typed} FROM (SELECT *, unnest(range(abs(${COUNT}))) AS ${COPY} FROM (${balances}))`);
  }
  return {
    sql: `(${unionAll(selects)})`,
    release: async () => {
      for (const rows of scans) await rows.release();
    },
  };
}

function changedRows(storage: Storage): RowChoice {
  return async ({ logged, rowCount }) => {
    const { counterpart } = logged as ChangedFile;
    const live = await readLiveRows(storage, logged, rowCount);
    if (!counterpart) return live;
    const alsoLive = await readLiveRows(storage, counterpart, rowCount);
    if (!alsoLive) return new Uint8Array(rowCount);
    return alsoLive.map((isLive, row) => (live ? live[row] : 1) & (isLive ^ 1));
  };
}
