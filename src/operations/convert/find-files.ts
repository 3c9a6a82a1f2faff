// Which files of a folder hold its rows.
import { DeltactlError } from '../../errors.js';
import type { FolderEntry, Storage } from '../../storage/storage.js';
import { LOG_FOLDER } from '../../table/log-listing.js';
import type { Context } from '../context.js';
import { marksTable } from '../vacuum/walk.js';
import { walkFolders } from '../walk-folders.js';
import { SINK_LOG, withoutUncommitted } from './sink-log.js';

export interface FoundFiles {
  /** Sorted. They need not all be Parquet. */
  paths: string[];
  /** Parquet files by their names, which readers pass over. */
  passedOver: string[];
}

/** Follows links, as the readers of a Parquet folder do. */
export async function findFiles(storage: Storage, context: Context): Promise<FoundFiles> {
  const found: FoundFiles = { paths: [], passedOver: [] };
  const links = new LinkTargets(storage);
  await walkFolders(storage, context, async (prefix, entries, enter) => {
    assertNoTable(storage, prefix, entries);
    for (const { name, kind } of entries) {
      const path = prefix + name;
      const isHidden = name[0] === '_' || name[0] === '.';
      if (isHidden && name.endsWith('.parquet')) found.passedOver.push(path);
      if (isHidden && (kind === 'file' || !name.includes('='))) continue;
      if (kind === 'other') await links.follow(path);
      if (kind === 'folder' || (kind === 'other' && (await storage.hasFolder(path)))) enter(path);
      else if (!name.endsWith('._COPYING_')) found.paths.push(path);
    }
  });
  found.paths.sort();
  await links.assertDistinct(found.paths);
  return (await storage.hasFolder(SINK_LOG)) ? withoutUncommitted(storage, found) : found;
}

/** Such a table keeps replaced files beside its live ones, and only its own log tells them apart. */
function assertNoTable(storage: Storage, prefix: string, entries: FolderEntry[]): void {
  const marker = entries.find(({ name }) => marksTable(name) && (prefix !== '' || name !== LOG_FOLDER));
  if (!marker) return;
  throw new DeltactlError(
    'unsafe',
    `${storage.location} holds a table with a log of its own (${prefix}${marker.name}), so its files may repeat rows.`,
    'Convert a folder that holds only Parquet files.',
  );
}

class LinkTargets {
  private readonly followed = new Map<string, string>();

  constructor(private readonly storage: Storage) {}

  /** Following each target once ends any cycle. */
  async follow(path: string): Promise<void> {
    const real = await this.storage.realPath(path);
    if (real === null)
      throw new DeltactlError('missing-file', `The link ${path} leads nowhere.`, 'Mend or remove it, and try again.');
    claim(this.followed, real, path);
  }

  async assertDistinct(paths: string[]): Promise<void> {
    const files = new Map<string, string>();
    for (const path of this.followed.size > 0 ? paths : [])
      claim(files, (await this.storage.realPath(path)) ?? path, path);
  }
}

function claim(names: Map<string, string>, real: string, path: string): void {
  if (names.has(real)) {
    const message = `${names.get(real)} and ${path} lead to the same place, whose rows would count twice.`;
    throw new DeltactlError('unsafe', message, 'Remove the link, and try again.');
  }
  names.set(real, path);
}
