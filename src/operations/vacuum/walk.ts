import type { FileInfo, FolderEntry, Storage } from '../../storage/storage.js';
import type { Definition } from '../../table/definition.js';
import { LOG_FOLDER } from '../../table/log-listing.js';
import { convertsTo, ICEBERG_FOLDER, isIcebergMetadataName } from '../../table/uniform.js';
import type { Context } from '../context.js';
import { walkFolders } from '../walk-folders.js';

export interface Listing {
  files: Set<string>;
  /** Where the storage lists sizes and times along with names. */
  infos: Map<string, FileInfo>;
  emptyFolders: string[];
  folderCount: number;
}

/** Whether a name shows that a Delta, Hudi or Iceberg table lives around it. */
export function marksTable(name: string): boolean {
  return name === LOG_FOLDER || name === '.hoodie' || isIcebergMetadataName(name);
}

/** Lists what a vacuum may delete. It follows no link, and enters no hidden folder and no other table. */
export async function walkTable(
  storage: Storage,
  definition: Definition,
  context: Context,
  wantsFolder: (folder: string) => boolean,
): Promise<Listing> {
  const partitionNames = definition.partitionColumns.flatMap(({ path, physicalPath }) => [path[0], physicalPath[0]]);
  const visiblePrefixes = ['_change_data', '_delta_index', ...partitionNames.map((name) => `${name}=`)];
  const isHidden = (name: string): boolean =>
    (name[0] === '_' || name[0] === '.') && !visiblePrefixes.some((prefix) => name.startsWith(prefix));

  const listing: Listing = { files: new Set(), infos: new Map(), emptyFolders: [], folderCount: 0 };
  await walkFolders(storage, context, async (prefix, entries, enter) => {
    if (prefix && (entries.some(({ name }) => marksTable(name)) || (await holdsIcebergTable(storage, prefix, entries))))
      return;
    listing.folderCount++;
    if (prefix && entries.length === 0) listing.emptyFolders.push(prefix.slice(0, -1));
    for (const { name, kind, info } of entries) {
      if (isHidden(name)) continue;
      if (kind === 'file') listing.files.add(prefix + name);
      if (info) listing.infos.set(prefix + name, info);
      const isSkipped = kind !== 'folder' || (name === ICEBERG_FOLDER && convertsTo(definition, 'iceberg'));
      if (!isSkipped && wantsFolder(prefix + name)) enter(prefix + name);
    }
  });
  return listing;
}

async function holdsIcebergTable(storage: Storage, prefix: string, entries: FolderEntry[]): Promise<boolean> {
  if (!entries.some(({ name, kind }) => name === ICEBERG_FOLDER && kind === 'folder')) return false;
  return (await storage.list(prefix + ICEBERG_FOLDER)).some(isIcebergMetadataName);
}
