// Source files in an object store. They are named by URL while they are being found, and then copied to this machine.
import { posix } from 'node:path';
import { isStoreUrl } from '../../storage/address.js';
import { mapOverlapped } from '../../storage/bulk.js';
import { openStorage } from '../../storage/open.js';
import type { ScratchFolder } from '../../storage/scratch-folder.js';
import type { Storage } from '../../storage/storage.js';
import { appendCopy, writeWhole } from '../../storage/whole-file.js';

/** Each holds a block in memory. */
const FILES_AT_ONCE = 8;

/** The file's folder, and its name there. */
export function splitUrl(url: string): [Storage, string] {
  return [openStorage(url.slice(0, url.lastIndexOf('/'))), posix.basename(url)];
}

export async function isRemoteFile({ location }: Storage): Promise<boolean> {
  const isWholeBucket = location.split('/').length === 3;
  if (isWholeBucket) return false;
  const [folder, name] = splitUrl(location);
  return (await folder.stat(name)) !== null;
}

/** Gives each file whose path is a URL the path of a copy. */
export async function fetchRemoteFiles(
  files: { path: string }[],
  scratch: ScratchFolder,
  signal: AbortSignal,
): Promise<void> {
  const remote = files.filter(({ path }) => isStoreUrl(path));
  if (remote.length === 0) return;
  const fetch = async (file: { path: string }): Promise<void> => {
    const path = scratch.newPath(/\.gz$/i.test(file.path) ? '.gz' : '');
    await writeWhole(scratch.storage, path, (copy) => appendCopy(copy, ...splitUrl(file.path), signal));
    file.path = path;
  };
  await mapOverlapped(splitUrl(remote[0].path)[0], remote, fetch, FILES_AT_ONCE);
}
