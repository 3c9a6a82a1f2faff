import {
  closeSync,
  fstatSync,
  linkSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, posix } from 'node:path';
import { unescape } from 'node:querystring';
import { DeltactlError } from '../errors.js';
import { encodePath } from './address.js';
import { sliceLines } from './lines.js';
import { LocalReader } from './local-reader.js';
import { LocalWriter, makeFolder, syncFolder } from './local-writer.js';
import type { FileInfo, FileReader, FileWriter, FolderEntry, StagedFile, Storage } from './storage.js';
import { ioError, isAbsent, readError, systemCode } from './system-errors.js';

/** Absolute, or with an empty, `.` or `..` step. */
const IRREGULAR_PATH = /(^|\/)\.{0,2}(\/|$)/;

/** A table in a folder. Reads are synchronous system calls: a trip through the thread pool costs more than they do. */
export class LocalStorage implements Storage {
  readonly remote = null;
  private realLocation: string | undefined;

  constructor(readonly location: string) {}

  pathOf(uri: string): string {
    const local = uri.replace(/^file:(\/\/(localhost)?)?\/(?!\/)/i, '/');
    if (/^[a-z][a-z\d+.-]*:\//i.test(local)) {
      throw new DeltactlError(
        'unsupported-feature',
        `The table refers to ${uri}, which is not a local file.`,
        'Use an engine that can reach that storage.',
      );
    }
    return local.includes('%') ? unescape(local) : local;
  }

  absoluteUri(path: string): string {
    return `file://${encodePath(posix.normalize(this.resolve(path)))}`;
  }

  async hasFolder(folder: string): Promise<boolean> {
    return this.ifPresent('read', folder, (full) => statSync(full, { throwIfNoEntry: false }))?.isDirectory() ?? false;
  }

  async list(folder: string): Promise<string[]> {
    return this.ifPresent('list', folder, (path) => readdirSync(path)) ?? [];
  }

  async entries(folder: string): Promise<FolderEntry[]> {
    return (this.ifPresent('list', folder, (path) => readdirSync(path, { withFileTypes: true })) ?? []).map(
      (entry) => ({
        name: entry.name,
        kind: entry.isFile() ? 'file' : entry.isDirectory() ? 'folder' : 'other',
      }),
    );
  }

  relativePath(path: string): string | null {
    if (!IRREGULAR_PATH.test(path)) return path;
    // After a link, `..` does not undo the step before it.
    if (path.split('/').includes('..')) return null;
    const normal = posix.normalize(path);
    return isAbsolute(normal) ? (below(this.location, normal) ?? below(this.realRoot(), normal)) : normal;
  }

  async realPath(path: string): Promise<string | null> {
    const real = this.ifPresent('read', path, (full) => realpathSync.native(full));
    return real && (below(this.realRoot(), real) ?? real);
  }

  async stat(path: string): Promise<FileInfo | null> {
    const info = this.ifPresent('read', path, (full) => statSync(full, { throwIfNoEntry: false }));
    return info ? { size: info.size, modifiedAt: Math.floor(info.mtimeMs) } : null;
  }

  async read(path: string): Promise<Buffer> {
    try {
      return readFileSync(this.resolve(path));
    } catch (error) {
      throw readError(this.resolve(path), error);
    }
  }

  async readLines(path: string, onSlice: (text: string) => void): Promise<number> {
    try {
      const file = openSync(this.resolve(path), 'r');
      try {
        const { size, mtimeMs } = fstatSync(file);
        sliceLines(size, (target, offset) => readSync(file, target, offset, target.length - offset, null), onSlice);
        return Math.floor(mtimeMs);
      } finally {
        closeSync(file);
      }
    } catch (error) {
      throw readError(this.resolve(path), error);
    }
  }

  async open(path: string): Promise<FileReader> {
    return new LocalReader(this.resolve(path));
  }

  create(path: string): Promise<FileWriter> {
    return LocalWriter.create(this.resolve(path));
  }

  /** A rename would overwrite another writer's file; a hard link fails instead. */
  async createIfAbsent(path: string, content: Uint8Array): Promise<boolean> {
    const target = this.resolve(path);
    const draft = draftOf(target);
    try {
      await makeFolder(dirname(target));
      writeFileSync(draft, content, { flag: 'wx', flush: true });
      linkSync(draft, target);
      await syncFolder(dirname(target));
      return true;
    } catch (error) {
      if (isTaken(error)) return false;
      throw ioError('write', target, error);
    } finally {
      // A draft that stays does no harm, and must not hide the outcome.
      await this.delete(draft).catch(() => {});
    }
  }

  async stage(path: string): Promise<StagedFile> {
    const target = this.resolve(path);
    const draft = draftOf(target);
    const writer = await LocalWriter.create(draft);
    return {
      append: (parts) => writer.append(parts),
      close: () => writer.discard(),
      publish: async (replace) => {
        const info = await writer.finish();
        try {
          if (replace) forgetHadoopChecksum(target);
          (replace ? renameSync : linkSync)(draft, target);
          await syncFolder(dirname(target));
          return info;
        } catch (error) {
          if (isTaken(error)) return null;
          throw ioError('write', target, error);
        }
      },
    };
  }

  async rename(path: string, newPath: string): Promise<void> {
    const source = this.resolve(path);
    try {
      forgetHadoopChecksum(source);
      renameSync(source, this.resolve(newPath));
      await syncFolder(dirname(source));
    } catch (error) {
      throw ioError('move', source, error);
    }
  }

  async delete(path: string): Promise<boolean> {
    return this.ifPresent('delete', path, unlinkSync) !== null;
  }

  async deleteFolder(path: string): Promise<boolean> {
    try {
      rmdirSync(this.resolve(path));
      return true;
    } catch (error) {
      if (isAbsent(error) || systemCode(error) === 'ENOTEMPTY' || systemCode(error) === 'EEXIST') return false;
      throw ioError('delete', this.resolve(path), error);
    }
  }

  private ifPresent<T>(verb: string, path: string, act: (fullPath: string) => T): T | null {
    try {
      return act(this.resolve(path));
    } catch (error) {
      if (isAbsent(error)) return null;
      throw ioError(verb, this.resolve(path), error);
    }
  }

  private realRoot(): string {
    return (this.realLocation ??= realpathSync.native(this.location));
  }

  private resolve(path: string): string {
    if (path === '.') return this.location;
    return isAbsolute(path) ? path : `${this.location}/${path}`;
  }
}

function below(folder: string, path: string): string | null {
  return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : null;
}

/** Making a folder fails with the same code where a file is in its way. */
function isTaken(error: unknown): boolean {
  return systemCode(error) === 'EEXIST' && (error as NodeJS.ErrnoException).syscall === 'link';
}

function draftOf(target: string): string {
  return `${dirname(target)}/.${basename(target)}.${crypto.randomUUID()}.tmp`;
}

/** Spark keeps a checksum beside each local file, and would refuse other content under the same name. */
function forgetHadoopChecksum(path: string): void {
  rmSync(`${dirname(path)}/.${basename(path)}.crc`, { force: true });
}
