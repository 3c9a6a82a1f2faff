import { closeSync, mkdirSync, openSync, promises } from 'node:fs';
import { dirname } from 'node:path';
import { BlockOutput, sync } from './block-output.js';
import type { FileInfo, FileWriter } from './storage.js';
import { ioError, systemCode } from './system-errors.js';

export class LocalWriter implements FileWriter {
  private readonly output: BlockOutput;

  private constructor(
    private readonly path: string,
    /** Innermost first. */
    private readonly newFolders: string[],
  ) {
    this.output = new BlockOutput(path);
  }

  static async create(path: string): Promise<LocalWriter> {
    let newFolders: string[] = [];
    try {
      newFolders = createFolders(dirname(path));
      return new LocalWriter(path, newFolders);
    } catch (error) {
      await removeIfEmpty(newFolders);
      throw ioError('create', path, error);
    }
  }

  async append(parts: Uint8Array[]): Promise<void> {
    try {
      await this.output.append(parts);
    } catch (error) {
      throw ioError('write', this.path, error);
    }
  }

  async finish(): Promise<FileInfo> {
    try {
      const { size, mtimeMs } = await this.output.finish();
      for (const entry of [this.path, ...this.newFolders]) await syncFolder(dirname(entry));
      return { size, modifiedAt: Math.floor(mtimeMs) };
    } catch (error) {
      throw ioError('write', this.path, error);
    }
  }

  async discard(): Promise<void> {
    await this.output.close().catch(() => {});
    await promises.rm(this.path, { force: true }).catch(() => {});
    await removeIfEmpty(this.newFolders);
  }
}

/** Returns those that were not there, innermost first. */
function createFolders(innermost: string): string[] {
  const created: string[] = [];
  const outermost = mkdirSync(innermost, { recursive: true });
  for (let folder = innermost; outermost && folder.length >= outermost.length; folder = dirname(folder))
    created.push(folder);
  return created;
}

export async function makeFolder(folder: string): Promise<void> {
  for (const created of createFolders(folder)) await syncFolder(dirname(created));
}

async function removeIfEmpty(folders: string[]): Promise<void> {
  for (const folder of folders) await promises.rmdir(folder).catch(() => {});
}

/** Makes a folder's entries durable, on the systems that can sync a folder. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const descriptor = openSync(folder, 'r');
  try {
    await sync(descriptor);
  } catch (error) {
    if (systemCode(error) !== 'EINVAL') throw error;
  } finally {
    closeSync(descriptor);
  }
}
