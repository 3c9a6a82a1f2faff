import { DeltactlError } from '../../errors.js';
import { Engine } from '../../sql/engine.js';
import { sumOf } from '../../sum.js';
import type { Transaction } from '../../table/commit.js';
import type { Definition } from '../../table/definition.js';
import { formatPath, samePath, type StructType } from '../../table/schema.js';
import type { Table } from '../../table/table.js';
import { agreedUpgrade } from '../alter/consent.js';
import { assertAllowed } from '../alter/rules.js';
import type { Context } from '../context.js';
import {
  type Edit,
  editing,
  type EditOptions,
  type EditResult,
  type FileFigures,
  untilCommitted,
} from '../edit/edit.js';
import { type Batch, batchActions, isApplied } from '../new-rows/batch.js';
import { evolved } from '../new-rows/evolution.js';
import { SourceOpener } from '../sources/opener.js';
import type { SourceOptions } from '../sources/options.js';
import { type Clause, parseClauses, type Side, UPSERT } from './clauses.js';
import { planMerge } from './plan.js';
import { type MergeOutcome, MergeRun } from './run.js';

export interface MergeOptions extends EditOptions, SourceOptions {
  sources: string[];
  on: string[][];
  when?: string[];
  mergeSchema?: boolean;
  upgradeProtocol?: boolean;
  txn?: Batch;
}

export interface MergeResult extends EditResult {
  /** The batch of `--txn` was there already. */
  alreadyApplied: boolean;
  schemaChanged: boolean;
  numSourceRows: number;
  numTargetRowsInserted: number;
  numTargetRowsUpdated: number;
  numTargetRowsDeleted: number;
}

const NO_ROWS: MergeOutcome = { numSourceRows: 0, counts: new Map() };

export async function merge(table: Table, options: MergeOptions, context: Context): Promise<MergeResult> {
  const { warnings } = table;
  const clauses = options.when ? parseClauses(options.when) : UPSERT;
  const sources = new SourceOpener(options, context, warnings);
  try {
    return await untilCommitted(table, options, async (snapshot) => {
      const before = snapshot.definition;
      const unchanged = (): Promise<MergeResult> =>
        editing(table, snapshot, before, options, context, (edit) => commit(edit, before, NO_ROWS, {}));
      if (isApplied(snapshot, options.txn)) {
        await sources.skip();
        return { ...(await unchanged()), alreadyApplied: true };
      }
      const source = await sources.open(before.schema);
      if (source.schema.fields.length === 0) {
        if (!clauses.some(({ side }) => side === 'not-matched-by-source')) return unchanged();
        const message = 'The source is empty, without even a header, so it does not say which rows are gone.';
        throw new DeltactlError('bad-argument', message, 'A command that failed may have left it so.');
      }
      const definition = definitionAfter(before, source.schema, clauses, options, warnings);
      return editing(table, snapshot, definition, options, context, async (edit) => {
        const plan = planMerge(definition, source, options.on, clauses, edit.files.clock);
        // The source's rows depend on all of the table's.
        if (source.tableIds.includes(before.metadata.id)) await edit.reads.select();
        const outcome = await Engine.with(options, context, (engine) =>
          new MergeRun(engine, edit, source, plan).execute(),
        );
        return commit(edit, before, outcome, describe(plan.predicate, clauses), options.txn);
      });
    });
  } finally {
    sources.close();
  }
}

/** Clauses may read columns that the table is not to get, such as a flag that marks deletes. */
function definitionAfter(
  before: Definition,
  source: StructType,
  clauses: Clause[],
  options: MergeOptions,
  warnings: Set<string>,
): Definition {
  const { mergeSchema = false } = options;
  if (!mergeSchema && clauses !== UPSERT) {
    const isNamed = (name: string): boolean =>
      options.when!.some((text) => text.toLowerCase().includes(name.toLowerCase()));
    for (const { name } of clauses.some(({ assignments }) => assignments === '*') ? source.fields : [])
      if (!before.findColumn([name]) && !isNamed(name))
        warnings.add(`The table has no column ${formatPath([name])}, so * leaves it out. --merge-schema would add it.`);
    return before;
  }
  const isAssigned = (name: string): boolean =>
    clauses.some(
      ({ assignments }) =>
        assignments === '*' ||
        assignments.some(({ path }) => samePath([name], [path[0]]) || samePath(['t', name], path.slice(0, 2))),
    );
  const after = evolved(
    before,
    { ...source, fields: source.fields.filter(({ name }) => isAssigned(name)) },
    mergeSchema,
  );
  if (after === before) return before;
  assertAllowed(before, after);
  agreedUpgrade(before, after, options, warnings);
  return after;
}

function describe(predicate: string, clauses: Clause[]): Transaction['parameters'] {
  const listed = (wanted: Side): string =>
    JSON.stringify(
      clauses
        .filter(({ side }) => side === wanted)
        .map(({ condition, action }) => ({ predicate: condition, actionType: action })),
    );
  return {
    predicate: [predicate],
    matchedPredicates: listed('matched'),
    notMatchedPredicates: listed('not-matched'),
    notMatchedBySourcePredicates: listed('not-matched-by-source'),
  };
}

async function commit(
  edit: Edit,
  before: Definition,
  { numSourceRows, counts, metaData }: MergeOutcome,
  parameters: Transaction['parameters'],
  batch?: Batch,
): Promise<MergeResult> {
  const { definition } = edit;
  const rows = (action: Clause['action'], side?: Side): number =>
    sumOf([...counts], ([step, count]) => (step.action === action && step.side === (side ?? step.side) ? count : 0));
  const totals = {
    numSourceRows,
    numTargetRowsInserted: rows('insert'),
    numTargetRowsUpdated: rows('update'),
    numTargetRowsDeleted: rows('delete'),
  };
  const metrics = (figures: FileFigures): Transaction['metrics'] => ({
    ...totals,
    numOutputRows: edit.files.rowCount + figures.numCopiedRows,
    numTargetRowsCopied: figures.numCopiedRows,
    numTargetRowsMatchedUpdated: rows('update', 'matched'),
    numTargetRowsMatchedDeleted: rows('delete', 'matched'),
    numTargetRowsNotMatchedBySourceUpdated: rows('update', 'not-matched-by-source'),
    numTargetRowsNotMatchedBySourceDeleted: rows('delete', 'not-matched-by-source'),
    numTargetFilesAdded: figures.numAddedFiles,
    numTargetFilesRemoved: figures.numRemovedFiles,
    numTargetBytesAdded: figures.numAddedBytes,
    numTargetBytesRemoved: figures.numRemovedBytes,
    numTargetChangeFilesAdded: figures.numAddedChangeFiles,
    numTargetDeletionVectorsAdded: figures.numDeletionVectorsAdded,
    numTargetDeletionVectorsRemoved: figures.numDeletionVectorsRemoved,
    numTargetDeletionVectorsUpdated: figures.numDeletionVectorsUpdated,
  });
  const schemaChanged = definition !== before;
  const actions = {
    protocol: definition.protocol === before.protocol ? undefined : definition.protocol,
    metaData: metaData ?? (schemaChanged ? definition.metadata : undefined),
    txn: batchActions(batch),
  };
  const result = await edit.commit({ operation: 'MERGE', parameters, metrics, actions });
  return { ...result, ...totals, schemaChanged, alreadyApplied: false };
}
