import { DeltactlError, messageOf } from '../errors.js';
import { type Actions, type AddFile, type CommitInfo, noActions } from './actions.js';
import { writeChecksum } from './checksum.js';
import { commitInfoOf } from './commit-info.js';
import { conflict, type Dependence, Winners } from './conflicts.js';
import { Definition } from './definition.js';
import { assertWritable } from './features.js';
import { readActions } from './log-file.js';
import { logPath } from './log-listing.js';
import { publishCommit } from './publish-commit.js';
import { findRivalWriter, rivalIn, rivalRefusal } from './rival-writers.js';
import { assignRowIds, assignsRowIds, highWaterMark, ROW_TRACKING_DOMAIN } from './row-tracking.js';
import { checkpointInterval } from './properties.js';
import type { Snapshot } from './snapshot.js';
import type { Table } from './table.js';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION, hasInCommitTimestamps, Timeline } from './timeline.js';
import { assertLogEndsWell, assertNoTornEarlierCommit } from './torn-commit.js';

/** Each attempt first catches up with every commit so far, so only a dead heat uses one up. */
const MAX_ATTEMPTS = 100;

export interface Transaction {
  operation: string;
  /** Lists are written as JSON inside a string, as Spark does. */
  parameters: Record<string, string | number | boolean | string[]>;
  metrics: Record<string, number>;
  actions: Partial<Omit<Actions, 'commitInfo' | 'sidecar'>>;
  dependence: Dependence;
  /** Only for new files whose rows owe nothing to the table. Other writers may then ignore them. */
  isBlindAppend?: boolean;
}

export interface Committed {
  version: number;
  /** The transaction's adds, in order, with the row ids that they were given. */
  adds: AddFile[];
}

export interface CommitOptions {
  message?: string;
  ifVersion?: number;
  unsafeAssumeSafeWriters?: boolean;
  /** A checkpoint is also due once the commits since the last one name more files than this, as those take memory. */
  mostRecentFiles?: number;
}

type Follower = (table: Table, version: number, definition: Definition, before: Definition) => Promise<void>;
let follower: Follower | undefined;

/** How a higher layer has its work done after every commit, whatever the command. `follow` must not throw. */
export function afterEveryCommit(follow: Follower): void {
  follower = follow;
}

/**
 * Passes the write gate and `--if-version`, and refuses a log whose end is damaged or that a rival writer could overwrite.
 * Planners call it on the latest snapshot, so that a dry run refuses what a real one would.
 */
export async function assertMayChange(snapshot: Snapshot, options: CommitOptions): Promise<void> {
  assertWritable(snapshot.definition.protocol);
  assertVersion(snapshot.version, options);
  await assertLogEndsWell(snapshot);
  const rival = !options.unsafeAssumeSafeWriters && (await findRivalWriter(snapshot));
  if (rival) throw rivalRefusal(rival);
}

export function assertVersion(version: number, { ifVersion }: CommitOptions): void {
  if (ifVersion !== undefined && ifVersion !== version) throw versionMismatch(version, ifVersion);
}

function versionMismatch(actual: number, expected: number): DeltactlError {
  const message = `The table is ${actual < 0 ? 'not there yet' : `at version ${actual}`}, not at version ${expected} as --if-version requires.`;
  return new DeltactlError('version-mismatch', message, 'See what changed with "deltactl history", then run it again.');
}

/**
 * The one way to commit. It may commit several transactions that were planned on the same snapshot, and holds each
 * against everything that others have committed since that snapshot.
 *
 * Any error but `commit-outcome-unknown` means that nothing was committed.
 */
export class Committer {
  readonly winners: Winners;
  private latest: number;
  private definition: Definition;
  private rowIdMark: bigint;
  /** The table as of our last commit, and the commits since. Null after a checkpoint, which holds it in less memory. */
  private head: Snapshot | null;
  private sinceHead: Actions[] = [];
  /** The evidence that a writer without conditional writes has committed since the snapshot. */
  private newRival: string | null = null;

  /** `onWinner` sees each commit of another writer, and may throw to keep ours from following it. */
  constructor(
    private readonly table: Table,
    private readonly snapshot: Snapshot,
    private readonly options: CommitOptions,
    private readonly onWinner?: (actions: Actions, version: number) => void | Promise<void>,
  ) {
    this.head = snapshot;
    this.winners = new Winners(snapshot.definition.protocol);
    this.latest = snapshot.version;
    this.definition = snapshot.definition;
    this.rowIdMark = highWaterMark(snapshot.domains.get(ROW_TRACKING_DOMAIN));
  }

  /** Reads the commits that others have made since the last look. */
  async catchUp(): Promise<void> {
    const { storage } = this.table;
    while (await storage.stat(logPath(this.latest + 1))) {
      // Once we have committed, the table has left that version anyway.
      if (this.latest === this.options.ifVersion) throw versionMismatch(this.latest + 1, this.latest);
      const actions = await readActions(storage, logPath(this.latest + 1));
      this.winners.record(this.latest + 1, actions);
      this.newRival ??= rivalIn(storage, this.latest + 1, actions.commitInfo);
      this.advance(actions);
      await this.onWinner?.(actions, this.latest);
    }
  }

