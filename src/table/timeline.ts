import { DeltactlError } from '../errors.js';
import { statAll } from '../storage/bulk.js';
import type { CommitInfo } from './actions.js';
import type { Definition } from './definition.js';
import { corruptLogFile } from './log-file.js';
import { logPath, oldestReadableVersion } from './log-listing.js';
import type { Table } from './table.js';

/** A version, or an instant in milliseconds. */
export type When = { version: number } | { time: number; isAge?: boolean };

export type Clock = 'in-commit' | 'file-modification';

export const ENABLEMENT_VERSION = 'delta.inCommitTimestampEnablementVersion';
export const ENABLEMENT_TIMESTAMP = 'delta.inCommitTimestampEnablementTimestamp';

export function hasInCommitTimestamps(definition: Definition): boolean {
  return definition.isActive('inCommitTimestamp', 'delta.enableInCommitTimestamps');
}

export function inCommitTimestamp(info: CommitInfo | undefined, version: number): number {
  const time = info?.inCommitTimestamp;
  if (typeof time === 'number' && new Date(time).getTime() === time) return time;
  throw corruptLogFile(`${logPath(version)} has no valid inCommitTimestamp, although the table requires one.`);
}

/** When each version was committed. */
export class Timeline {
  /** From this version on, commits hold their own time. */
  private readonly firstStamped: number = Infinity;
  private readonly stampedSince: number = Infinity;
  private fileTimes: Map<number, number> | undefined;

  constructor(
    private readonly table: Table,
    definition: Definition,
  ) {
    if (!hasInCommitTimestamps(definition)) return;
    const [version, time] = [definition.integer(ENABLEMENT_VERSION), definition.integer(ENABLEMENT_TIMESTAMP)];
    if ((version === undefined) !== (time === undefined)) {
      throw corruptLogFile(`The table sets only one of ${ENABLEMENT_VERSION} and ${ENABLEMENT_TIMESTAMP}.`);
    }
    this.firstStamped = version ?? 0;
    this.stampedSince = time ?? -Infinity;
  }

  static async of(table: Table): Promise<Timeline> {
    return new Timeline(table, await table.definition());
  }

  clockOf(version: number): Clock {
    return version >= this.firstStamped ? 'in-commit' : 'file-modification';
  }

  /** Null if only a checkpoint is left of the version. */
  async timeOf(version: number): Promise<number | null> {
    if (version < this.firstStamped) return (this.fileTimes ??= await this.readFileTimes()).get(version) ?? null;
    const { commits } = this.table.listing;
    if (commits.length === 0 || version < commits[0]) return null;
    return inCommitTimestamp((await this.table.outline(version)).commitInfo, version);
  }

  /** The last commit at or before an instant, whether or not it can still be rebuilt. */
  async lastCommitAt(time: number): Promise<number | null> {
    const { commits } = this.table.listing;
    // The two clocks need not agree, so the enabling commit's time decides which one is searched.
    const side = commits.filter((version) => version >= this.firstStamped === time >= this.stampedSince);
    let found = time >= this.stampedSince ? (commits.findLast((version) => version < this.firstStamped) ?? null) : null;
    for (let low = 0, high = side.length - 1; low <= high;) {
      const middle = (low + high) >> 1;
      if ((await this.timeOf(side[middle]))! > time) high = middle - 1;
      else [found, low] = [side[middle], middle + 1];
    }
    return found;
  }

  /** The version to read. Like Spark, it refuses a time after the newest commit, unless that is an age or `allowLater` is set. */
  async resolve(when: When, allowLater = false): Promise<number> {
    if ('version' in when) return when.version;
    const { listing } = this.table;
    const [version, oldest] = [await this.lastCommitAt(when.time), oldestReadableVersion(listing)];
    const refuse = async (relation: string, edge: number): Promise<DeltactlError> => {
      const time = await this.timeOf(edge);
      return new DeltactlError(
        'version-unavailable',
        `${new Date(when.time).toISOString()} is ${relation}, ${edge}${time === null ? '' : ` of ${new Date(time).toISOString()}`}.`,
        `Give version ${edge}, or a time from "deltactl history".`,
      );
    };
    if (version === null || version < oldest) throw await refuse('before the oldest version that can be read', oldest);
    if (!allowLater && !when.isAge && version === listing.latest && when.time > (await this.timeOf(version))!) {
      throw await refuse('after the latest version', version);
    }
    return version;
  }

  /** A commit that is no later than the one before it counts as a millisecond later. */
  private async readFileTimes(): Promise<Map<number, number>> {
    const { listing, storage, commitTimes } = this.table;
    const versions = listing.commits.filter((version) => version < this.firstStamped);
    const unread = versions.filter((version) => !commitTimes.has(version));
    const infos = await statAll(
      storage,
      unread.map((version) => logPath(version)),
    );
    const times = new Map<number, number>();
    let [previous, next] = [-Infinity, 0];
    for (const version of versions) {
      const modifiedAt = version === unread[next] ? infos[next++]?.modifiedAt : commitTimes.get(version);
      times.set(version, (previous = Math.max(modifiedAt ?? 0, previous + 1)));
    }
    return times;
  }
}
