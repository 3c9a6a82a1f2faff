// A merge's keys and clauses as SQL over the table `t` and the source `s`.
import { DeltactlError } from '../../errors.js';
import { type Clock, Translator } from '../../sql/expressions.js';
import { quoteName } from '../../sql/quoting.js';
import { sparkPath, sparkText } from '../../sql/spark/spelling.js';
import type { Definition } from '../../table/definition.js';
import { resolveColumn } from '../../table/resolve-column.js';
import { type Column, columnsOf, formatPath, isStruct, samePath } from '../../table/schema.js';
import type { Assignment } from '../edit/assignments.js';
import { insertedRow, type RowValues, updatedRow } from '../edit/row-values.js';
import { isIdentity } from '../new-rows/identity.js';
import type { Source } from '../sources/source.js';
import { type Clause, type Side, UPSERT } from './clauses.js';

export interface Step extends Pick<Clause, 'side' | 'action'> {
  /** Its place among the clauses. */
  index: number;
  condition: string;
  row: RowValues;
}

export interface MergePlan {
  keys: Column[];
  /** In Spark SQL, and translated. */
  predicate: string;
  join: string;
  steps: Step[];
  isUpsert: boolean;
  /** Whether several source rows may match one row of the table. */
  allowsRepeats: boolean;
}

export function planMerge(
  definition: Definition,
  { schema: source, ownSchemas }: Source,
  on: string[][],
  clauses: Clause[],
  clock: Clock,
): MergePlan {
  if (on.some((path) => formatPath(path).includes('=') && !definition.findColumn(path))) {
    const hint = 'Name the key columns that the table and the source share, as in --on id,day.';
    throw new DeltactlError('bad-argument', '--on takes columns, not a condition.', hint);
  }
  const keys = on.map((path) => resolveColumn(definition, path, ', which --on names'));
  const offered = columnsOf(source, 'none');
  const lacking = keys.find((key) => !offered.some(({ path }) => samePath(path, key.path)));
  if (lacking) {
    const message = `The source has no column ${formatPath(lacking.path)}, which --on names.`;
    throw new DeltactlError('schema-mismatch', message, 'Give the source that column, under that name.');
  }
  const [t, s] = [
    { fields: definition.schema.fields, alias: 't' },
    { fields: source.fields, alias: 's' },
  ];
  const isUpsert = clauses === UPSERT;
  const translators: Record<Side, Translator> = {
    matched: new Translator([t, s], clock),
    'not-matched': new Translator([s], clock),
    'not-matched-by-source': new Translator([t], clock),
  };
  const shared = source.fields.flatMap(({ name }) => definition.findColumn([name]) ?? []);
  // An identity column cannot be updated, and as a key it need not be.
  const updatable = shared.filter((column) => !(keys.includes(column) && isIdentity(definition, column.field)));
  const brought = ownSchemas.flatMap((schema) => columnsOf(schema, 'none'));
  const stars = {
    insert: shared.map(({ path }): Assignment => ({ path: ['t', ...path], value: sparkPath(['s', ...path]) })),
    update: updatable.map((column): Assignment => ({ path: ['t', ...column.path], value: newValue(column, brought) })),
    delete: [],
  };
  const steps = clauses.map(({ side, action, condition = 'true', assignments }, index): Step => {
    const translator = translators[side];
    const build = action === 'insert' ? insertedRow : updatedRow;
    const row = build(definition, assignments === '*' ? stars[action] : assignments, translator);
    const isGuarded = isUpsert && action === 'update';
    const test = isGuarded
      ? differs(
          row,
          updatable.filter((column) => !keys.includes(column)),
        )
      : translator.condition(condition);
    return { side, action, index, row, condition: test };
  });
  const equalities = (spell: typeof sparkPath): string =>
    keys.map(({ path }) => `${spell(['t', ...path])} = ${spell(['s', ...path])}`).join(' AND ');
  return {
    keys,
    predicate: equalities(formatPath),
    join: translators.matched.condition(equalities(sparkPath)),
    steps,
    isUpsert,
    allowsRepeats: clauses.every(
      ({ side, action, condition }) => side !== 'matched' || (action === 'delete' && !condition),
    ),
  };
}

/** Spark SQL for what `UPDATE SET *` gives a column. Like a column, a nested field that the source lacks stays. */
function newValue({ path, field: { type } }: Pick<Column, 'path' | 'field'>, brought: Column[]): string {
  const [old, given] = ['t', 's'].map((alias) => sparkPath([alias, ...path]));
  const twins = brought.filter((column) => samePath(column.path, path));
  if (twins.length === 0 && path.length > 1) return old;
  if (!isStruct(type) || !twins.some(({ field }) => isStruct(field.type))) return given;
  const values = type.fields.map((field) => newValue({ path: [...path, field.name], field }, brought));
  if (type.fields.every(({ name }, at) => values[at] === sparkPath(['s', ...path, name]))) return given;
  const members = type.fields.map(({ name }, at) => `${sparkText(name)}, ${values[at]}`);
  return `if(${given} IS NULL AND ${old} IS NULL, NULL, named_struct(${members.join(', ')}))`;
}

function differs(row: RowValues, columns: Column[]): string {
  const olds = columns.map(({ field }) => `t.${quoteName(field.name)}`);
  const news = columns.map(({ field }) => row.get(field));
  return columns.length === 0 ? 'false' : `row(${olds.join(', ')}) IS DISTINCT FROM row(${news.join(', ')})`;
}
