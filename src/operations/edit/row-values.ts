// The row that some assignments make.
import { DeltactlError } from '../../errors.js';
import { locateColumn, type Translator } from '../../sql/expressions.js';
import { member, packStruct } from '../../sql/nested-values.js';
import { quoteName } from '../../sql/quoting.js';
import type { Definition } from '../../table/definition.js';
import { resolveColumn } from '../../table/resolve-column.js';
import { type Column, formatPath, isStruct, samePath, type StructField } from '../../table/schema.js';
import { isIdentity } from '../new-rows/identity.js';
import { generationOf } from '../new-rows/row-rules.js';
import type { Assignment } from './assignments.js';

/** A new row: SQL for the columns that it is given. The writer fills in the rest. */
export type RowValues = Map<StructField, string>;

/** The columns of the row `t` after the assignments. Generated ones are left to be computed again. */
export function updatedRow(definition: Definition, assignments: Assignment[], translator: Translator): RowValues {
  const values = assignedValues(definition, assignments, translator);
  const identity = [...values.keys()].find(({ field }) => isIdentity(definition, field));
  if (identity) {
    const message = `${formatPath(identity.path)} is an identity column, which cannot be updated.`;
    throw new DeltactlError('bad-argument', message, 'Leave that column out.');
  }
  const valueOf = (path: string[], old: string): string | null => {
    const column = definition.findColumn(path)!;
    const { type } = column.field;
    if (values.has(column)) return values.get(column)!;
    if (!isStruct(type) || ![...values.keys()].some((inner) => startsWith(inner.path, path))) return old;
    return packStruct(type.fields.map(({ name }) => [name, valueOf([...path, name], member(old, name)) ?? 'NULL']));
  };
  const row: RowValues = new Map();
  for (const field of definition.schema.fields) {
    const old = `t.${quoteName(field.name)}`;
    const isComputed =
      generationOf(definition, field) !== undefined && !values.has(definition.findColumn([field.name])!);
    const value = isComputed ? null : valueOf([field.name], old);
    if (value !== null) row.set(field, value);
  }
  return row;
}

export function insertedRow(definition: Definition, assignments: Assignment[], translator: Translator): RowValues {
  const row: RowValues = new Map();
  for (const [{ field, path }, value] of assignedValues(definition, assignments, translator)) {
    if (path.length > 1)
      throw new DeltactlError(
        'bad-argument',
        `INSERT cannot name the nested field ${formatPath(path)}.`,
        'Give its whole column.',
      );
    if (value !== null) row.set(field, value);
  }
  return row;
}

export function selectList(row: RowValues): string[] {
  return [...row].map(([{ name }, value]) => `${value} AS ${quoteName(name)}`);
}

function assignedValues(
  definition: Definition,
  assignments: Assignment[],
  translator: Translator,
): Map<Column, string | null> {
  const values = new Map<Column, string | null>();
  for (const { path, value } of assignments) {
    const found = locateColumn([{ fields: definition.schema.fields, alias: 't' }], path);
    const column = resolveColumn(definition, found ? [found.field.name, ...found.rest] : path);
    const other = [...values.keys()].find(
      (set) => startsWith(set.path, column.path) || startsWith(column.path, set.path),
    );
    if (other)
      throw new DeltactlError('bad-argument', `${formatPath(other.path)} is set twice.`, 'Set each column once.');
    values.set(column, value === null ? null : translator.value(value, column.field.type).sql);
  }
  return values;
}

function startsWith(path: string[], prefix: string[]): boolean {
  return samePath(path.slice(0, prefix.length), prefix);
}
