// Reads `COL = EXPR`, and the parts that merge's clauses share with it.
import { DeltactlError, hasCode } from '../../errors.js';
import { Tokens } from '../../table/predicate/lexer.js';
import { readExpression } from '../../table/predicate/parser.js';

export interface Assignment {
  path: string[];
  /** Spark SQL. Null for the keyword DEFAULT. */
  value: string | null;
}

export function parseAssignments(text: string): Assignment[] {
  return parseFlag('--set', text, `Write COL = EXPR in Spark SQL, such as "status = 'paid'".`, readAssignments);
}

/** Reads all of a flag's text, and names the flag in a syntax error. */
export function parseFlag<T>(flag: string, text: string, hint: string, read: (tokens: Tokens) => T): T {
  try {
    const tokens = new Tokens(text);
    const result = read(tokens);
    if (tokens.peek().kind !== 'end') throw tokens.error('expected an operator or the end');
    return result;
  } catch (error) {
    if (!hasCode(error, 'bad-predicate')) throw error;
    throw new DeltactlError(error.code, error.message.replace('The predicate', flag), hint);
  }
}

export function readAssignments(tokens: Tokens): Assignment[] {
  return readList(tokens, ',', () => {
    const path = readPath(tokens);
    tokens.expect('=');
    return { path, value: readValue(tokens) };
  });
}

export function readList<T>(tokens: Tokens, separator: string, item: () => T): T[] {
  const items = [item()];
  while (tokens.accept(separator)) items.push(item());
  return items;
}

export function readPath(tokens: Tokens): string[] {
  return readList(tokens, '.', () => {
    if (tokens.peek().kind !== 'word' && tokens.peek().kind !== 'name') throw tokens.error('expected a column');
    return tokens.take().text;
  });
}

export function readValue(tokens: Tokens): string | null {
  const isAlone = /^[,)]$/.test(tokens.keyword(1)) || tokens.peek(1).kind === 'end';
  return isAlone && tokens.accept('default') ? null : readSource(tokens);
}

/** The text of the coming expression. */
export function readSource(tokens: Tokens): string {
  const { start } = tokens.peek();
  readExpression(tokens);
  return tokens.text.slice(start, tokens.end);
}
