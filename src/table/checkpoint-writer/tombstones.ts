import { sumOf } from '../../sum.js';
import { type AddFile, canonicalPath, fileKey, type RemoveFile } from '../actions.js';
import type { CheckpointFiles } from '../checkpoint-files.js';
import type { FileList } from '../file-list.js';
import { PathFilter } from '../path-filter.js';
import type { Snapshot } from '../snapshot.js';

/** The unexpired tombstones, as a checkpoint holds them. */
export async function* tombstonesSince(
  snapshot: Snapshot,
  cutoff: number,
  forgotten: Set<string>,
): AsyncGenerator<RemoveFile[]> {
  const tombstones = await snapshot.tombstones();
  // The checkpoints of delta-rs 0.18 keep the tombstone of a restored file. After its add, it would hide the file.
  const live = await liveKeysAmong(await snapshot.files(), tombstones.stored);
  for await (const removes of tombstones.stream()) {
    yield removes
      .filter(
        (remove) =>
          (remove.deletionTimestamp ?? 0) >= cutoff && !live.has(fileKey(remove)) && !forgotten.has(fileKey(remove)),
      )
      .map(asStored);
  }
}

async function liveKeysAmong(files: FileList<AddFile>, tombstones: CheckpointFiles[]): Promise<Set<string>> {
  if (tombstones.length === 0) return new Set();
  const paths = new PathFilter(
    sumOf(tombstones, ({ count }) => count),
    files.count,
  );
  for (const stored of tombstones) {
    for await (const removes of stored.actions<RemoveFile>(undefined, ['path']))
      for (const { path } of removes) paths.add(canonicalPath(path));
  }
  return new Set((await files.actions(await files.mayHavePath(paths), ['deletionVector'])).map(fileKey));
}

/** An absent partition value means null too, and delta-rs 1.5 fails on a null one here when it next checkpoints. */
function asStored(remove: RemoveFile): RemoveFile {
  const given = remove.partitionValues;
  const partitionValues = given && Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  return { ...remove, partitionValues, dataChange: false };
}
