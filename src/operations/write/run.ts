import { DeltactlError } from '../../errors.js';
import { assertMayChange, assertVersion } from '../../table/commit.js';
import type { Definition } from '../../table/definition.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import type { Context } from '../context.js';
import { isApplied } from '../new-rows/batch.js';
import { assertTakesValues } from '../new-rows/identity.js';
import { NewFiles } from '../new-rows/new-files.js';
import type { SourceOpener } from '../sources/opener.js';
import type { Source } from '../sources/source.js';
import { assertSameShape, type Destination, existingDestination, newDestination } from './destination.js';
import { WriteJob } from './job.js';
import { assertFreeFolder } from './new-folder.js';
import { modeOf, type WriteOptions } from './options.js';
import { replaceWhere } from './replace-where.js';
import { nothingWritten, type WriteResult } from './result.js';
import { appendOrOverwrite } from './whole-files.js';

/** One `write`, over all its attempts. */
export class WriteRun {
  /** As the last attempt leaves the table. */
  definition: Definition | undefined;

  constructor(
    private readonly table: Table,
    private readonly options: WriteOptions,
    private readonly context: Context,
    private readonly sources: SourceOpener,
  ) {}

  /** A `conflict` means that the rows must be written again, for the table as it now is. */
  attempt(): Promise<WriteResult> {
    const { table } = this;
    // A checkpoint proves corrupt while files are chosen, which is before anything is written.
    return table.listing.latest < 0
      ? this.create()
      : table.withSnapshot(table.listing.latest, (latest) => this.change(latest));
  }

  private async create(): Promise<WriteResult> {
    const { table, options } = this;
    assertVersion(-1, options);
    await assertFreeFolder(table);
    const source = await this.sources.open(null);
    return this.carryOut(source, newDestination(table, source.schema, options), appendOrOverwrite);
  }

  private async change(snapshot: Snapshot): Promise<WriteResult> {
    const { table, options } = this;
    if (isApplied(snapshot, options.txn)) {
      await this.sources.skip();
      return { ...nothingWritten(snapshot, options), alreadyApplied: true };
    }
    await assertMayChange(snapshot, options);
    assertSameShape(snapshot, options);
    const source = await this.sources.open(options.overwriteSchema ? null : snapshot.definition.schema);
    if (source.schema.fields.length === 0 && modeOf(options) === 'overwrite') {
      const message = 'The source is empty, without even a header, so it replaces nothing.';
      const hint = 'A command that failed may have left it so. To remove rows, use "deltactl delete".';
      throw new DeltactlError('bad-argument', message, hint);
    }
    const predicate = options.replaceWhere;
    return this.carryOut(source, existingDestination(table, snapshot, source.schema, options), (job) =>
      predicate === undefined ? appendOrOverwrite(job) : replaceWhere(job, predicate),
    );
  }

  /** Whatever `work` writes and does not commit is removed. */
  private async carryOut(
    source: Source,
    destination: Destination,
    work: (job: WriteJob) => Promise<WriteResult>,
  ): Promise<WriteResult> {
    const { table, options, context } = this;
    const { definition } = destination;
    this.definition = definition;
    for (const { name } of source.schema.fields) assertTakesValues(definition, definition.findColumn([name])!.field);
    const files = new NewFiles(destination, options, context);
    try {
      return await work(new WriteJob(table, source, destination, files, options, context));
    } finally {
      await files.discard();
    }
  }
}
