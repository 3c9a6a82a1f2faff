import { hasCode } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import { CorruptCheckpointError, openCheckpoint } from './checkpoint-reader.js';
import { type CommitOutline, readCommitOutline } from './commit-outline.js';
import type { Definition } from './definition.js';
import { findSegment, listLog, listLogIfAny, type LogListing, type LogSegment } from './log-listing.js';
import { define, Snapshot } from './snapshot.js';

type SnapshotReader<T> = (snapshot: Snapshot) => T | Promise<T>;

/** A table's log as it was last listed. */
export class Table {
  /** Things that the user should know, for the report of whichever command is running. */
  readonly warnings = new Set<string>();
  /** By the path of their first file. */
  readonly corruptCheckpoints = new Map<string, CorruptCheckpointError>();
  /** When the commit files that have been read were last changed, by version. */
  readonly commitTimes = new Map<number, number>();
  private readonly outlines = new Map<number, CommitOutline>();

  private constructor(
    readonly storage: Storage,
    public listing: LogListing,
  ) {}

  static async open(storage: Storage): Promise<Table> {
    return new Table(storage, await listLog(storage));
  }

  /** For commands that may create the table. Where there is none yet, `listing.latest` is -1. */
  static async openOrEmpty(storage: Storage): Promise<Table> {
    return new Table(storage, await listLogIfAny(storage));
  }

  async refresh(): Promise<void> {
    this.commitTimes.clear();
    this.listing = await (this.listing.latest < 0 ? listLogIfAny : listLog)(this.storage);
  }

  /**
   * Runs `read` on a snapshot. A checkpoint's columns are decoded only on request, so it can prove corrupt at any point;
   * then `read` runs again on a snapshot from older log files. It must therefore change nothing.
   */
  withSnapshot<T>(version: number, read: SnapshotReader<T>): Promise<T> {
    return this.replaying(version, read, false);
  }

  /** `withSnapshot`, for work that wants no more of the files' statistics than their row counts. */
  withLeanSnapshot<T>(version: number, read: SnapshotReader<T>): Promise<T> {
    return this.replaying(version, read, true);
  }

  /** The protocol and metadata of a version, without replaying its files. */
  definition(version = this.listing.latest): Promise<Definition> {
    return this.withSegment(version, async ({ checkpoint, commits }) => {
      let { protocol, metaData }: Partial<CommitOutline> = {};
      for (let index = commits.length - 1; index >= 0 && !(protocol && metaData); index--) {
        const outline = await this.outline(commits[index]);
        protocol ??= outline.protocol;
        metaData ??= outline.metaData;
      }
      const base =
        checkpoint && !(protocol && metaData) ? (await openCheckpoint(this.storage, checkpoint)).actions : null;
      return define(protocol ?? base?.protocol, metaData ?? base?.metaData);
    });
  }

  async outline(version: number): Promise<CommitOutline> {
    let outline = this.outlines.get(version);
    if (!outline) {
      this.outlines.set(version, (outline = await readCommitOutline(this.storage, version)));
      if (outline.modifiedAt !== null) this.commitTimes.set(version, outline.modifiedAt);
    }
    return outline;
  }

  private replaying<T>(version: number, read: SnapshotReader<T>, lean: boolean): Promise<T> {
    const { storage, commitTimes } = this;
    return this.withSegment(version, async (segment) =>
      read(await Snapshot.replay(storage, segment, { lean, commitTimes })),
    );
  }

  private async withSegment<T>(version: number, read: (segment: LogSegment) => Promise<T>): Promise<T> {
    for (;;) {
      const segment = this.segment(version);
      try {
        return await read(segment);
      } catch (error) {
        if (!(error instanceof CorruptCheckpointError) || this.corruptCheckpoints.has(error.checkpoint.paths[0]))
          throw error;
        this.corruptCheckpoints.set(error.checkpoint.paths[0], error);
        this.warnings.add(`${error.message} Older log files were used; "deltactl repair --checkpoint" rebuilds it.`);
      }
    }
  }

  private segment(version: number): LogSegment {
    try {
      return findSegment(this.listing, version, ({ paths }) => !this.corruptCheckpoints.has(paths[0]));
    } catch (error) {
      const cause = [...this.corruptCheckpoints.values()].find(({ checkpoint }) => checkpoint.version <= version);
      throw cause && hasCode(error, 'corrupt-log') ? cause : error;
    }
  }
}
