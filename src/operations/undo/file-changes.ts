// What restore and revert share: the difference between two versions, and the commit that undoes it.
import { mapOverlapped } from '../../storage/bulk.js';
import type { Storage } from '../../storage/storage.js';
import { type AddFile, fileKey, removalOf, totalSize } from '../../table/actions.js';
import type { Transaction } from '../../table/commit.js';
import type { Definition } from '../../table/definition.js';
import { PathFilter } from '../../table/path-filter.js';
import { assignsRowIds } from '../../table/row-tracking.js';
import type { Snapshot } from '../../table/snapshot.js';
import { withRowCount } from '../row-count.js';

export interface FileChanges {
  restored: AddFile[];
  removed: AddFile[];
}

export interface FileFigures {
  numRestoredFiles: number;
  numRemovedFiles: number;
  restoredFilesSize: number;
  removedFilesSize: number;
}

/** What it takes to get from `present` to `wanted`. A file under another deletion vector is another file. */
export async function changesBetween(present: Snapshot, wanted: Snapshot): Promise<FileChanges> {
  // Two versions that start from one checkpoint can differ only in the files that later commits name.
  const base = present.segment.checkpoint?.paths[0];
  const named =
    base !== undefined && base === wanted.segment.checkpoint?.paths[0]
      ? PathFilter.of(present.recent.paths().concat(wanted.recent.paths()))
      : null;
  const [has, wants] = [await positionsByKey(present, named), await positionsByKey(wanted, named)];
  return { restored: await filesOnlyIn(wanted, wants, has), removed: await filesOnlyIn(present, has, wants) };
}

async function positionsByKey(snapshot: Snapshot, among: PathFilter | null): Promise<Map<string, number>> {
  const files = await snapshot.files();
  const selected = among ? await files.mayHavePath(among) : undefined;
  const positions = new Map<string, number>();
  let position = -1;
  for await (const batch of files.stream(selected, ['deletionVector'])) {
    for (const file of batch) {
      position = selected ? selected.indexOf(1, position + 1) : position + 1;
      positions.set(fileKey(file), position);
    }
  }
  return positions;
}

async function filesOnlyIn(
  snapshot: Snapshot,
  own: Map<string, number>,
  other: Map<string, number>,
): Promise<AddFile[]> {
  const files = await snapshot.files();
  const selected = new Uint8Array(files.count);
  for (const [key, position] of own) if (!other.has(key)) selected[position] = 1;
  return files.actions(selected);
}

export function figuresOf({ restored, removed }: FileChanges): FileFigures {
  return {
    numRestoredFiles: restored.length,
    numRemovedFiles: removed.length,
    restoredFilesSize: totalSize(restored),
    removedFilesSize: totalSize(removed),
  };
}

/** `definition` is the table's once the commit is made. */
export async function fileActions(
  storage: Storage,
  definition: Definition,
  { restored, removed }: FileChanges,
  dataChange: boolean,
): Promise<Transaction['actions']> {
  // A file from before row tracking gets row ids now.
  const givesIds = assignsRowIds(definition);
  const add = await mapOverlapped(storage, restored, async (file) => ({
    ...(givesIds && file.baseRowId == null ? await withRowCount(storage, file) : file),
    dataChange,
  }));
  const now = Date.now();
  return { add, remove: removed.map((file) => removalOf(file, now, dataChange)) };
}
