import { assertIcebergRules } from '../../data/iceberg-rules.js';
import { type Intake, Layout } from '../../data/layout.js';
import { Pool } from '../../rewrite/pool.js';
import { divideResources, type ResourceOptions, threadsWorthStarting } from '../../rewrite/resources.js';
import { type NewFile, Rewriter } from '../../rewrite/rewriter.js';
import { type Source, Survey } from '../../rewrite/survey.js';
import type { Storage } from '../../storage/storage.js';
import { type AddFile, totalSize } from '../../table/actions.js';
import { statisticsColumns } from '../../table/statistics-columns.js';
import type { Context } from '../context.js';
import { codecFor } from '../optimize/settings.js';
import type { Target } from './new-files.js';

export interface RewriteInputs {
  storage: Storage;
  files: AddFile[];
  /** For files that are not the table's own. */
  intake?: Intake;
}

/** Gives `write` a rewriter for the target, with the memory that SQL has left. If it fails, no new file stays. */
export async function rewriting(
  { storage, files, intake }: RewriteInputs,
  { definition, clustering, ...target }: Target,
  options: ResourceOptions,
  { signal, progress }: Context,
  write: (rewriter: Rewriter, sources: Source[]) => Promise<NewFile[]>,
): Promise<NewFile[]> {
  const bytes = totalSize(files);
  const survey = new Survey(storage, definition, signal, intake);
  const resources = divideResources(options, threadsWorthStarting(bytes), process.memoryUsage.rss());
  const pool = new Pool(storage, resources, survey, signal);
  let rewriter: Rewriter | undefined;
  try {
    const sources = await survey.of(files);
    const isChecked = intake && !intake.hasCopies;
    const layout = new Layout(definition, isChecked ? [] : survey.relaxedFields, intake);
    assertIcebergRules(definition, layout.schema);
    const codec = codecFor(definition, {}, survey.usualCodec);
    const format = { layout, codec, statisticsColumns: statisticsColumns(definition, clustering) };
    rewriter = new Rewriter(target.storage, format, pool, bytes, (done) => progress.advance(done));
    return await write(rewriter, sources);
  } catch (error) {
    await rewriter?.discardDrafts();
    throw error;
  } finally {
    void pool.stop();
  }
}
