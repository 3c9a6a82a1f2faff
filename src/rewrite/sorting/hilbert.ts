// From a position on the Z curve to one on the Hilbert curve, in any number of dimensions. The steps are those of
// Hamilton's "Compact Hilbert Indices" (2006), remembered in a table so that several levels cost one look-up.

const STEP_BITS = 8;

const curves: HilbertCurve[] = [];

export function hilbertCurve(dimensions: number): HilbertCurve {
  return (curves[dimensions] ??= new HilbertCurve(dimensions));
}

class HilbertCurve {
  /** Levels of the curve that one look-up covers. */
  private readonly levels: number;
  /** By state and Z digits: the next state and the Hilbert digits, plus one. A state is a direction and an entry corner. */
  private readonly table: Int32Array;

  constructor(private readonly dimensions: number) {
    this.levels = levelsPerStep(dimensions);
    this.table = new Int32Array((dimensions << dimensions) << STEP_BITS);
  }

  /** Converts in place. Each key has `bits` bits for each dimension, a multiple of `levelsPerStep`. */
  convert(keys: Int32Array, bits: number): void {
    const { table } = this;
    const stepBits = this.levels * this.dimensions;
    const mask = (1 << stepBits) - 1;
    const firstShift = bits * this.dimensions - stepBits;
    for (let row = 0; row < keys.length; row++) {
      const z = keys[row];
      let key = 0;
      for (let shift = firstShift, state = 0; shift >= 0; shift -= stepBits) {
        const slot = state | ((z >> shift) & mask);
        const step = (table[slot] || this.learn(slot)) - 1;
        key = (key << stepBits) | (step & mask);
        state = step & (-1 << STEP_BITS);
      }
      keys[row] = key;
    }
  }

  private learn(slot: number): number {
    const n = this.dimensions;
    const mask = (1 << n) - 1;
    const rotateRight = (value: number, by: number): number => ((value >> by) | (value << (n - by))) & mask;
    let corner = (slot >> STEP_BITS) & mask;
    let direction = slot >> (STEP_BITS + n);
    let digits = 0;
    for (let level = this.levels - 1; level >= 0; level--) {
      const turn = (direction + 1) % n;
      const digit = fromGray(rotateRight(((slot >> (level * n)) & mask) ^ corner, turn));
      digits = (digits << n) | digit;
      corner ^= rotateRight(digit === 0 ? 0 : toGray((digit - 1) & ~1), n - turn);
      direction = (direction + (digit === 0 ? 0 : trailingOnes((digit - 1) | 1)) + 1) % n;
    }
    return (this.table[slot] = ((((direction << n) | corner) << STEP_BITS) | digits) + 1);
  }
}

export function levelsPerStep(dimensions: number): number {
  return Math.floor(STEP_BITS / dimensions);
}

function toGray(value: number): number {
  return value ^ (value >> 1);
}

function fromGray(code: number): number {
  return code === 0 ? 0 : code ^ fromGray(code >> 1);
}

function trailingOnes(value: number): number {
  return 31 - Math.clz32(~value & (value + 1));
}
