// Names and texts in Spark SQL, for the predicates that deltactl writes itself.
import { inBackticks } from '../../table/schema.js';

/** Backticks keep a name such as `end` or `1` from being read as something else. */
export function sparkPath(path: string[]): string {
  return path.map(inBackticks).join('.');
}

export function sparkText(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}
