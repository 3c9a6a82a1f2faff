// A write that only adds files, or swaps all of the table's for its own.
import { isDeepStrictEqual } from 'node:util';
import { hasCode } from '../../errors.js';
import { Engine } from '../../sql/engine.js';
import { type AddFile, type Metadata, removalOf, totalSize } from '../../table/actions.js';
import { Committer, type Transaction } from '../../table/commit.js';
import type { Definition } from '../../table/definition.js';
import { supportedFeatures } from '../../table/features.js';
import type { Snapshot } from '../../table/snapshot.js';
import { takeTurn } from '../../turns.js';
import { assertMayRemoveRows } from '../append-only.js';
import { isApplied } from '../new-rows/batch.js';
import { RowWriter } from '../new-rows/row-writer.js';
import { readyFiles } from './direct.js';
import type { WriteJob } from './job.js';
import { modeOf } from './options.js';
import type { WriteResult } from './result.js';

const MAX_COMMITS = 50;

/** New files stay good for as long as the table's definition does, so most conflicts cost only another commit. */
export async function appendOrOverwrite(job: WriteJob): Promise<WriteResult> {
  const { table, destination, files, options, context } = job;
  let { snapshot } = destination;
  let removed = await replacedFiles(job, snapshot);
  const marks = await writeFiles(job);
  for (let attempt = 1; ; attempt++) {
    const readVersion = snapshot.version < 0 ? null : snapshot.version;
    const result = { ...job.result(), readVersion, numRemovedFiles: removed.length };
    const hasWork = result.created || result.schemaChanged || result.numFiles + removed.length > 0;
    if (options.dryRun || !hasWork) return result;
    await takeTurn(context);
    try {
      const committer = new Committer(table, snapshot, options);
      const { version } = await files.commit(() => committer.commit(transactionOf(job, removed, marks)));
      return { ...result, version };
    } catch (error) {
      if (!hasCode(error, 'conflict') || job.readsItself || attempt === MAX_COMMITS) throw error;
      await table.refresh();
      [snapshot, removed] = await table.withSnapshot(table.listing.latest, async (latest) => {
        if (isApplied(latest, options.txn) || !isSameTable(snapshot.definition, latest.definition)) throw error;
        return [latest, await replacedFiles(job, latest)] as const;
      });
    }
  }
}

async function replacedFiles({ options }: WriteJob, snapshot: Snapshot): Promise<AddFile[]> {
  const files = modeOf(options) === 'overwrite' ? await (await snapshot.files()).actions() : [];
  if (files.length > 0) assertMayRemoveRows(snapshot.definition);
  return files;
}

async function writeFiles(job: WriteJob): Promise<Metadata | undefined> {
  const { source, destination, files, options, context } = job;
  const plain = options.replaceWhere === undefined ? await source.plainFiles() : null;
  const ready = plain && readyFiles(plain, destination.definition, files.clock);
  if (ready) return void (await files.takeIn(ready));
  return Engine.with(options, context, (engine) => job.writeRows(engine, new RowWriter(engine, files)));
}

function transactionOf(job: WriteJob, removed: AddFile[], marks: Metadata | undefined): Transaction {
  const { metrics, actions, ...names } = job.transaction(marks);
  const isOverwrite = modeOf(job.options) === 'overwrite';
  const isBlindAppend = !isOverwrite && !job.readsItself;
  const now = Date.now();
  return {
    ...names,
    metrics: {
      ...metrics,
      ...(isOverwrite && { numRemovedFiles: removed.length, numRemovedBytes: totalSize(removed) }),
    },
    actions: { ...actions, remove: removed.map((add) => removalOf(add, now, true)) },
    dependence: isBlindAppend && job.destination.snapshot.version >= 0 ? 'own-files' : 'whole-table',
    isBlindAppend,
  };
}

function isSameTable(a: Definition, b: Definition): boolean {
  const essentials = ({ protocol, metadata, properties }: Definition): unknown => [
    protocol.minReaderVersion,
    supportedFeatures(protocol),
    metadata.id,
    metadata.schemaString,
    metadata.partitionColumns,
    properties,
  ];
  return isDeepStrictEqual(essentials(a), essentials(b));
}
