import { closeSync, constants, fdatasync, fstatSync, fsync, openSync, type Stats, write, writeSync } from 'node:fs';
import { promisify } from 'node:util';

const BLOCK_BYTES = 2 << 20;
const MAX_RUNNING_WRITES = 3;
/** A direct write's memory, position and length must be multiples of the disk's sector, which is at most this. */
const SECTOR_BYTES = 4096;
/** Below this, a wait for the disk or for another thread costs more than a copy into the cache. */
const LEAST_DIRECT_BYTES = 512 << 10;
/** Syncing starts after this many cached bytes, so that the disk works while we do. */
const SYNC_AHEAD_BYTES = 16 << 20;

export const sync = promisify(fsync);
const [writeAsync, syncData] = [promisify(write), promisify(fdatasync)];
const freeBlocks: Buffer[] = [];

/**
 * Sends a new file's bytes to the disk in large blocks, past the page cache where the file system allows that. Filling
 * the cache takes up to a fifth of a compaction's processor time, and pushes out the files that are yet to be read.
 */
export class BlockOutput {
  private readonly descriptor: number;
  /** Null where there is no direct writing. */
  private directDescriptor: number | null | undefined;
  private block: Buffer | null = null;
  private filled = 0;
  private position = 0;
  private unsyncedBytes = 0;
  /** All that is being done with the descriptors, oldest first. */
  private readonly running: Promise<unknown>[] = [];
  private closing: Promise<void> | undefined;

  constructor(private readonly path: string) {
    this.descriptor = openSync(path, 'wx');
  }

  /** A failure may show only in a later call. */
  async append(parts: Uint8Array[]): Promise<void> {
    for (let bytes of parts) {
      while (bytes.length > 0) {
        this.block ??= freeBlocks.pop() ?? alignedBlock();
        const count = Math.min(bytes.length, BLOCK_BYTES - this.filled);
        // `fill` is a plain memory copy; `set` and `copy` go byte by byte out of shared memory.
        this.block.fill(bytes, this.filled, (this.filled += count));
        bytes = bytes.subarray(count);
        if (this.filled === BLOCK_BYTES) this.send();
        if (this.running.length <= MAX_RUNNING_WRITES) continue;
        await this.running[0];
        void this.running.shift();
      }
    }
  }

  /** Makes the file durable, and closes it. */
  async finish(): Promise<Stats> {
    this.send();
    const finished = Promise.all(this.running)
      .then(() => sync(this.descriptor))
      .then(() => fstatSync(this.descriptor));
    this.running.push(finished);
    await this.close();
    return finished;
  }

  /** A descriptor's number is given out again once it is closed, so nothing may still be using it. */
  close(): Promise<void> {
    return (this.closing ??= Promise.allSettled(this.running).then(() => {
      this.running.length = 0;
      if (this.directDescriptor != null) closeSync(this.directDescriptor);
      closeSync(this.descriptor);
    }));
  }

  private send(): void {
    if (this.closing) throw new Error('it is closed');
    const { block, filled, position } = this;
    if (!block) return;
    const written = this.write(block.subarray(0, filled), position).then(() => freeBlocks.push(block));
    written.catch(() => {});
    this.running.push(written);
    this.position += filled;
    this.block = null;
    this.filled = 0;
  }

  /** Whatever a direct write does not take goes the usual way, which either completes it or raises the cause. */
  private async write(bytes: Buffer, position: number): Promise<void> {
    let done = bytes.length < LEAST_DIRECT_BYTES ? 0 : await this.writeDirectly(bytes, position).catch(() => 0);
    this.unsyncedBytes += bytes.length - done;
    while (done < bytes.length) {
      const rest = [this.descriptor, bytes, done, bytes.length - done, position + done] as const;
      done += bytes.length - done < LEAST_DIRECT_BYTES ? writeSync(...rest) : (await writeAsync(...rest)).bytesWritten;
    }
    if (this.unsyncedBytes < SYNC_AHEAD_BYTES) return;
    this.unsyncedBytes = 0;
    await syncData(this.descriptor);
  }

  private async writeDirectly(bytes: Buffer, position: number): Promise<number> {
    if (this.directDescriptor === undefined) {
      this.directDescriptor = null;
      if ('O_DIRECT' in constants) this.directDescriptor = openSync(this.path, constants.O_WRONLY | constants.O_DIRECT);
    }
    if (this.directDescriptor === null) return 0;
    const length = bytes.length - (bytes.length % SECTOR_BYTES);
    return (await writeAsync(this.directDescriptor, bytes, 0, length, position)).bytesWritten;
  }
}

/** V8 maps a resizable buffer by whole pages, so it starts on one. */
function alignedBlock(): Buffer {
  return Buffer.from(new ArrayBuffer(BLOCK_BYTES, { maxByteLength: BLOCK_BYTES }), 0, BLOCK_BYTES);
}
