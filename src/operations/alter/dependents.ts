// The expressions in a table's metadata that name a column.
import { DeltactlError, hasCode } from '../../errors.js';
import { parsePredicate } from '../../table/predicate/parser.js';
import { columnsNamedBy } from '../../table/predicate/tree.js';
import { allFields, formatPath, samePath, type StructType } from '../../table/schema.js';
import { invariantOf } from '../new-rows/row-rules.js';
import { CONSTRAINT_PREFIX } from '../../table/properties.js';
import type { Draft } from './draft.js';

interface Dependent {
  what: string;
  text: string;
  hint: string;
}

/** Whether one path is the other, or lies within it. */
export function overlaps(a: string[], b: string[]): boolean {
  return samePath(a.slice(0, b.length), b.slice(0, a.length));
}

/** Such an expression is kept as text, and would no longer mean what the rows were checked against. */
export function assertNoDependent(draft: Draft, schema: StructType, verb: string, path: string[]): void {
  const dependent = dependentsOf(draft, schema).find(({ text }) => namesColumn(text, path));
  if (!dependent) return;
  const message = `Cannot ${verb} ${formatPath(path)}: ${dependent.what} uses it (${dependent.text}).`;
  throw new DeltactlError('unsafe', message, dependent.hint);
}

function dependentsOf(draft: Draft, schema: StructType): Dependent[] {
  const constraints = Object.entries(draft.metadata().configuration!).flatMap(([key, text]): Dependent[] => {
    const name = key.slice(CONSTRAINT_PREFIX.length);
    const hint = `Add --drop-constraint ${name}. The same command can add it again with --add-constraint.`;
    return key.toLowerCase().startsWith(CONSTRAINT_PREFIX)
      ? [{ what: `the constraint ${name}`, text: String(text), hint }]
      : [];
  });
  const ofFields = allFields(schema).flatMap((field): Dependent[] => {
    const { name, metadata } = field;
    const generation = metadata['delta.generationExpression'];
    const hint = `Add --drop-column ${formatPath([name])}, or copy the rows to a new table with "deltactl write".`;
    return [
      ...(typeof generation === 'string' ? [{ what: `the generated column ${name}`, text: generation, hint }] : []),
      ...('delta.invariants' in metadata ? [{ what: `the invariant of ${name}`, text: invariantOf(field), hint }] : []),
    ];
  });
  return [...constraints, ...ofFields];
}

function namesColumn(text: string, path: string[]): boolean {
  try {
    // An expression reaches the fields of an array's structs without naming `element`.
    const spellings = [path, path.filter((step, depth) => depth === 0 || step !== 'element')];
    return columnsNamedBy(parsePredicate(text)).some((named) => spellings.some((own) => overlaps(named, own)));
  } catch (error) {
    if (!hasCode(error, 'bad-predicate')) throw error;
    // Spark knows more syntax than we do.
    return text.toLowerCase().replaceAll('``', '`').includes(path[0].toLowerCase());
  }
}