  async commit(transaction: Transaction): Promise<Committed> {
    await assertMayChange(this.snapshot, this.options);
    const txnId = crypto.randomUUID();
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      await this.catchUp();
      await this.assertLogStillJoins();
      if (this.newRival && !this.options.unsafeAssumeSafeWriters) throw rivalRefusal(this.newRival);
      this.winners.assertNoConflict(transaction.actions, transaction.dependence);
      const actions = await this.complete(transaction, txnId);
      const mayBeOverwritten = (this.newRival ?? (await findRivalWriter(this.snapshot))) !== null;
      if (await publishCommit(this.table, this.latest + 1, actions, txnId, mayBeOverwritten)) {
        const before = this.definition;
        this.advance(actions);
        await this.followUp(actions.commitInfo);
        await follower?.(this.table, this.latest, this.definition, before);
        return { version: this.latest, adds: actions.add };
      }
    }
    throw conflict(`it took the next version ${MAX_ATTEMPTS} times in a row`);
  }

  private advance(actions: Actions): void {
    this.latest++;
    this.sinceHead.push(actions);
    this.definition = this.definitionAfter(actions);
    const mark = highWaterMark(actions.domainMetadata.find(({ domain }) => domain === ROW_TRACKING_DOMAIN));
    if (mark > this.rowIdMark) this.rowIdMark = mark;
  }

  /** The commit stands whatever happens here, so a failure is only a warning. */
  private async followUp(info: CommitInfo | undefined): Promise<void> {
    const { table, latest } = this;
    const attempt = async (what: string, write: () => Promise<void>): Promise<void> =>
      write().catch((error: unknown) => {
        table.warnings.add(`Version ${latest} is committed, but its ${what} was not written: ${messageOf(error)}`);
      });
    await attempt('checksum file', async () => {
      if (!this.head) await table.refresh();
      this.head = this.head?.after(this.sinceHead) ?? (await table.withLeanSnapshot(latest, (snapshot) => snapshot));
      this.sinceHead = [];
      await writeChecksum(this.head, info);
    });
    await attempt('checkpoint', async () => {
      const isCrowded = (this.head?.recent.size ?? 0) > (this.options.mostRecentFiles ?? Infinity);
      if (!isCrowded && (latest === 0 || latest % checkpointInterval(this.definition) !== 0)) return;
      this.head = null;
      const { writeCheckpoint } = await import('./checkpoint-writer/checkpoint.js');
      await table.refresh();
      await table.withSnapshot(latest, async (snapshot) => {
        await assertNoTornEarlierCommit(snapshot);
        await writeCheckpoint(table, snapshot);
      });
    });
  }

  private definitionAfter({ protocol, metaData }: Partial<Actions>): Definition {
    const current = this.definition;
    return protocol || metaData ? new Definition(protocol ?? current.protocol, metaData ?? current.metadata) : current;
  }

  /** Log clean-up frees old names. A commit under such a name would succeed, and no reader would ever see it. */
  private async assertLogStillJoins(): Promise<void> {
    const { storage } = this.table;
    if (this.latest >= 0 && (await storage.stat(logPath(this.latest)))) return;
    await this.table.refresh();
    if (this.table.listing.latest !== this.latest) throw conflict(`the log was cleaned up past version ${this.latest}`);
  }

  /** Adds what depends on the version that the commit gets. */
  private async complete(transaction: Transaction, txnId: string): Promise<Actions> {
    const given = Object.entries(transaction.actions).filter(([, value]) => value !== undefined);
    const actions: Actions = { ...noActions(), ...Object.fromEntries(given) };
    if (this.latest < 0) {
      actions.protocol ??= this.definition.protocol;
      actions.metaData ??= this.definition.metadata;
      actions.domainMetadata = [...this.snapshot.domains.values(), ...actions.domainMetadata];
    }
    const definition = this.definitionAfter(actions);
    if (assignsRowIds(definition)) {
      const { adds, domain } = assignRowIds(actions.add, this.rowIdMark, this.latest + 1);
      actions.add = adds;
      if (domain)
        actions.domainMetadata = [...actions.domainMetadata.filter((given) => given.domain !== domain.domain), domain];
    }
    const stamp = hasInCommitTimestamps(definition) ? await this.nextTimestamp() : undefined;
    if (stamp !== undefined && !hasInCommitTimestamps(this.definition)) {
      const enablement = { [ENABLEMENT_VERSION]: String(this.latest + 1), [ENABLEMENT_TIMESTAMP]: String(stamp) };
      actions.metaData = {
        ...definition.metadata,
        configuration: { ...definition.metadata.configuration, ...enablement },
      };
    }
    actions.commitInfo = commitInfoOf(transaction, definition, {
      readVersion: this.snapshot.version,
      stamp,
      txnId,
      message: this.options.message,
    });
    return actions;
  }

  private async nextTimestamp(): Promise<number> {
    if (this.latest < 0) return Date.now();
    if (!hasInCommitTimestamps(this.definition)) await this.table.refresh();
    const previous = await new Timeline(this.table, this.definition).timeOf(this.latest);
    return Math.max(Date.now(), (previous ?? 0) + 1);
  }
}
