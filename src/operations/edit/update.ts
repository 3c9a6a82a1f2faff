import { DeltactlError } from '../../errors.js';
import { Engine } from '../../sql/engine.js';
import { tracksRows } from '../../table/row-tracking.js';
import type { Table } from '../../table/table.js';
import type { Context } from '../context.js';
import { type Locate, PLACE } from '../new-rows/row-errors.js';
import { RowWriter } from '../new-rows/row-writer.js';
import { parseAssignments } from './assignments.js';
import { assertSameCount, type Edit, editing, type EditOptions, type EditResult, untilCommitted } from './edit.js';
import { MatchingRows } from './matching-rows.js';
import { ROW_ID } from './removals.js';
import { type RowValues, selectList, updatedRow } from './row-values.js';

export interface UpdateOptions extends EditOptions {
  set?: string[];
  where?: string;
}

export interface UpdateResult extends EditResult {
  numUpdatedRows: number;
}

export async function update(table: Table, options: UpdateOptions, context: Context): Promise<UpdateResult> {
  const { set = [], where } = options;
  if (set.length === 0)
    throw new DeltactlError('bad-argument', 'Nothing says what to change.', 'Give --set "COL = EXPR".');
  const assignments = set.flatMap(parseAssignments);
  return untilCommitted(table, options, (snapshot) =>
    editing(table, snapshot, snapshot.definition, options, context, async (edit) => {
      const { removals } = edit;
      const row = updatedRow(edit.definition, assignments, edit.translator);
      const matching = await MatchingRows.plan(edit, where);
      if (matching.needsSearch || removals.rowCount > 0) {
        await Engine.with(options, context, async (engine) => {
          await matching.search(engine);
          if (removals.rowCount === 0) return;
          const writer = new RowWriter(engine, edit.files);
          assertSameCount(removals.rowCount, await writeUpdates(writer, edit, row, await matching.rows(engine)));
          await writer.finish();
        });
      }
      const numUpdatedRows = removals.rowCount;
      const result = await edit.commit({
        operation: 'UPDATE',
        parameters: { predicate: where === undefined ? [] : [where] },
        metrics: (figures) => ({ numUpdatedRows, ...figures }),
      });
      return { ...result, numUpdatedRows };
    }),
  );
}

/** `rows` is what follows FROM, with the old rows as `t`. With `locate`, it has the source as `s`. Returns their number. */
export async function writeUpdates(
  writer: RowWriter,
  { hasFeed, definition }: Edit,
  row: RowValues,
  rows: string,
  locate?: Locate,
): Promise<number> {
  if (hasFeed) await writer.addOldRows(`SELECT t.* FROM ${rows}`, 'update_preimage');
  const isTracked = tracksRows(definition);
  const hidden = [isTracked ? `t.${ROW_ID}` : `NULL AS ${ROW_ID}`, ...(locate ? [`s.${PLACE}`] : [])];
  return writer.add({
    sql: `SELECT ${[...selectList(row), ...hidden].join(', ')} FROM ${rows}`,
    columns: [...row.keys()],
    rowId: isTracked ? ROW_ID : undefined,
    changeType: hasFeed ? 'update_postimage' : undefined,
    locate,
  });
}
