// Curves run over ranks rather than values, so that skew, outliers and long strings do no harm.
import { contentOf } from '../../parquet/values.js';
import { hilbertCurve, levelsPerStep } from './hilbert.js';
import { concatKeys, type Key, NULL, type PackedKey, pickRows, sequence, unpackKey } from './keys.js';
import type { Curve } from './ordering.js';
import type { RowSorter } from './row-sort.js';

const MAX_KEY_BITS = 30;
const MAX_RANK_BITS = 12;

/** For one column: a value belongs to the first boundary that is not below it. */
interface Axis {
  boundaries: PackedKey;
  /** Each boundary's rank, with its bits spread to their places in a Z key. */
  spreadRanks: Int32Array;
}

/** Places rows on a curve. Plain data. */
export interface CurveMap {
  curve: Exclude<Curve, 'linear'>;
  bits: number;
  axes: Axis[];
}

export function mapCurve(sample: Key[], curve: CurveMap['curve'], sorter: RowSorter): CurveMap {
  const dimensions = sample.length;
  const most = Math.min(MAX_RANK_BITS, Math.floor(MAX_KEY_BITS / dimensions));
  const bits = most - (most % levelsPerStep(dimensions));
  const axes = sample.map((key, axis) => {
    const sorted = sorter.sort([key], sequence(key.positions.length));
    const count = Math.min(sorted.length, 1 << bits);
    const rows = sequence(count).map((index) => sorted[Math.ceil(((index + 1) * sorted.length) / count) - 1]);
    const spreadRanks = new Int32Array(count);
    for (let from = 0, to = 1; from < count; from = to++) {
      while (to < count && isSameValue(key, rows[from], rows[to])) to++;
      // A frequent value sits in the middle of the ranks that it covers.
      const rank = Math.floor((((from + to) / 2) * (1 << bits)) / count);
      spreadRanks.fill(spread(rank, dimensions) << (dimensions - 1 - axis), from, to);
    }
    return { boundaries: pickRows(key, rows), spreadRanks };
  });
  return { curve, bits, axes };
}

function isSameValue({ values, positions }: Key, a: number, b: number): boolean {
  if (positions[a] === NULL || positions[b] === NULL) return positions[a] === positions[b];
  return contentOf(values, positions[a]).equals(contentOf(values, positions[b]));
}

function spread(rank: number, stride: number): number {
  return rank === 0 ? 0 : (spread(rank >> 1, stride) << stride) | (rank & 1);
}

/** Adds up the columns of some rows, one at a time, to their positions on the curve. */
export class CurvePositions {
  private readonly positions: Int32Array;

  constructor(
    private readonly map: CurveMap,
    rowCount: number,
    private readonly sorter: RowSorter,
  ) {
    this.positions = new Int32Array(rowCount);
  }

  addColumn(axis: number, key: Key): void {
    addRanks(this.positions, key.positions, this.rankValues(key, this.map.axes[axis]));
  }

  finish(): Int32Array {
    const { curve, axes, bits } = this.map;
    if (curve === 'hilbert') hilbertCurve(axes.length).convert(this.positions, bits);
    return this.positions;
  }

  /** The rank of null, then that of each of the key's values, found by sorting them in among the boundaries. */
  private rankValues({ type, values }: Key, { boundaries, spreadRanks }: Axis): Int32Array {
    const positions = new Int32Array(values.count + 1).fill(NULL, 0, 1);
    positions.set(sequence(values.count), 1);
    const merged = concatKeys([{ type, values, positions }, unpackKey(boundaries)]);
    return ranksFrom(this.sorter.sort([merged], sequence(merged.positions.length)), spreadRanks, positions);
  }
}

/** `sorted` numbers the values first and the boundaries after them. */
function ranksFrom(sorted: Int32Array, boundaryRanks: Int32Array, ranks: Int32Array): Int32Array {
  for (let i = sorted.length - 1, rank = boundaryRanks[boundaryRanks.length - 1]; i >= 0; i--) {
    if (sorted[i] >= ranks.length) rank = boundaryRanks[sorted[i] - ranks.length];
    else ranks[sorted[i]] = rank;
  }
  return ranks;
}

function addRanks(keys: Int32Array, positions: Int32Array, ranks: Int32Array): void {
  for (let row = 0; row < keys.length; row++) keys[row] |= ranks[positions[row] + 1];
}
