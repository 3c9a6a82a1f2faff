import { DeltactlError } from '../../errors.js';
import type { StringMap } from '../actions.js';
import type { Definition } from '../definition.js';
import { partitionText } from '../partitions.js';
import { parseScalar } from '../scalars.js';
import { columnNames, formatPath, formatType } from '../schema.js';
import { bindPredicate } from './bind.js';
import { type Row, sourceOf, type Term } from './terms.js';

/** True for exactly the partitions whose rows satisfy the predicate. */
export function partitionFilter(
  text: string,
  definition: Definition,
  timeZone: string,
): (partitionValues: StringMap) => boolean {
  const predicate = bindPredicate(text, definition, timeZone);
  const { columns, evaluate } = predicate.root;
  const other = columns.find((column) => !definition.partitionColumns.includes(column));
  if (other) {
    const names = columnNames(definition.partitionColumns).join(', ');
    const known = names ? `The partition columns are: ${names}.` : 'The table is not partitioned.';
    throw new DeltactlError(
      'bad-predicate',
      `The predicate selects partitions, but ${formatPath(other.path)} is not a partition column. ${known}`,
      names ? 'Name only partition columns.' : 'Leave the predicate out.',
    );
  }
  if (!evaluate) {
    throw new DeltactlError(
      'bad-predicate',
      `deltactl cannot evaluate ${sourceOf(predicate, innermostUnknown(predicate.root))} for a partition.`,
      'Compare the partition columns with literals, using =, <, >, IN, BETWEEN, LIKE or IS NULL.',
    );
  }
  return (values) => evaluate(partitionRow(values, timeZone)) === true;
}

/** The values that all rows of a partition share. */
export function partitionRow(values: StringMap, timeZone: string): Row {
  return (column) => {
    const text = partitionText(values, column);
    const value = text === null ? null : parseScalar(text, column.field.type, timeZone);
    if (value !== undefined) return value;
    throw new DeltactlError(
      'corrupt-log',
      `A file has "${text}" for the partition column ${formatPath(column.path)}, which is not a valid ${formatType(column.field.type)}.`,
      'Rewrite that partition with the engine that wrote it.',
    );
  };
}

function innermostUnknown(term: Term): Term {
  const cause = term.operands.find(({ evaluate, expression }) => !evaluate && expression.kind !== 'interval');
  return cause ? innermostUnknown(cause) : term;
}
