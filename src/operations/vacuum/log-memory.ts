// What the log remembers of removed files. A checkpoint forgets old tombstones, and never knew change files.
import { hasCode } from '../../errors.js';
import type { Actions, RemoveFile } from '../../table/actions.js';
import { readActions } from '../../table/log-file.js';
import { type Checkpoint, logPath } from '../../table/log-listing.js';
import { fileRetention } from '../../table/properties.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { Timeline } from '../../table/timeline.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';
import type { Ledger } from './ledger.js';

/** The start of an add as nearly all writers spell it. Its path is all that is wanted here. */
const USUAL_ADD = /\{"add": ?\{"path": ?"([^"\\\n]*)"/y;

export class LogMemory {
  /** The first of the unbroken run of commits that ends at the snapshot. */
  private readonly firstCommit: number;
  /** Those from which that run can be replayed, ascending. */
  private readonly bases: Checkpoint[];
  private readonly timeline: Timeline;

  constructor(
    private readonly table: Table,
    private readonly snapshot: Snapshot,
    private readonly ledger: Ledger,
    private readonly context: Context,
  ) {
    const { commits, checkpoints } = table.listing;
    let first = snapshot.version + 1;
    for (let index = commits.length - 1; commits[index] === first - 1; index--) first--;
    this.firstCommit = first;
    this.bases = checkpoints.filter(({ version }) => version >= first - 1);
    this.timeline = new Timeline(table, snapshot.definition);
  }

  /** Enters a snapshot's tombstones, and the change files of its commits, in the ledger. */
  async noteRecent(snapshot = this.snapshot): Promise<void> {
    const dated = new Set<RemoveFile>();
    for (const commit of snapshot.commits) {
      await this.noteCommit(commit.version, commit);
      if (snapshot.checkpoint) for (const remove of commit.remove) dated.add(remove);
    }
    if (!snapshot.checkpoint) return;
    for await (const batch of (await snapshot.tombstones()).stream(undefined, [
      'deletionVector',
      'deletionTimestamp',
    ])) {
      for (const remove of batch.filter((tombstone) => !dated.has(tombstone)))
        this.ledger.note(remove, timeOfRemoval(remove) ?? (await this.timeOf(snapshot.checkpoint.checkpoint.version)));
    }
  }

  /**
   * Enters what only the commits before the checkpoint know. Returns those of `unexplained` that these commits add and
   * never remove, which a sound checkpoint would have listed as live.
   */
  async noteEarlier(unexplained: Set<string>): Promise<Set<string>> {
    const { table } = this;
    const stillAdded = new Set<string>();
    const last = this.snapshot.segment.checkpoint?.version ?? -1;
    for (const version of table.listing.commits.filter((commit) => commit <= last)) {
      const added: string[] = [];
      const actions = await this.read(version, unexplained.size > 0 && version >= this.firstCommit ? added : null);
      await this.noteCommit(version, actions);
      for (const { path } of stillAdded.size > 0 ? actions.remove : []) stillAdded.delete(this.localPaths({ path })[0]);
      for (const [path] of added.map((uri) => this.localPaths({ path: uri })))
        if (unexplained.has(path)) stillAdded.add(path);
    }
    return stillAdded;
  }

  /** Every removal since this time is in the ledger once it returns. Call it after `noteEarlier`. */
  async horizon(now: number): Promise<number> {
    if (this.firstCommit === 0) return -Infinity;
    const { table } = this;
    const sinceCommit = this.firstCommit > this.snapshot.version ? Infinity : await this.timeOf(this.firstCommit);
    for (const { version, paths } of this.bases) {
      try {
        // It dropped the tombstones that had expired when it was written, under the retention of that day.
        const retention = await table.withLeanSnapshot(version, async (base) => {
          await this.noteRecent(base);
          return fileRetention(base.definition);
        });
        const writtenAt = Math.min((await table.storage.stat(paths[0]))?.modifiedAt ?? Infinity, now);
        return Math.min(sinceCommit, writtenAt - retention);
      } catch (error) {
        if (!hasCode(error, 'corrupt-log', 'unsupported-feature')) throw error;
      }
    }
    return sinceCommit;
  }

  /** The version from which all later ones can be read, given which files are gone. */
  async oldestWholeVersion(isGone: (path: string) => boolean | Promise<boolean>): Promise<number> {
    const sound = this.bases.find(({ paths }) => !this.table.corruptCheckpoints.has(paths[0]));
    const oldestReadable = this.firstCommit === 0 ? 0 : sound!.version;
    for (let version = this.snapshot.version; version > oldestReadable; version--) {
      const { remove } = this.snapshot.commitAt(version) ?? (await this.read(version, null));
      for (const file of remove) for (const path of this.localPaths(file)) if (await isGone(path)) return version;
    }
    return oldestReadable;
  }

  private localPaths(file: Pick<RemoveFile, 'path' | 'deletionVector'>): string[] {
    try {
      return this.ledger.pathsOf(file);
    } catch (error) {
      if (hasCode(error, 'unsupported-feature')) return [];
      throw error;
    }
  }

  private async noteCommit(version: number, { remove, cdc }: Pick<Actions, 'remove' | 'cdc'>): Promise<void> {
    for (const file of remove) this.ledger.note(file, timeOfRemoval(file) ?? (await this.timeOf(version)));
    for (const file of cdc) this.ledger.note(file, await this.timeOf(version));
  }

  /** Where only a checkpoint is left of a version, the time at which that was written. */
  private async timeOf(version: number): Promise<number> {
    const checkpoint = this.bases.find((base) => base.version === version);
    const time = await this.timeline.timeOf(version);
    return time ?? (checkpoint && (await this.table.storage.stat(checkpoint.paths[0]))?.modifiedAt) ?? Date.now();
  }

  /** Parses as few adds as it can. Their paths go into `added`. */
  private async read(version: number, added: string[] | null): Promise<Actions> {
    await takeTurn(this.context);
    const actions = await readActions(this.table.storage, logPath(version), (text, start, end) => {
      if (end === text.length) return false;
      if (!added) return text.startsWith('{"add":', start);
      USUAL_ADD.lastIndex = start;
      const match = USUAL_ADD.exec(text);
      if (match) added.push(match[1]);
      return match !== null;
    });
    for (const { path } of actions.add) added?.push(path);
    return actions;
  }
}

/** Nothing has checked it. `Number` would take an empty text or `false` for 1970, and so the file for long expired. */
function timeOfRemoval({ deletionTimestamp }: RemoveFile): number | null {
  const isTime =
    typeof deletionTimestamp === 'number' ? deletionTimestamp >= 0 : /^\d+$/.test(String(deletionTimestamp));
  return isTime ? Number(deletionTimestamp) : null;
}
