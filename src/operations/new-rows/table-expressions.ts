import { type Clock, Translator } from '../../sql/expressions.js';
import type { Definition } from '../../table/definition.js';
import { parsePredicate } from '../../table/predicate/parser.js';
import { columnsNamedBy } from '../../table/predicate/tree.js';
import type { Column } from '../../table/schema.js';

/** For SQL over the table's columns. `storedAs` names an expression that the table itself holds. */
export function translatorFor({ schema }: Definition, clock: Clock, storedAs?: string): Translator {
  return new Translator([{ fields: schema.fields }], { ...clock, storedAs });
}

/** The columns that a valid expression names. */
export function columnsIn(definition: Definition, text: string): Column[] {
  return [...new Set(columnsNamedBy(parsePredicate(text)).flatMap((path) => definition.findColumn(path) ?? []))];
}
