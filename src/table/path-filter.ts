import { viewOf } from '../parquet/buffers.js';

const [LEAST_HASH_BITS, MOST_HASH_BITS] = [10, 24];
const FILE_SCHEME = Buffer.from('file').readInt32LE();

/** A Bloom filter of canonical paths that is asked with raw bytes. */
export class PathFilter {
  private readonly bits: Uint8Array;
  private readonly shift: number;

  /** `askedCount` is how many paths it will be asked about. A small table then needs only a small filter. */
  constructor(memberCount: number, askedCount = Infinity) {
    const wanted = Math.ceil(Math.log2((memberCount + 1) * askedCount * 64));
    const hashBits = Math.min(MOST_HASH_BITS, Math.max(LEAST_HASH_BITS, wanted));
    this.bits = new Uint8Array(1 << (hashBits - 3));
    this.shift = 32 - hashBits;
  }

  static of(paths: Iterable<string>, askedCount?: number): PathFilter {
    const members = [...paths];
    const filter = new PathFilter(members.length, askedCount);
    for (const path of members) filter.add(path);
    return filter;
  }

  add(path: string): void {
    const bytes = Buffer.from(path);
    const hash = hashOf(viewOf(bytes), 0, bytes.length) >>> this.shift;
    this.bits[hash >> 3] |= 1 << (hash & 7);
  }

  mayContain(view: DataView, start: number, end: number): boolean {
    // A path with this scheme is not canonical.
    if (end - start > 4 && view.getInt32(start, true) === FILE_SCHEME) return true;
    const hash = hashOf(view, start, end) >>> this.shift;
    return (this.bits[hash >> 3] & (1 << (hash & 7))) !== 0;
  }
}

function hashOf(view: DataView, start: number, end: number): number {
  let hash = end - start;
  for (let at = start; at + 4 <= end; at += 4)
    hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(at, true), 0x9e3779b1);
  return hash;
}
