// Everything in a table's folder, hidden or not, by how it can be searched.
import { hasCode, messageOf } from '../../../errors.js';
import { magicOf } from '../../../storage/blocks.js';
import { overlapped } from '../../../storage/bulk.js';
import type { Storage } from '../../../storage/storage.js';
import { LOG_FOLDER } from '../../../table/log-listing.js';
import type { Context } from '../../context.js';
import { walkFolders } from '../../walk-folders.js';

export type Content = 'parquet' | 'avro' | 'valueless' | 'other';

export interface Inventory {
  files: string[];
  folders: string[];
  /** Folders that hold a table of their own. */
  otherTables: string[];
}

export async function listEverything(storage: Storage, context: Context): Promise<Inventory> {
  const inventory: Inventory = { files: [], folders: [], otherTables: [] };
  await walkFolders(storage, context, (prefix, entries, enter) => {
    if (prefix && entries.some(({ name }) => name === LOG_FOLDER)) {
      inventory.otherTables.push(prefix.slice(0, -1));
      return;
    }
    for (const { name, kind } of entries) {
      // The log is the table's even where it is a link. Any other link counts as a file, and is searched if it is one.
      const isFolder = kind === 'folder' || prefix + name === LOG_FOLDER;
      (isFolder ? inventory.folders : inventory.files).push(prefix + name);
      if (isFolder) enter(prefix + name);
    }
  });
  for (const paths of [inventory.files, inventory.folders, inventory.otherTables]) paths.sort();
  return inventory;
}

/** By each file's first bytes, since names prove nothing. An error stands for a file that cannot be opened. */
export async function* contentsOf(
  storage: Storage,
  paths: string[],
): AsyncGenerator<[path: string, content: Content | Error]> {
  yield* overlapped(storage, paths, async (path): Promise<[string, Content | Error]> => {
    try {
      return [path, await contentOf(storage, path)];
    } catch (error) {
      return [path, hasCode(error, 'missing-file') ? 'valueless' : new Error(messageOf(error))];
    }
  });
}

async function contentOf(storage: Storage, path: string): Promise<Content> {
  const magic = await magicOf(storage, path);
  const isVector = magic[0] === '\x01' && /deletion_vector_[^/]*\.bin$/.test(path);
  // Hadoop's checksums and deletion vectors hold no values.
  if (magic === '' || magic === 'crc\0' || isVector) return 'valueless';
  return magic === 'PAR1' ? 'parquet' : magic === 'Obj\x01' ? 'avro' : 'other';
}
