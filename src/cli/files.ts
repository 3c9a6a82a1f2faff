// Files that flags name, outside any table.
import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { DeltactlError } from '../errors.js';
import { isStoreUrl } from '../storage/address.js';
import { LocalStorage } from '../storage/local.js';
import { ioError } from '../storage/system-errors.js';

/** `-` is standard input. */
export function readTextFile(path: string, hint: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path === '-' ? 0 : path));
  } catch (error) {
    throw new DeltactlError('bad-argument', ioError('read', path, error).message, hint);
  }
}

export interface ReplaceableFile {
  /** Absolute, with links followed. */
  path: string;
  /** Readers see the old text or the new, and never a part. `render` gets the old, which is empty at first. */
  replace(render: (previous: string) => string): Promise<void>;
  /** `replace`, for content of any size. */
  fill(blocks: AsyncIterable<Buffer> | Buffer[]): Promise<void>;
}

/** Refuses at once a path that could not be written later. A link is followed, not replaced. */
export function replaceableFile(path: string, flag: string): ReplaceableFile {
  if (isStoreUrl(path))
    throw new DeltactlError('bad-argument', `${flag} cannot write to an object store.`, 'Give it a local file.');
  let target = resolve(path);
  try {
    target = existsSync(target) ? realpathSync(target) : join(realpathSync(dirname(target)), basename(target));
    if (statSync(target, { throwIfNoEntry: false })?.isFile() === false) throw new Error('it is not a regular file');
    accessSync(dirname(target), constants.W_OK);
  } catch (error) {
    const hint = `Give ${flag} a file in a folder that this user may write to.`;
    throw new DeltactlError('bad-argument', ioError('write', path, error).message, hint);
  }
  const [storage, name] = [new LocalStorage(dirname(target)), basename(target)];
  const fill: ReplaceableFile['fill'] = async (blocks) => {
    const draft = await storage.stage(name);
    try {
      for await (const block of blocks) await draft.append([block]);
      await draft.publish(true);
    } finally {
      await draft.close();
    }
  };
  return {
    path: target,
    fill,
    replace: async (render) =>
      fill([Buffer.from(render((await storage.stat(name)) ? String(await storage.read(name)) : ''))]),
  };
}
