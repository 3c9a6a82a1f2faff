// What delete, update, merge and write --replace-where share: rows go by position, and new ones come in new files.
import { divideResources, type ResourceOptions } from '../../rewrite/resources.js';
import type { Engine } from '../../sql/engine.js';
import { Translator } from '../../sql/expressions.js';
import { tableRows } from '../../sql/table-rows.js';
import { sumOf } from '../../sum.js';
import { type AddFile, removalOf, type RemoveFile, totalSize } from '../../table/actions.js';
import { hasChangeFeed } from '../../table/change-feed.js';
import { clusteringColumns } from '../../table/clustering.js';
import { assertMayChange, Committer, type Transaction } from '../../table/commit.js';
import type { Definition } from '../../table/definition.js';
import { tracksRows } from '../../table/row-tracking.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { takeTurn } from '../../turns.js';
import type { ChangeOptions, ChangeResult, Context } from '../context.js';
import { NewFiles } from '../new-rows/new-files.js';
import { replanOnConflict } from '../replan.js';
import { ReadSet } from './read-set.js';
import { HIDDEN, Removals } from './removals.js';
import { copyRemaining, markDeleted } from './survivors.js';

const MAX_ATTEMPTS = 10;

export interface EditOptions extends ChangeOptions, ResourceOptions {
  /** Lets no value of a removed row into the commit. A deletion vector would repeat its file's bounds. */
  redact?: boolean;
}

/** Under the names of Spark's metrics for a delete. Bytes are estimates in a dry run. */
export type FileFigures = {
  numAddedFiles: number;
  numRemovedFiles: number;
  numAddedBytes: number;
  numRemovedBytes: number;
  numCopiedRows: number;
  numAddedChangeFiles: number;
  numDeletionVectorsAdded: number;
  numDeletionVectorsRemoved: number;
  numDeletionVectorsUpdated: number;
};

export type EditResult = ChangeResult & FileFigures;

export interface EditCommit extends Pick<Transaction, 'operation' | 'parameters'> {
  metrics: (figures: FileFigures) => Transaction['metrics'];
  /** Beside those for files. */
  actions?: Transaction['actions'];
}

/** One attempt at changing the rows of a snapshot. */
export class Edit {
  readonly reads: ReadSet;
  readonly removals: Removals;
  /** As the commit leaves the table. */
  readonly definition: Definition;
  readonly hasFeed: boolean;
  /** For expressions over the table's own rows, as `t`. */
  readonly translator: Translator;
  private readonly startedAt = Date.now();

  constructor(
    private readonly table: Table,
    private readonly snapshot: Snapshot,
    readonly files: NewFiles,
    readonly options: EditOptions,
    readonly context: Context,
  ) {
    this.definition = files.target.definition;
    this.reads = new ReadSet(snapshot, context.timeZone);
    this.removals = new Removals(table.storage, snapshot.definition);
    this.hasFeed = hasChangeFeed(this.definition);
    this.translator = new Translator([{ fields: this.definition.schema.fields, alias: 't' }], files.clock);
  }

  /** The live rows of some files, with the columns `FILE`, `ROW` and, where rows are tracked, `ROW_ID`. */
  async scan(engine: Engine, files: AddFile[]): Promise<string> {
    const hidden = { ...HIDDEN, rowId: tracksRows(this.definition) ? HIDDEN.rowId : undefined };
    this.context.progress.start('Finding rows', files.length, 'files');
    const { sql } = await tableRows(engine, this.table.storage, this.definition, files, { hidden, variants: 'stored' });
    this.context.progress.advance(files.length);
    return sql;
  }

