// Reading a file's statistics.
import type { Values } from '../parquet/values.js';
import type { FileAction } from './actions.js';
import { isObject, parseJsonKeepingDigits } from './json.js';

/** Each section nests by physical name. A number too long for a double is kept as its text. */
export interface FileStatistics {
  numRecords?: unknown;
  tightBounds?: unknown;
  minValues?: unknown;
  maxValues?: unknown;
  nullCount?: unknown;
}

/** Statistics are optional, so those that cannot be parsed count as absent. */
export function parseStatistics(text: string | null | undefined): FileStatistics {
  try {
    const parsed = text ? parseJsonKeepingDigits(text) : null;
    return isObject(parsed) ? parsed : {};
  } catch {
    return {};
  }
}

/** Nearly every writer puts the count first, so it can be had without parsing the rest. */
const LEADING_COUNT = /^\{"numRecords": ?(\d{1,15})[,}]/;
const PREFIX = Buffer.from('{"numRecords":');
const PREFIX_WORDS = [0, 4, 8, 10].map((at) => PREFIX.readInt32LE(at));

/** Physical rows, including those that a deletion vector hides. */
export function recordCount({ stats }: Pick<FileAction, 'stats'>): number | null {
  const leading = typeof stats === 'string' && LEADING_COUNT.exec(stats);
  if (leading) return Number(leading[1]);
  const { numRecords } = parseStatistics(stats);
  return Number.isSafeInteger(numRecords) && (numRecords as number) >= 0 ? (numRecords as number) : null;
}

/** `recordCount` for a value of a checkpoint's `stats` column. */
export function recordCountInBytes({ bytes, view, offsets }: Values, index: number): number | null {
  const start = offsets[index] + 4;
  const end = offsets[index + 1];
  const digits = start + PREFIX.length;
  const hasPrefix =
    digits < end &&
    view.getInt32(start, true) === PREFIX_WORDS[0] &&
    view.getInt32(start + 4, true) === PREFIX_WORDS[1] &&
    view.getInt32(start + 8, true) === PREFIX_WORDS[2] &&
    view.getInt32(start + 10, true) === PREFIX_WORDS[3];
  let count = 0;
  let at = digits;
  while (hasPrefix && at < end && bytes[at] >= 0x30 && bytes[at] <= 0x39) count = count * 10 + bytes[at++] - 0x30;
  const isWhole = at > digits && (bytes[at] === 0x2c || bytes[at] === 0x7d);
  return isWhole ? count : recordCount({ stats: bytes.toString('utf8', start, end) });
}
