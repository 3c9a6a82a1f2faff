import { expect, test } from 'vitest';
import { hilbertCurve, levelsPerStep } from '../../src/rewrite/sorting/hilbert.js';
import { TableBuilder } from '../support/table-builder.js';
import { keys, points, pointTable, rewrite, skippedShare } from './support.js';

test.each([2, 3, 4, 5, 8])('the Hilbert curve in %i dimensions visits every cell, a step at a time', (dimensions) => {
  const bits = 2 * levelsPerStep(dimensions);
  const cells = Array.from({ length: 2 ** (bits * dimensions) }, (_, z) => z);
  const positions = Int32Array.from(cells);
  hilbertCurve(dimensions).convert(positions, bits);
  expect(new Set(positions).size).toBe(cells.length);
  const coordinate = (z, axis) =>
    Array.from({ length: bits }, (_, bit) => ((z >> (bit * dimensions + axis)) & 1) << bit).reduce((a, b) => a + b);
  const path = cells
    .sort((a, b) => positions[a] - positions[b])
    .map((z) => Array.from({ length: dimensions }, (_, axis) => coordinate(z, axis)));
  const steps = path
    .slice(1)
    .map((cell, n) => cell.reduce((sum, value, axis) => sum + Math.abs(value - path[n][axis]), 0));
  expect([...new Set(steps)]).toEqual([1]);
});

test('both curves let look-ups on either column skip most files, and Hilbert skips more', async () => {
  const skipped = {};
  for (const curve of ['z', 'hilbert']) {
    const table = await pointTable();
    const { bytesRemoved } = await rewrite(table, { keys: keys(curve, 'x', 'y'), dryRun: true });
    await rewrite(table, { keys: keys(curve, 'x', 'y'), targetSize: Math.ceil(bytesRemoved / 38) });
    skipped[curve] = ((await skippedShare(table, 'x')) + (await skippedShare(table, 'y'))) / 2;
  }
  expect(skipped.z).toBeGreaterThan(0.68);
  expect(skipped.hilbert).toBeGreaterThan(Math.max(0.77, skipped.z));
});

test('skew and long strings do not weaken the other column', async () => {
  const table = new TableBuilder({ columns: { x: 'integer', y: 'integer', skewed: 'double', name: 'string' } });
  const { size } = await table.append(
    `SELECT x, y, exp(x / 2) AS skewed, repeat('common prefix ', 5) || lpad(y::VARCHAR, 3, '0') AS name FROM (${points(0, 30_000)})`,
  );
  await rewrite(table, { keys: keys('hilbert', 'skewed', 'name'), targetSize: Math.ceil(size / 16) });
  expect(await skippedShare(table, 'x')).toBeGreaterThan(0.65);
  expect(await skippedShare(table, 'y')).toBeGreaterThan(0.65);
});
