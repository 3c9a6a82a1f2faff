import { createRequire } from 'node:module';
import type * as Lossless from 'lossless-json';

/** A 64-bit integer from the log: a bigint only where a number would not be exact. */
export type Long = number | bigint;

/** A member whose value has more digits than a double is sure to hold. Quotes inside strings are escaped. */
const LONG_NUMBER = /[^\\]"\s*:\s*-?[\d.]{16}/;

// Most commands never meet such a number, and the library takes longer to load than they take to run.
let library: typeof Lossless | undefined;
const lossless = (): typeof Lossless =>
  (library ??= createRequire(import.meta.url)('lossless-json') as typeof Lossless);

/** Room for the deepest schema, and far below what would overflow the stack when a value is written out again. */
const MAX_DEPTH = 500;

export class NestingError extends SyntaxError {
  override message = `is nested more than ${MAX_DEPTH} levels deep`;
}

/** Like `JSON.parse`, but integers beyond 2^53 become bigints. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (typeof value !== 'object' || !holdsUnsafeNumber(value, MAX_DEPTH)) return value;
  return parseLossless(text, (digits) => (isUnsafeInteger(digits) ? BigInt(digits) : Number(digits)));
}

/** It looks at every member, so that none escapes the limit on depth. */
function holdsUnsafeNumber(container: object | null, levelsLeft: number): boolean {
  if (container && levelsLeft === 0) throw new NestingError();
  let found = false;
  for (const key in container) {
    const member: unknown = container[key as keyof object];
    if (typeof member === 'number') found ||= Math.abs(member) > Number.MAX_SAFE_INTEGER;
    else if (typeof member === 'object' && holdsUnsafeNumber(member, levelsLeft - 1)) found = true;
  }
  return found;
}

/** Like `JSON.parse`, but a number that a double might not hold is returned as its text. For statistics. */
export function parseJsonKeepingDigits(text: string): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return parseLossless(text, (digits) => (digits.length < 16 ? Number(digits) : digits));
}

function parseLossless(text: string, parseNumber: (digits: string) => unknown): unknown {
  return lossless().parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });
}

function isUnsafeInteger(digits: string): boolean {
  return /^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits));
}

/** Like `JSON.stringify`, but writes bigints as numbers. */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return lossless().stringify(value)!;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
