// Holds a table's rows against new constraints.
import { DeltactlError } from '../../errors.js';
import type { ResourceOptions } from '../../rewrite/resources.js';
import { Engine } from '../../sql/engine.js';
import { Translator } from '../../sql/expressions.js';
import { quoteText } from '../../sql/quoting.js';
import { tableRows } from '../../sql/table-rows.js';
import { fileKey } from '../../table/actions.js';
import type { Definition } from '../../table/definition.js';
import { parsePredicate } from '../../table/predicate/parser.js';
import { columnsNamedBy } from '../../table/predicate/tree.js';
import { formatPath } from '../../table/schema.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Context } from '../context.js';
import { shown } from '../new-rows/row-errors.js';
import type { Constraint } from './constraints.js';

/** It bounds the memory that footers take, and the copies of remote files. */
const FILES_PER_SCAN = 1000;

export interface CheckedFiles {
  /** The schema under which they were read. */
  schemaString?: string | null;
  keys: Set<string>;
}

/**
 * `table` is the definition after the change. Files in `checked` are passed over and the others are added to it, so that
 * a plan which has lost to an append reads only the new rows.
 */
export async function assertRowsKeep(
  constraints: Constraint[],
  snapshot: Snapshot,
  table: Definition,
  checked: CheckedFiles,
  resources: ResourceOptions,
  context: Context,
): Promise<void> {
  const translator = new Translator([{ fields: table.schema.fields }], context);
  const breaches = constraints.map((constraint) => breachOf(translator, constraint));
  const { schemaString } = snapshot.definition.metadata;
  if (checked.schemaString !== schemaString) Object.assign(checked, { schemaString, keys: new Set() });
  const files = (await (await snapshot.files()).actions()).filter((file) => !checked.keys.has(fileKey(file)));
  if (files.length === 0) return;
  context.progress.start('Checking rows', files.length, 'files');
  await Engine.with(resources, context, async (engine) => {
    for (let first = 0; first < files.length; first += FILES_PER_SCAN) {
      const some = files.slice(first, first + FILES_PER_SCAN);
      const rows = await tableRows(engine, snapshot.storage, table, some);
      const [found] = await engine.rows<{ breach: string }>(
        `FROM (SELECT CASE ${breaches.join(' ')} END AS breach FROM ${rows.sql}) WHERE breach IS NOT NULL LIMIT 1`,
      );
      if (found) {
        const hint =
          'Nothing was changed. Correct such rows with "deltactl update" or "deltactl delete". Null breaks a constraint too.';
        throw new DeltactlError('bad-row', `${found.breach}.`, hint);
      }
      await rows.release();
      for (const file of some) checked.keys.add(fileKey(file));
      context.progress.advance(some.length);
    }
  });
}

/** A WHEN clause that describes a row which breaks the constraint. */
function breachOf(translator: Translator, [name, condition]: Constraint): string {
  const test = translator.condition(condition);
  const values = [...new Set(columnsNamedBy(parsePredicate(condition)).map(formatPath))].map(
    (column) => `${quoteText(`, ${column} is `)} || ${shown(translator.value(column).sql)}`,
  );
  return `WHEN (${test}) IS NOT TRUE THEN ${[quoteText(`A row breaks the constraint ${name} (${condition})`), ...values].join(' || ')}`;
}
