import { DeltactlError } from '../../errors.js';
import { Engine } from '../../sql/engine.js';
import { Tokens } from '../../table/predicate/lexer.js';
import type { Table } from '../../table/table.js';
import type { Context } from '../context.js';
import { RowWriter } from '../new-rows/row-writer.js';
import { assertSameCount, type Edit, editing, type EditOptions, type EditResult, untilCommitted } from './edit.js';
import { MatchingRows } from './matching-rows.js';

export interface DeleteOptions extends EditOptions {
  where?: string;
  all?: boolean;
}

export interface DeleteResult extends EditResult {
  numDeletedRows: number;
}

export async function deleteRows(table: Table, options: DeleteOptions, context: Context): Promise<DeleteResult> {
  const { where, all = false, redact } = options;
  if (all === (where !== undefined)) {
    const message = all ? '--where and --all contradict each other.' : 'Nothing says which rows to delete.';
    throw new DeltactlError('bad-argument', message, 'Give either --where PREDICATE or --all.');
  }
  return untilCommitted(table, options, (snapshot) =>
    editing(table, snapshot, snapshot.definition, options, context, async (edit) => {
      const matching = await MatchingRows.plan(edit, where);
      if (matching.needsSearch || needsChangeFiles(edit)) {
        await Engine.with(options, context, async (engine) => {
          await matching.search(engine);
          if (!needsChangeFiles(edit)) return;
          const writer = new RowWriter(engine, edit.files);
          await recordDeletes(engine, writer, edit, matching);
          await writer.finish();
        });
      }
      const numDeletedRows = edit.removals.rowCount;
      const result = await edit.commit({
        operation: 'DELETE',
        parameters: { predicate: where === undefined ? [] : [redact ? withoutValues(where) : where] },
        metrics: (figures) => ({ numDeletedRows, ...figures }),
      });
      return { ...result, numDeletedRows };
    }),
  );
}

export async function recordDeletes(
  engine: Engine,
  writer: RowWriter,
  edit: Edit,
  matching: MatchingRows,
): Promise<void> {
  const written = await writer.addOldRows(`FROM ${await matching.rows(engine)}`, 'delete');
  assertSameCount(edit.removals.rowCount, written);
}

/** A removed file stands for its rows in the feed. Not every reader can do that where a vector hides some. */
export function needsChangeFiles({ hasFeed, removals }: Edit): boolean {
  return hasFeed && (removals.thinned.length > 0 || removals.whole.some(({ deletionVector }) => deletionVector));
}

/** Each literal becomes a question mark, and comments go. */
function withoutValues(predicate: string): string {
  const tokens = new Tokens(predicate);
  let text = '';
  while (tokens.peek().kind !== 'end') {
    const gap = text && tokens.peek().start > tokens.end ? ' ' : '';
    const isTruth = /^(true|false)$/.test(tokens.keyword());
    const { kind, start, end } = tokens.take();
    text += gap + (kind === 'string' || kind === 'number' || isTruth ? '?' : predicate.slice(start, end));
  }
  return text;
}
