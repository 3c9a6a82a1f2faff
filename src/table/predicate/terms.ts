// An expression once it has met a schema.
import type { Scalar } from '../scalars.js';
import { type Column, DECLARED_TYPE, type StructField } from '../schema.js';
import type { Expression } from './tree.js';

export type Value = Scalar | null;
export type Row = (column: Column) => Value;
export type Evaluator = (row: Row) => Value;

export interface Term {
  expression: Expression;
  operands: Term[];
  /** The primitive type of its value. Null if that is nested, or comes from a function that we do not know. */
  type: string | null;
  /** Each column that it reads, once. */
  columns: Column[];
  /** Null where we cannot work out the value exactly. */
  evaluate: Evaluator | null;
  /** Of the operators that compare: the type that their operands are cast to. */
  comparedAs?: string;
}

/** A predicate that has been checked against a table. */
export interface Predicate {
  text: string;
  timeZone: string;
  root: Term;
}

/** What a part of the tree adds to the term that it becomes. */
export type Meaning = Pick<Term, 'type' | 'evaluate' | 'comparedAs'>;

/** Undefined if the term reads a column or cannot be evaluated. */
export function constantOf({ columns, evaluate }: Pick<Term, 'columns' | 'evaluate'>): Value | undefined {
  return columns.length === 0 ? evaluate?.(() => null) : undefined;
}

export function sourceOf({ text }: Pick<Predicate, 'text'>, { expression }: Term): string {
  return text.slice(expression.start, expression.end);
}

/** The n of a CHAR(n) column, to which Spark pads both sides of a comparison; otherwise 0. */
export function paddedWidth({ expression, columns }: Term): number {
  return expression.kind === 'column' && columns[0] ? declaredWidth(columns[0].field) : 0;
}

export function declaredWidth({ metadata }: StructField): number {
  const declared = metadata[DECLARED_TYPE];
  return typeof declared === 'string' ? Number(/^char\((\d{1,5})\)$/.exec(declared)?.[1] ?? 0) : 0;
}
