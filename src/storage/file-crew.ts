import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { deleteAll, statAll } from './bulk.js';
import type { FileInfo, Storage } from './storage.js';

/** Fewer are done before a thread has started. */
const LEAST_FILES_TO_SHARE = 10_000;

export interface Request {
  action: 'stat' | 'delete';
  paths: string[];
}

export interface Reply {
  /** How many of the first paths it got through. */
  done: number;
  /** NaN for a file that is not there. Objects would take longer to pass than to make. */
  sizes: Float64Array;
  times: Float64Array;
}

const NOTHING_DONE: Reply = { done: 0, sizes: new Float64Array(), times: new Float64Array() };

/**
 * Measures and deletes batches of files, in no set order. For very many on a local disk, a second thread takes half of
 * each batch. Node's own pool is no help: handing it a call costs as much as making the call.
 */
export class FileCrew {
  private worker: Worker | undefined;
  private isReady = false;

  private constructor(private readonly storage: Storage) {}

  static async employ<T>(storage: Storage, work: (crew: FileCrew) => Promise<T>): Promise<T> {
    const crew = new FileCrew(storage);
    try {
      return await work(crew);
    } finally {
      void crew.worker?.terminate();
    }
  }

  /** Starts the thread if it will pay. Batches are shared from when it is ready. */
  prepareFor(fileCount: number): void {
    if (this.worker || this.storage.remote || fileCount < LEAST_FILES_TO_SHARE || availableParallelism() < 2) return;
    this.worker = new Worker(new URL('./file-worker.cjs', import.meta.url), { workerData: this.storage.location });
    this.worker.once('message', () => (this.isReady = true)).on('error', () => (this.isReady = false));
  }

  async statAll(paths: string[]): Promise<(FileInfo | null)[]> {
    const [ours, theirs] = this.divide(paths);
    const pending = this.ask({ action: 'stat', paths: theirs });
    const infos = await statAll(this.storage, ours);
    const { done, sizes, times } = await pending;
    for (let at = 0; at < done; at++)
      infos.push(Number.isNaN(sizes[at]) ? null : { size: sizes[at], modifiedAt: times[at] });
    return done < theirs.length ? infos.concat(await statAll(this.storage, theirs.slice(done))) : infos;
  }

  /** After a failure, `onDeleted` has heard of all that are known gone. */
  async deleteAll(paths: string[], onDeleted: (path: string) => void): Promise<void> {
    const [ours, theirs] = this.divide(paths);
    const pending = this.ask({ action: 'delete', paths: theirs });
    try {
      await deleteAll(this.storage, ours, onDeleted);
    } finally {
      for (const path of theirs.splice(0, (await pending).done)) onDeleted(path);
    }
    if (theirs.length > 0) await deleteAll(this.storage, theirs, onDeleted);
  }

  private divide(paths: string[]): [ours: string[], theirs: string[]] {
    const cut = this.isReady ? paths.length >> 1 : paths.length;
    return [paths.slice(0, cut), paths.slice(cut)];
  }

  private async ask(request: Request): Promise<Reply> {
    if (request.paths.length === 0) return NOTHING_DONE;
    this.worker!.postMessage(request);
    return once(this.worker!, 'message').then(
      ([reply]) => reply as Reply,
      () => NOTHING_DONE,
    );
  }
}
