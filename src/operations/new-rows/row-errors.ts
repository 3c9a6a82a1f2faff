// A bad row stops its statement from inside SQL, so that checking takes no pass of its own.
import { DeltactlError, hasCode } from '../../errors.js';
import { hiddenName, quoteName, quoteText } from '../../sql/quoting.js';

const MARK = 'bad row ';
const SHOWN_LENGTH = 60;

/** A hidden column that says where a row came from: a `Place`, or null. */
export const PLACE = quoteName(hiddenName('place'));

/** Both count from 0. */
export interface Place {
  file: number;
  row: number;
}

/** Words for a place, such as "orders.csv, line 7, column 2 (amount)". `column` is a top-level name. */
export type Locate = (place: Place, column: string | null) => string;

export interface RowFault {
  column?: string;
  /** SQL for the text, which should read on from "line 7: ". */
  problem: string;
  hint: string;
}

/** SQL that fails the statement, in a query that has the column `PLACE`. */
export function failure({ column, problem, hint }: RowFault): string {
  const name = column === undefined ? 'NULL' : quoteText(column);
  return `error('${MARK}' || json_array(${PLACE}, ${name}, ${problem}, ${quoteText(hint)}))`;
}

/** SQL for a value as a message shows it. */
export function shown(value: string): string {
  const text = `CAST(${value} AS VARCHAR)`;
  const short = `CASE WHEN length(${text}) > ${SHOWN_LENGTH} THEN left(${text}, ${SHOWN_LENGTH}) || '...' ELSE ${text} END`;
  return `coalesce('"' || ${short} || '"', 'null')`;
}

/** Runs statements that hold such failures, and explains the one that occurs. */
export async function explainingRows<T>(locate: Locate | undefined, run: () => Promise<T>): Promise<T> {
  try {
    return await run();
  } catch (error) {
    if (!hasCode(error, 'bad-value') || !error.message.startsWith(MARK)) throw error;
    const fault = JSON.parse(error.message.slice(MARK.length)) as [Place | null, string | null, string, string];
    const [place, column, problem, hint] = fault;
    const where = place && locate ? locate(place, column) : `A new row${column ? `, column ${column}` : ''}`;
    throw new DeltactlError('bad-row', `${where}: ${problem}.`, `${hint} Nothing was written.`);
  }
}
