// Whether the files of an earlier version are still there.
import { statAll } from '../../storage/bulk.js';
import type { FileInfo, Storage } from '../../storage/storage.js';
import { type AddFile, fileKey } from '../../table/actions.js';
import { vectorPath } from '../../table/deletion-vector.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';

/** The members of an add that `absenceOf` looks at, besides its path. */
export const PRESENCE_MEMBERS: ('size' | 'deletionVector')[] = ['size', 'deletionVector'];

/** Says which of a logical file's parts is missing or cut, if any is. */
function absenceOf(
  { path, size, deletionVector }: AddFile,
  [dataFile, vectorFile]: string[],
  infos: Map<string, FileInfo | null>,
): string | null {
  const info = infos.get(dataFile);
  if (!info) return `${path} is missing`;
  if (info.size !== size) return `${path} has ${info.size} bytes in place of ${size}`;
  if (!deletionVector || !vectorFile) return null;
  const vectorInfo = infos.get(vectorFile);
  if (!vectorInfo) return `${vectorFile} is missing`;
  return vectorInfo.size < (deletionVector.offset ?? 1) + deletionVector.sizeInBytes
    ? `${vectorFile} is cut short`
    : null;
}

function partsOf(storage: Storage, { path, deletionVector }: AddFile): string[] {
  const vectorFile = deletionVector && vectorPath(storage, deletionVector);
  return vectorFile ? [storage.pathOf(path), vectorFile] : [storage.pathOf(path)];
}

/** The reason for each file that is not there, by its key. */
export async function absentFiles(
  storage: Storage,
  batches: AsyncIterable<AddFile[]> | Iterable<AddFile[]>,
  context?: Context,
): Promise<Map<string, string>> {
  const absent = new Map<string, string>();
  for await (const batch of batches) {
    const parts = batch.map((file) => partsOf(storage, file));
    const paths = parts.flat();
    const infos = new Map((await statAll(storage, paths)).map((info, index) => [paths[index], info]));
    for (const [index, file] of batch.entries()) {
      const reason = absenceOf(file, parts[index], infos);
      if (reason) absent.set(fileKey(file), reason);
    }
    context?.progress.advance(batch.length);
    if (context) await takeTurn(context);
  }
  return absent;
}

export function describeAbsent(absent: Map<string, string>): string {
  const [first] = absent.values();
  return absent.size === 1 ? first : `${first}, and ${absent.size - 1} more of its files are gone too`;
}
