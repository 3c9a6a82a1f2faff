import type { Storage } from '../storage/storage.js';
import { sumOf } from '../sum.js';
import type { Actions, AddFile, AppTransaction, DomainMetadata, Metadata, Protocol, RemoveFile } from './actions.js';
import { noActions } from './actions.js';
import { openCheckpoint, type OpenedCheckpoint } from './checkpoint-reader.js';
import { Definition } from './definition.js';
import { FileList, RecentFiles } from './file-list.js';
import { LeanAdds } from './lean-adds.js';
import { corruptLogFile, readLogFile } from './log-file.js';
import { logPath, type LogSegment } from './log-listing.js';

/** A commit with its adds counted rather than kept. */
export interface CommitRecord extends Pick<Actions, 'commitInfo' | 'remove' | 'cdc'> {
  version: number;
  addCount: number;
  vectorCount: number;
}

function recordOf(version: number, { commitInfo, add, remove, cdc }: Actions): CommitRecord {
  const vectorCount = sumOf(add, (file) => (file.deletionVector ? 1 : 0));
  return { version, commitInfo, remove, cdc, addCount: add.length, vectorCount };
}

export interface ReplayOptions {
  /** Keep only the row count of the statistics in commits. Such adds must not be written to the log again. */
  lean?: boolean;
  /** Is told when each commit file was last changed, where reading it shows that. */
  commitTimes?: Map<number, number>;
}

/** A table at one version. */
export class Snapshot {
  /** Live domains only. */
  readonly domains: Map<string, DomainMetadata>;
  readonly appTransactions: Map<string, AppTransaction>;
  /** Those after the checkpoint, ascending. */
  readonly commits: CommitRecord[];
  definition!: Definition;
  private protocol: Protocol | undefined;
  private metadata: Metadata | undefined;
  private liveFiles: Promise<FileList<AddFile>> | undefined;

  private constructor(
    readonly storage: Storage,
    readonly segment: LogSegment,
    readonly checkpoint: OpenedCheckpoint | null,
    readonly isLean: boolean,
    base?: Snapshot,
    readonly recent = new RecentFiles(),
  ) {
    this.domains = new Map(base?.domains);
    this.appTransactions = new Map(base?.appTransactions);
    this.commits = [...(base?.commits ?? [])];
    this.protocol = base?.protocol;
    this.metadata = base?.metadata;
  }

  static async replay(
    storage: Storage,
    segment: LogSegment,
    { lean = false, commitTimes }: ReplayOptions = {},
  ): Promise<Snapshot> {
    const checkpoint = segment.checkpoint && (await openCheckpoint(storage, segment.checkpoint));
    const snapshot = new Snapshot(storage, segment, checkpoint, lean);
    if (checkpoint) snapshot.apply(checkpoint.actions);
    const shortcut = lean ? new LeanAdds().shortcut : undefined;
    for (const version of segment.commits) {
      const { actions, modifiedAt } = await readLogFile(storage, logPath(version), shortcut);
      if (modifiedAt !== null) commitTimes?.set(version, modifiedAt);
      snapshot.apply(actions, version);
    }
    snapshot.definition = define(snapshot.protocol, snapshot.metadata);
    return snapshot;
  }

  /** Version -1: what the first commit of a new table will declare. */
  static unborn(storage: Storage, definition: Definition, domains: DomainMetadata[] = []): Snapshot {
    const snapshot = new Snapshot(storage, { version: -1, checkpoint: null, commits: [] }, null, false);
    snapshot.apply({
      ...noActions(),
      protocol: definition.protocol,
      metaData: definition.metadata,
      domainMetadata: domains,
    });
    snapshot.definition = definition;
    return snapshot;
  }

  /** The table as it is after the commits that follow this version. */
  after(commits: Actions[]): Snapshot {
    const { segment } = this;
    const versions = commits.map((_, index) => segment.version + 1 + index);
    const longer = { ...segment, version: segment.version + commits.length, commits: segment.commits.concat(versions) };
    const changesFiles = commits.some(({ add, remove }) => add.length + remove.length > 0);
    const recent = changesFiles ? new RecentFiles(this.recent) : this.recent;
    const next = new Snapshot(this.storage, longer, this.checkpoint, this.isLean, this, recent);
    if (!changesFiles) next.liveFiles = this.liveFiles;
    commits.forEach((actions, index) => next.apply(actions, versions[index]));
    next.definition = define(next.protocol, next.metadata);
    return next;
  }

  get version(): number {
    return this.segment.version;
  }

  /** Undefined for a version that the checkpoint covers. */
  commitAt(version: number): CommitRecord | undefined {
    return this.commits[this.commits.length - 1 - (this.version - version)];
  }

  files(): Promise<FileList<AddFile>> {
    return (this.liveFiles ??= FileList.load(this.storage, this.checkpoint, this.recent, 'add'));
  }

  /** Removed files that the log still remembers, expired or not. */
  tombstones(): Promise<FileList<RemoveFile>> {
    return FileList.load(this.storage, this.checkpoint, this.recent, 'remove');
  }

  private apply(actions: Actions, commitVersion?: number): void {
    this.protocol = actions.protocol ?? this.protocol;
    this.metadata = actions.metaData ?? this.metadata;
    this.recent.apply(actions.add, actions.remove);
    for (const transaction of actions.txn) this.appTransactions.set(transaction.appId, transaction);
    for (const domain of actions.domainMetadata) {
      if (domain.removed) this.domains.delete(domain.domain);
      else this.domains.set(domain.domain, domain);
    }
    if (commitVersion !== undefined) this.commits.push(recordOf(commitVersion, actions));
  }
}

export function define(protocol: Protocol | undefined, metadata: Metadata | undefined): Definition {
  if (!protocol || !metadata) throw corruptLogFile(`The log has no ${protocol ? 'metaData' : 'protocol'} action.`);
  return new Definition(protocol, metadata);
}
