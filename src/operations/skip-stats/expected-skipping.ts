// How much of a table a look-up of one value skips, estimated from the files' bounds alone.
import { totalSize } from '../../table/actions.js';
import { compareScalars, type Scalar } from '../../table/scalars.js';
import type { ColumnBounds } from '../../table/skipping/column-bounds.js';
import { spread } from '../spread.js';

export interface SizedBounds {
  size: number;
  bounds: ColumnBounds;
}

const PROBES = 1000;

/** The mean share of bytes skipped, for values taken from each file by its size and spread evenly between its bounds. */
export function expectedSkippedRatio(files: SizedBounds[]): number {
  const bytes = totalSize(files);
  const candidates = files.filter(({ bounds }) => bounds.hasValue !== false);
  const probes = probeValues(candidates.filter(({ bounds }) => bounds.min !== undefined && bounds.max !== undefined));
  if (probes.length === 0) return 0;
  let scanned = 0;
  for (const { size, bounds } of candidates) {
    const first = bounds.min === undefined ? 0 : countBelow(probes, bounds.min, 0);
    const end = bounds.max === undefined ? probes.length : countBelow(probes, bounds.max, 1);
    scanned += (size * (end - first)) / probes.length;
  }
  return Math.max(0, 1 - scanned / bytes);
}

function probeValues(files: SizedBounds[]): Scalar[] {
  const step = totalSize(files) / PROBES;
  const probes: Scalar[] = [];
  let passed = 0;
  for (const { size, bounds } of files) {
    passed += size;
    while (step > 0 && (probes.length + 0.5) * step < passed)
      probes.push(valueBetween(bounds.min!, bounds.max!, spread(probes.length)));
  }
  return probes.sort(compareScalars);
}

/** With a `margin` of 1, the probes that equal the value count too. */
function countBelow(probes: Scalar[], value: Scalar, margin: 0 | 1): number {
  let low = 0;
  for (let high = probes.length; low < high;) {
    const middle = (low + high) >> 1;
    if (compareScalars(probes[middle], value) < margin) low = middle + 1;
    else high = middle;
  }
  return low;
}

function valueBetween(min: Scalar, max: Scalar, fraction: number): Scalar {
  if (typeof min === 'bigint') return min + BigInt(Math.floor(Number((max as bigint) - min + 1n) * fraction));
  if (typeof min === 'string') return textBetween(min, max as string, fraction);
  const value = typeof min === 'number' ? min + ((max as number) - min) * fraction : NaN;
  return Number.isFinite(value) ? value : fraction < 0.5 ? min : max;
}

/** Varies the first character in which the bounds differ, and ends above any ASCII that could follow it. */
function textBetween(min: string, max: string, fraction: number): string {
  const [low, high] = [[...min], [...max]];
  const at = high.findIndex((character, index) => character !== low[index]);
  if (at < 0) return min;
  const [from, to] = [low[at]?.codePointAt(0) ?? 0, high[at].codePointAt(0)!];
  const text = `${low.slice(0, at).join('')}${String.fromCodePoint(from + Math.floor((to - from) * fraction))}\x7f`;
  return compareScalars(text, min) < 0 ? min : text;
}
