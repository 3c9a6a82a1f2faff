import { expect, test } from 'vitest';
import { fixedValues } from '../../src/parquet/values.js';
import { areNearlyUnique } from '../../src/rewrite/sorting/uniqueness.js';
import { seeded } from '../support/random.js';

const COUNTS = [4096, 20_000, 77_777, 1_000_000];

function judged(count, valueAt) {
  const numbers = Int32Array.from({ length: count }, (_, row) => valueAt(row));
  return areNearlyUnique(fixedValues(Buffer.from(numbers.buffer), 4, count));
}

test.each(COUNTS)('%i values that hardly repeat are found unique', (count) => {
  const random = seeded(count);
  expect(judged(count, (row) => row)).toBe(true);
  expect(judged(count, () => random.below(50 * count))).toBe(true);
});

test.each(COUNTS)('repeats among %i values are seen, wherever they lie', (count) => {
  const random = seeded(count);
  expect(judged(count, (row) => row >> 1)).toBe(false);
  expect(judged(count, (row) => Math.floor(row * 0.8))).toBe(false);
  expect(judged(count, (row) => row % Math.floor(count * 0.75))).toBe(false);
  expect(judged(count, () => random.below(count))).toBe(false);
});
