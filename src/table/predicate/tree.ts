// A Spark SQL expression as it was written. It knows no schema.
import { DeltactlError } from '../../errors.js';
import type { Scalar } from '../scalars.js';

/** Positions in the predicate's text. */
export interface Span {
  start: number;
  end: number;
}

/** `a != b` is `NOT a = b`; `IS TRUE` and `IS NOT DISTINCT FROM` are `<=>`. */
export type Comparator = '=' | '<' | '<=' | '>' | '>=' | '<=>';

export interface Interval {
  months: number;
  micros: bigint;
  /** Whether it names a unit below a day, which turns a date into a timestamp. */
  hasTime: boolean;
}

/** Types are spelled as in the log. A bare NULL is of type `void`. */
export type Operation =
  | { kind: 'literal'; type: string; value: Scalar | null }
  | { kind: 'interval'; interval: Interval }
  | { kind: 'column'; path: string[] }
  | { kind: 'compare'; comparator: Comparator }
  /** The first operand of `in` and `between` is the value that is tested. */
  | { kind: 'and' | 'or' | 'not' | 'is-null' | 'in' | 'between' }
  | { kind: 'like'; escape: string; ignoreCase: boolean }
  /** Typed literals too: `DATE '…'` is a cast of a string. */
  | { kind: 'cast'; type: string; nullOnFailure: boolean }
  /** The subject if there is one, then each WHEN and its THEN, then the ELSE. */
  | { kind: 'case'; hasSubject: boolean }
  /** A function, in lower case, or an operator such as `+`, `||` and `[]`. */
  | { kind: 'call'; name: string };

export type Expression = Operation & Span & { operands: Expression[]; depth: number };

export function columnsNamedBy(expression: Expression): string[][] {
  return expression.kind === 'column' ? [expression.path] : expression.operands.flatMap(columnsNamedBy);
}

export function badPredicate(text: string, position: number, reason: string, hint = SYNTAX_HINT): DeltactlError {
  return new DeltactlError(
    'bad-predicate',
    `The predicate is not valid at ${placeIn(text, position)}: ${reason}.`,
    hint,
  );
}

export function placeIn(text: string, position: number): string {
  const rest = [...text.slice(position, position + 60).trimEnd()];
  const near = rest.length === 0 ? 'its end' : `near "${rest.slice(0, 30).join('')}${rest.length > 30 ? '…' : ''}"`;
  return `character ${characterAt(text, position)}, ${near}`;
}

/** Counts from 1, in the characters that people see. */
export function characterAt(text: string, position: number): number {
  return [...text.slice(0, position)].length + 1;
}

const SYNTAX_HINT = `Write a Spark SQL condition, such as "day >= '2024-01-31' AND region IN ('eu', 'us')".`;
