import type { Engine } from '../../sql/engine.js';
import { type Metadata, totalSize } from '../../table/actions.js';
import type { Transaction } from '../../table/commit.js';
import { columnNames } from '../../table/schema.js';
import type { Table } from '../../table/table.js';
import type { Context } from '../context.js';
import { batchActions } from '../new-rows/batch.js';
import type { NewFiles } from '../new-rows/new-files.js';
import { mustHold } from '../new-rows/row-rules.js';
import type { ChangeType, RowWriter } from '../new-rows/row-writer.js';
import { translatorFor } from '../new-rows/table-expressions.js';
import type { Source } from '../sources/source.js';
import type { Destination } from './destination.js';
import { modeOf, type WriteOptions } from './options.js';
import { nothingWritten, type WriteResult } from './result.js';

/** One attempt at writing a source's rows to one version of the table. */
export class WriteJob {
  constructor(
    readonly table: Table,
    readonly source: Source,
    readonly destination: Destination,
    readonly files: NewFiles,
    readonly options: WriteOptions,
    readonly context: Context,
  ) {}

  /** Whether the table is among its own sources. */
  get readsItself(): boolean {
    return this.source.tableIds.includes(this.destination.definition.metadata.id);
  }

  /** Finishes the writer. Returns new metadata if identity values were given out. */
  async writeRows(engine: Engine, writer: RowWriter, changeType?: ChangeType): Promise<Metadata | undefined> {
    const { source } = this;
    const { definition } = this.destination;
    const { replaceWhere } = this.options;
    const translator = translatorFor(definition, this.files.clock);
    const rules = replaceWhere === undefined ? [] : [mustHold(definition, '--replace-where', replaceWhere, translator)];
    for (const rows of await source.rowSets(engine))
      await writer.add({ ...rows, rules, changeType, locate: source.locate });
    return writer.finish();
  }

  /** All but the removal of rows, under the names that Spark's history uses. */
  transaction(marks: Metadata | undefined): Omit<Transaction, 'dependence'> {
    const { options, files } = this;
    const { definition, clustering, actions, snapshot } = this.destination;
    return {
      operation: 'WRITE',
      parameters: {
        mode: modeOf(options) === 'overwrite' ? 'Overwrite' : 'Append',
        partitionBy: definition.partitionColumns.map(({ field }) => field.name),
        ...(options.replaceWhere !== undefined && { predicate: options.replaceWhere }),
        ...(snapshot.version < 0 && clustering.length > 0 && { clusterBy: columnNames(clustering) }),
      },
      metrics: { numFiles: files.adds.length, numOutputRows: files.rowCount, numOutputBytes: totalSize(files.adds) },
      actions: { ...actions, metaData: marks ?? actions.metaData, add: files.adds, txn: batchActions(options.txn) },
    };
  }

  /** Before the commit, and without any removal. */
  result(): WriteResult {
    const { destination, files } = this;
    return {
      ...nothingWritten(destination.snapshot, this.options),
      created: destination.snapshot.version < 0,
      numOutputRows: files.rowCount,
      numFiles: files.adds.length,
      numOutputBytes: totalSize(files.adds),
      schemaChanged: destination.actions.metaData !== undefined,
    };
  }
}
