import type { Batch } from './batch.js';
import { withRoom } from './buffers.js';
import { pickInts } from './picking.js';
import { ValueBuffer, type Values } from './values.js';

const FIRST_SLOT_COUNT = 1024;
const MAX_LOAD = 0.65;
const UNMAPPED = -1;

/** The distinct values of a column chunk, in order of first use. Values must take at least four bytes. */
export class Dictionary {
  readonly entries = new ValueBuffer(0);
  /** Open addressing. A slot is two numbers: the hash, and the entry's index plus one. */
  private slots = new Int32Array(2 * FIRST_SLOT_COUNT);
  private slotCount = FIRST_SLOT_COUNT;

  /** From positions in `source` to entries, so that each value of a stored dictionary is looked up once. */
  private mapping = new Int32Array(0);
  private source: Values | null = null;
  private unmappedCount = 0;
  /** Positions in `source` that are to be looked up. */
  private wanted = new Int32Array(0);
  /** Positions in `source` of the values that a look-up has given entries, but not yet copied. */
  private added = new Int32Array(0);

  /** `expectedCount` saves growing the table step by step. */
  clear(width: number, expectedCount = 0): void {
    this.entries.clear(width);
    this.slotCount = FIRST_SLOT_COUNT;
    while (expectedCount > MAX_LOAD * this.slotCount) this.slotCount *= 4;
    this.slots = withRoom(this.slots, 2 * this.slotCount).fill(0, 0, 2 * this.slotCount);
    this.source = null;
  }

  /** Writes the entry for each of the batch's values to `output`. A value that no row uses gets no entry. */
  encode({ values, indices, valueCount }: Batch, output: Int32Array, at: number): void {
    if (this.source !== values) {
      this.mapping = withRoom(this.mapping, values.count).fill(UNMAPPED, 0, values.count);
      this.source = values;
      this.unmappedCount = values.count;
    }
    if (this.unmappedCount > 0) {
      const wanted = (this.wanted = withRoom(this.wanted, valueCount + 1));
      const count = indices
        ? listUnmapped(indices, valueCount, this.mapping, this.unmappedCount, wanted)
        : listAll(valueCount, wanted);
      this.unmappedCount -= count;
      this.lookUp(values, count);
    }
    if (indices) pickInts(this.mapping, indices, valueCount, output.subarray(at));
    else output.set(this.mapping.subarray(0, valueCount), at);
  }

  private lookUp(values: Values, count: number): void {
    const { entries } = this;
    while (entries.count + count > MAX_LOAD * this.slotCount) this.grow();
    this.added = withRoom(this.added, count);
    entries.gather(values, this.added, this.findEntries(values, entries.values(), count));
  }

  /** Fills `mapping` for the wanted positions, and returns how many of them are new. */
  private findEntries({ view, width, offsets }: Values, known: Values, count: number): number {
    const { slots, wanted, mapping, added } = this;
    const mask = this.slotCount - 1;
    const { count: knownCount, view: knownView, offsets: knownOffsets } = known;
    let addedCount = 0;
    for (let i = 0; i < count; i++) {
      const index = wanted[i];
      const start = width ? Math.imul(index, width) : offsets[index];
      // The last word may overlap the one before it.
      const last = (width ? start + width : offsets[index + 1]) - 4;
      let hash = Math.imul(view.getInt32(last, true), 0x9e3779b1);
      for (let at = start; at < last; at += 4)
        hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(at, true), 0x9e3779b1);
      hash ^= hash >>> 16;

      let slot = hash & mask;
      let entry: number;
      for (; (entry = slots[2 * slot + 1] - 1) >= 0; slot = (slot + 1) & mask) {
        if (slots[2 * slot] !== hash) continue;
        const isKnown = entry < knownCount;
        const other = isKnown ? entry : added[entry - knownCount];
        const otherView = isKnown ? knownView : view;
        const shift = (width ? Math.imul(other, width) : (isKnown ? knownOffsets : offsets)[other]) - start;
        // A length prefix comes first, so values of different lengths differ before either ends.
        let at = start;
        while (at < last && view.getInt32(at, true) === otherView.getInt32(at + shift, true)) at += 4;
        if (at >= last && view.getInt32(last, true) === otherView.getInt32(last + shift, true)) break;
      }
      if (entry < 0) {
        entry = knownCount + addedCount;
        added[addedCount++] = index;
        slots[2 * slot] = hash;
        slots[2 * slot + 1] = entry + 1;
      }
      mapping[index] = entry;
    }
    return addedCount;
  }

  private grow(): void {
    const old = this.slots.slice(0, 2 * this.slotCount);
    this.slotCount *= 4;
    this.slots = withRoom(this.slots, 2 * this.slotCount).fill(0, 0, 2 * this.slotCount);
    rehash(old, this.slots, this.slotCount - 1);
  }
}

function rehash(old: Int32Array, slots: Int32Array, mask: number): void {
  for (let from = 0; from < old.length; from += 2) {
    if (old[from + 1] === 0) continue;
    let slot = old[from] & mask;
    while (slots[2 * slot + 1] !== 0) slot = (slot + 1) & mask;
    slots[2 * slot] = old[from];
    slots[2 * slot + 1] = old[from + 1];
  }
}

function listAll(count: number, list: Int32Array): number {
  for (let i = 0; i < count; i++) list[i] = i;
  return count;
}

/** Lists each unmapped index once, without a branch on the data. There are at most `most`. */
function listUnmapped(indices: Int32Array, count: number, mapping: Int32Array, most: number, list: Int32Array): number {
  let listed = 0;
  for (let i = 0; i < count && listed < most; i++) {
    const index = indices[i];
    const entry = mapping[index];
    list[listed] = index;
    listed += entry >>> 31;
    mapping[index] = entry & 0x7fffffff;
  }
  return listed;
}