  /** Call it once the engine is closed, whose memory a rewrite can use. It commits nothing if no row has changed. */
  async commit({ operation, parameters, metrics, actions = {} }: EditCommit): Promise<EditResult> {
    const { table, snapshot, files, removals, options, context } = this;
    const { dryRun = false, redact } = options;
    const usesVectors = !redact && this.definition.isActive('deletionVectors', 'delta.enableDeletionVectors');
    const result = { dryRun, readVersion: snapshot.version, version: null };
    const hasWork = files.adds.length + removals.files.length > 0 || actions.metaData !== undefined;
    if (dryRun || !hasWork) return { ...result, ...this.figures(usesVectors, this.estimatedCopies()) };

    const scannedAt = Date.now();
    const survivors = await (usesVectors
      ? markDeleted(removals.thinned, files)
      : copyRemaining(removals.thinned, files, options, context));
    const figures = this.figures(usesVectors, survivors);
    const now = Date.now();
    const removal = (add: AddFile): RemoveFile => removalOf(redact ? { ...add, stats: null } : add, now, true);
    const times = {
      executionTimeMs: now - this.startedAt,
      scanTimeMs: scannedAt - this.startedAt,
      rewriteTimeMs: now - scannedAt,
    };
    const transaction: Transaction = {
      operation,
      parameters,
      metrics: { ...metrics(figures), ...times },
      actions: {
        ...actions,
        add: [...survivors, ...files.adds],
        remove: removals.files.map(removal),
        cdc: files.changes,
      },
      dependence: 'own-files',
    };
    await takeTurn(context);
    const committer = new Committer(table, snapshot, options, (winner, at) => this.reads.assertUntouched(winner, at));
    const { version } = await files.commit(() => committer.commit(transaction));
    return { ...result, version, ...figures };
  }

  private estimatedCopies(): { size: number }[] {
    return this.removals.thinned.map(({ add, rowCount, deleted }) => ({
      size: Math.round(add.size * (1 - deleted.cardinality / rowCount)),
    }));
  }

  /** A file that only gets a new vector counts as neither added nor removed. */
  private figures(usesVectors: boolean, survivors: { size: number }[]): FileFigures {
    const { files, removals } = this;
    const [marked, copied] = usesVectors ? [removals.thinned, []] : [[], removals.thinned];
    const added = [...files.adds, ...(usesVectors ? [] : survivors)];
    const removed = usesVectors ? removals.whole : removals.files;
    return {
      numAddedFiles: added.length,
      numRemovedFiles: removed.length,
      numAddedBytes: totalSize(added),
      numRemovedBytes: totalSize(removed),
      numCopiedRows: sumOf(copied, ({ rowCount, deleted }) => rowCount - deleted.cardinality),
      numAddedChangeFiles: files.changes.length,
      numDeletionVectorsAdded: marked.length,
      numDeletionVectorsRemoved: removals.files.filter(({ deletionVector }) => deletionVector).length,
      numDeletionVectorsUpdated: marked.filter(({ add }) => add.deletionVector).length,
    };
  }
}

/** Runs `attempt` on the latest version, and on the then latest whenever another writer defeats it. */
export async function untilCommitted<T>(
  table: Table,
  options: EditOptions,
  attempt: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  divideResources(options);
  // A checkpoint proves corrupt while files are chosen, which is before anything is written.
  return replanOnConflict(table, MAX_ATTEMPTS, () => table.withSnapshot(table.listing.latest, attempt));
}

/** Whatever `work` writes and does not commit is removed. */
export async function editing<T>(
  table: Table,
  snapshot: Snapshot,
  definition: Definition,
  options: EditOptions,
  context: Context,
  work: (edit: Edit) => Promise<T>,
): Promise<T> {
  await assertMayChange(snapshot, options);
  const target = { storage: table.storage, definition, clustering: clusteringColumns(snapshot) };
  const files = new NewFiles(target, options, context);
  try {
    return await work(new Edit(table, snapshot, files, options, context));
  } finally {
    await files.discard();
  }
}

/** Two statements that must see the same rows. */
export function assertSameCount(found: number, written: number): void {
  if (found !== written) throw new Error(`${found} rows were found, but ${written} were written.`);
}
