import { hasCode } from '../../errors.js';
import type { Storage } from '../../storage/storage.js';
import type { FileAction } from '../../table/actions.js';
import { vectorPath } from '../../table/deletion-vector.js';
import type { Snapshot } from '../../table/snapshot.js';

/** In place of a time of removal. */
export const LIVE = Infinity;
export const KEPT = Number.MAX_VALUE;

type NamedFile = Pick<FileAction, 'path' | 'deletionVector'>;

/** The last moment at which the table needed each file that the log names. A path can be named often; the latest wins. */
export class Ledger {
  /** By the path as a listing spells it, where the log's spelling shows that it is inside the table. */
  readonly neededUntil = new Map<string, number>();
  /** Removed files that are on other storage. */
  readonly remote = new Map<string, number>();

  constructor(private readonly storage: Storage) {}

  note(file: NamedFile, time: number): void {
    try {
      if (!file.deletionVector) raise(this.neededUntil, this.listedAs(this.storage.pathOf(file.path)), time);
      else for (const path of this.pathsOf(file)) raise(this.neededUntil, path, time);
    } catch (error) {
      if (time >= KEPT || !hasCode(error, 'unsupported-feature')) throw error;
      for (const uri of [file.path, file.deletionVector?.pathOrInlineDv ?? '']) raise(this.remote, uri, time);
    }
  }

  async noteFiles(snapshot: Snapshot, time: number): Promise<void> {
    for await (const batch of (await snapshot.files()).stream(undefined, ['deletionVector'])) {
      for (const file of batch) this.note(file, time);
    }
  }

  include(other: Ledger): void {
    for (const [path, time] of other.neededUntil) raise(this.neededUntil, path, time);
  }

  /** The data file, and the file that holds its deletion vector. */
  pathsOf({ path, deletionVector }: NamedFile): string[] {
    const { storage } = this;
    const vector = deletionVector && vectorPath(storage, deletionVector);
    const paths = vector ? [storage.pathOf(path), vector] : [storage.pathOf(path)];
    return paths.map((spelled) => this.listedAs(spelled));
  }

  private listedAs(path: string): string {
    return this.storage.relativePath(path) ?? path;
  }
}

function raise(times: Map<string, number>, path: string, time: number): void {
  if (!(times.get(path)! >= time)) times.set(path, time);
}

/** What every spelling of one file's path has in common, whatever links, mounts or file system lie between. */
export function nameOf(path: string): string {
  return path
    .slice(path.lastIndexOf('/') + 1)
    .normalize()
    .toLowerCase();
}
