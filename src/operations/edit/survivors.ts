// What stays of the files that lose rows: the same files under new deletion vectors, or copies without those rows.
import type { ResourceOptions } from '../../rewrite/resources.js';
import type { NewFile } from '../../rewrite/rewriter.js';
import { type AddFile, totalSize } from '../../table/actions.js';
import { inlineVector, withVector, writeVectors } from '../../table/deletion-vector-writer.js';
import type { Context } from '../context.js';
import type { NewFiles } from '../new-rows/new-files.js';
import { rewriting } from '../new-rows/rewriting.js';
import { rewriteBin } from '../optimize/rewrite-bin.js';
import type { Thinned } from './removals.js';

const FILES_IN_PROGRESS_PER_THREAD = 3;

export async function markDeleted(thinned: Thinned[], files: NewFiles): Promise<AddFile[]> {
  const bitmaps = thinned.map(({ deleted }) => deleted);
  const vectors = await writeVectors(files.target.storage, bitmaps, (file) => files.hold([file]));
  return thinned.map(({ add, rowCount }, index) => withVector(add, vectors[index], rowCount));
}

/** One copy for each file, so that the table keeps its layout. The rows go as they do in a purge. */
export async function copyRemaining(
  thinned: Thinned[],
  files: NewFiles,
  options: ResourceOptions,
  context: Context,
): Promise<AddFile[]> {
  if (thinned.length === 0) return [];
  const { target } = files;
  const inputs = thinned.map(({ add, deleted }) => ({ ...add, deletionVector: inlineVector(deleted) }));
  context.progress.start('Rewriting', totalSize(inputs), 'bytes');
  const copies = await rewriting(
    { storage: target.storage, files: inputs },
    target,
    options,
    context,
    async (rewriter, sources) => {
      const copy = (at: number): Promise<NewFile[]> =>
        rewriteBin(rewriter, { files: [inputs[at]], cube: null, longRuns: false }, [sources[at]], {});
      return (await rewriter.pool.inTurn(inputs.length, FILES_IN_PROGRESS_PER_THREAD, copy)).flat();
    },
  );
  files.hold(copies);
  return copies.map(({ add }) => ({ ...add, dataChange: true }));
}
