// Queries for a forecast that was given none.
import { contentOf } from '../../../parquet/values.js';
import { NULL, sequence } from '../../../rewrite/sorting/keys.js';
import { RowSorter } from '../../../rewrite/sorting/row-sort.js';
import { sparkPath } from '../../../sql/spark/spelling.js';
import type { AddFile } from '../../../table/actions.js';
import { boundText } from '../../../table/bound-text.js';
import type { Column } from '../../../table/schema.js';
import type { Sampler } from './sample.js';

const LOOKUPS_PER_COLUMN = 100;
/** A share of the forecast's limits on reading. */
const BUDGET = 0.2;

/** Predicates that each look up one value, taken evenly from the rows, so that common values are asked for more. */
export async function pointLookups(sampler: Sampler, files: AddFile[], columns: Column[]): Promise<string[]> {
  const { keys, rowCount } = await sampler.sample(files, columns, BUDGET);
  const sorter = new RowSorter();
  return [...keys].flatMap(([{ path }, key]) => {
    const rows = sorter.sort([key], sequence(rowCount)).filter((row) => key.positions[row] !== NULL);
    const name = sparkPath(path);
    return Array.from({ length: rows.length > 0 ? LOOKUPS_PER_COLUMN : 0 }).flatMap((_, index) => {
      const row = rows[Math.floor(((index + 0.5) * rows.length) / LOOKUPS_PER_COLUMN)];
      // JSON's numbers and strings are SQL literals too.
      const literal = boundText(contentOf(key.values, key.positions[row]), key.type, 'min');
      return literal === null ? [] : [`${name} = ${literal}`];
    });
  });
}
