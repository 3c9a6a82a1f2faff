import type { Calendar } from '../data/calendar.js';
import type { Layout } from '../data/layout.js';
import { FileScan, type RowRange, type ScannedFile, type ScanScratch, type VerbatimChunk } from '../data/scan.js';
import { type Batches, ColumnBuffer } from '../parquet/batch.js';
import type { Footer } from '../parquet/footer-reader.js';
import type { Leaf } from '../parquet/schema.js';
import type { Storage } from '../storage/storage.js';

/** Such a file costs more to keep open than its rows cost to hold. */
export const TINY_ROWS = 512;
const TINY_BYTES_PER_LEAF = 4096;
/** Buffers grow by doubling, and small ones leave less behind. */
const ROWS_PER_RUN = 8192;
const READ_AHEAD_GROUP = 8;
/** So few files cost little to keep open, and to keep in memory if they are no larger than this. */
const [FEW_PIECES, WHOLE_FILE_BYTES] = [32, 64 << 10];

/** Some rows of one stored row group. Plain data. */
export interface Piece extends RowRange {
  file: ScannedFile;
}

/** Consecutive rows of a task, read a column at a time. */
export interface Input {
  batches(leaf: Leaf): Batches;
  verbatim(leaf: Leaf): Promise<VerbatimChunk> | null;
  readsAhead(leaf: Leaf): boolean;
}

/** The pieces of one task, opened. */
export class Inputs {
  readonly list: Input[] = [];
  rowCount = 0;
  private readonly scans = new Map<ScannedFile, FileScan>();
  private readonly heldCalendars: Calendar[] = [];
  /** The run of tiny files that the last piece belongs to. */
  private held: Map<Leaf, ColumnBuffer> | null = null;
  private heldUntil = 0;

  /** Only `leaves` can be read later. Many tiny files are decoded at once, until their rows outweigh them by `holdableBytes`. */
  constructor(
    private readonly storage: Storage,
    private readonly layout: Layout,
    private readonly scratch: ScanScratch,
    private readonly leaves: Leaf[],
    private readonly pieceCount: number,
    private holdableBytes: number,
  ) {}

  get calendars(): Calendar[] {
    return [...this.heldCalendars, ...[...this.scans.values()].flatMap((scan) => scan.calendars)];
  }

  get footers(): Map<string, Footer> {
    return new Map([...this.scans].map(([{ path }, scan]) => [path, scan.file.footer]));
  }

  /** The `verbatim` of each input in turn. Those that gain by it are read up to two groups ahead. */
  *verbatimChunks(leaf: Leaf): Generator<Promise<VerbatimChunk> | null, void> {
    const { list } = this;
    const ahead: (Promise<VerbatimChunk> | null)[] = [];
    for (let index = 0; index < list.length; index++) {
      const end = ahead.length > READ_AHEAD_GROUP ? 0 : Math.min(list.length, index + 2 * READ_AHEAD_GROUP);
      for (let next = index + ahead.length; next < end && list[next].readsAhead(leaf); next++) {
        ahead.push(list[next].verbatim(leaf));
        ahead.at(-1)?.catch(() => {});
      }
      yield ahead.length > 0 ? ahead.shift()! : list[index].verbatim(leaf);
    }
  }

  async add(piece: Piece, footer: Footer | undefined): Promise<void> {
    const { file } = piece;
    const areFew = this.pieceCount <= FEW_PIECES;
    const options = { footer, wholeBytes: areFew ? WHOLE_FILE_BYTES : undefined };
    const scan = this.scans.get(file) ?? (await FileScan.open(this.storage, this.layout, file, options));
    this.scans.set(file, scan);
    this.rowCount += scan.liveRowCount(piece);
    const isTiny = !areFew && scan.file.footer.rowCount === piece.to - piece.from && piece.to <= TINY_ROWS;
    if (isTiny && file.size <= TINY_BYTES_PER_LEAF * this.layout.schema.leaves.length && this.holdableBytes > 0)
      return this.hold(piece, scan);
    this.held = null;
    this.list.push({
      batches: (leaf) => scan.batches(piece, leaf, this.scratch),
      verbatim: (leaf) => scan.verbatim(piece, leaf, this.scratch),
      readsAhead: (leaf) => scan.readsAhead(piece, leaf),
    });
  }

  close(): void {
    for (const scan of this.scans.values()) scan.close();
  }

  private async hold(piece: Piece, scan: FileScan): Promise<void> {
    if (!this.held || this.rowCount >= this.heldUntil) {
      this.heldUntil = this.rowCount + ROWS_PER_RUN;
      const columns = (this.held = new Map(this.leaves.map((leaf) => [leaf, new ColumnBuffer(leaf)])));
      this.list.push({
        batches: (leaf) => [columns.get(leaf)!.batch()],
        verbatim: () => null,
        readsAhead: () => false,
      });
    }
    for (const column of this.held.values()) {
      this.holdableBytes += column.values.data.length + column.levels.entryCount;
      for await (const batch of scan.batches(piece, column.leaf, this.scratch)) column.append(batch);
      this.holdableBytes -= column.values.data.length + column.levels.entryCount;
    }
    this.holdableBytes += piece.file.size;
    this.heldCalendars.push(...scan.calendars);
    this.scans.delete(piece.file);
    scan.close();
  }
}
