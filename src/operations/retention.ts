import { DeltactlError } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import { durationText, MINUTE } from '../table/units.js';

/** What S3 and Azure allow in a signed request. The SDKs and tokens get past that check. */
const MAX_CLOCK_LEAD = 15 * MINUTE;

export interface RetentionOptions {
  retain?: number;
  unsafeShortRetention?: boolean;
}

/** Refuses a `--retain` below the table's own, which `property` sets. `risk` says what could then go wrong. */
export function assertSafeRetention(options: RetentionOptions, own: number, property: string, risk: string): void {
  const { retain = own, unsafeShortRetention } = options;
  if (retain >= own || unsafeShortRetention) return;
  throw new DeltactlError(
    'unsafe',
    `A retention of ${durationText(retain)} is shorter than the table's ${durationText(own)} (${property}). ${risk}`,
    'If nothing else is using the table and those versions can go, add --unsafe-short-retention. Try --dry-run first.',
  );
}

/** The time from which ages count. Refuses a clock that would make a store's files look older than they are. */
export function trustedNow({ remote }: Storage): number {
  const lead = remote?.clockLead ?? 0;
  if (lead <= MAX_CLOCK_LEAD) return Date.now();
  throw new DeltactlError(
    'unsafe',
    `This machine's clock is ${Math.round(lead / MINUTE)} minutes ahead of the store's, so files that are still needed could look expired.`,
    'Nothing was deleted. Correct the clock that is wrong.',
  );
}
