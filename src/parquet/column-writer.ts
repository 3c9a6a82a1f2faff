import { type Batch, BatchCutter, countRows, denseLevels, LevelBuffer, type Levels, makeBatch } from './batch.js';
import { type Bounds, emptyBounds, mergeBounds, widenBounds } from './bounds.js';
import { ByteBuffer, withRoom } from './buffers.js';
import { Dictionary } from './dictionary.js';
import type { WritableCodec } from './format.js';
import { bitWidth, encodeHybrid } from './hybrid.js';
import { countEqual } from './levels.js';
import type { PageSink } from './page-sink.js';
import { type PageKind, type PageTotals, PageWriter } from './page-writer.js';
import type { Page } from './pages.js';
import { isRepeated, type Leaf } from './schema.js';
import { plainBytes, ValueBuffer, type Values } from './values.js';

const PAGE_ENTRIES = 32_768;
/** The zstd library sets up its tables anew for each page, which takes as long as compressing a small one. */
const ZSTD_PAGE_ENTRIES = 4 * PAGE_ENTRIES;
const PAGE_BYTES = 1 << 20;
const DICTIONARY_BYTES = 1 << 20;
/** Written plain, long values that repeat would make a file hundreds of times the size of its inputs. */
const LONG_VALUE_BYTES = 128;
const LONG_VALUES_DICTIONARY_BYTES = 16 << 20;
/** A dictionary and its indices must come to less than this share of the plain size. */
const DICTIONARY_GAIN = 0.9;
/** Values that are still nearly all new after 50,000 of them would overflow the usual dictionary, so it ends early. */
const UNIQUE_SHARE = 0.95;
const TRIAL_BYTES_PER_ENTRY = 21;

export interface WrittenChunk extends PageTotals {
  entryCount: number;
  valueCount: number;
  rowCount: number;
  /** Rows where the leaf is null or, inside a list or map, where the outermost of those is. */
  nullRowCount: number;
  bounds: Bounds;
}

/**
 * Writes column chunks one after another, reusing its memory, and collects their statistics from the values themselves.
 * A chunk starts with a dictionary, and turns plain for good when that grows too large or saves nothing.
 */
export class ColumnWriter {
  private leaf!: Leaf;
  private counts = { entryCount: 0, valueCount: 0, rowCount: 0, nullRowCount: 0 };
  private bounds = emptyBounds();
  private readonly pages: PageWriter;
  private readonly dictionary = new Dictionary();
  private readonly lastDistinctCounts = new Map<Leaf, number>();
  private encodesIndices = false;
  private maxDictionaryBytes = DICTIONARY_BYTES;
  /** Values that index pages already refer to. */
  private indexedCount = 0;

  // The page in progress.
  private readonly levels = new LevelBuffer();
  private indices = new Int32Array(0);
  private readonly values = new ValueBuffer(0);
  private readonly encoded = new ByteBuffer();

  constructor(
    sink: PageSink,
    readonly codec: WritableCodec,
    /** Called between plain pages, when all that the sink holds is in its final order. */
    private readonly onSettled?: () => Promise<void>,
  ) {
    this.pages = new PageWriter(sink, codec);
  }

  get isPlain(): boolean {
    return !this.encodesIndices;
  }

  start(leaf: Leaf, tryDictionary = true, maxDictionaryBytes = DICTIONARY_BYTES): void {
    this.maxDictionaryBytes = maxDictionaryBytes;
    const { width } = leaf.type;
    this.leaf = leaf;
    this.counts = { entryCount: 0, valueCount: 0, rowCount: 0, nullRowCount: 0 };
    this.bounds = emptyBounds();
    this.encodesIndices = tryDictionary && (width === 0 || width >= 4);
    this.indexedCount = 0;
    this.dictionary.clear(width, this.encodesIndices ? this.lastDistinctCounts.get(leaf) : 0);
    this.values.clear(width);
    this.pages.startChunk();
  }

  async append(batch: Batch): Promise<void> {
    this.count(batch);
    const pieceEntries = Math.min(PAGE_ENTRIES, Math.ceil((4 * PAGE_BYTES) / (batch.values.longest + 1)));
    for (const cutter = new BatchCutter(batch, this.leaf); !cutter.isDone;) {
      const piece = cutter.takeEntries(pieceEntries);
      if (this.shouldFinishPageBefore(piece)) {
        await this.finishPage();
        if (this.isPlain) await this.onSettled?.();
      }
      if (this.encodesIndices) {
        const { valueCount } = this.levels;
        this.indices = withRoom(this.indices, valueCount + piece.valueCount, valueCount);
        this.dictionary.encode(piece, this.indices, valueCount);
      } else if (piece.indices) this.values.gather(piece.values, piece.indices, piece.valueCount);
      else this.values.append(piece.values);
      this.levels.append(piece, this.leaf);
      if (this.encodesIndices && this.dictionaryIsSpent()) await this.turnPlain();
    }
  }

  /** In a plain Snappy chunk: appends the values of a stored dictionary page, once each and still compressed. */
  async appendSnappyValues(levels: Levels, dictionary: Page): Promise<void> {
    this.count(levels);
    if (this.shouldFinishPageBefore(levels)) await this.finishPage();
    this.movePlainValuesToPage();
    this.pages.addSnappyBlock(dictionary.body, dictionary.uncompressedLength);
    this.levels.append(levels, this.leaf);
  }

  /** As `appendSnappyValues` under the other codecs, where the values must make a page of their own. */
  async appendCompressedPage(levels: Levels, dictionary: Page, values: Values): Promise<void> {
    await this.finishPage();
    if (!this.pages.writeCompressedValues(levels, this.leaf, dictionary.body, plainBytes(values)))
      return this.append(makeBatch(levels, values));
    this.count(levels);
  }

  /** In a plain chunk: appends a stored version 1 page that has these levels. */
  async copyPage(kind: PageKind, page: Page, levels: Levels): Promise<void> {
    this.count(levels);
    await this.finishPage();
    this.pages.writePage(kind, page.entryCount, page.uncompressedLength, [page.body], page.crc);
  }

  /** Takes back a chunk that has nothing but copied pages. `start` must follow. */
  dropCopiedPages(): void {
    this.pages.dropChunk();
  }

  /** The writer does not see values that arrive compressed, so the caller must give them or their bounds. */
  includeValues(values: Values): void {
    widenBounds(this.bounds, values, this.leaf.type);
  }

  includeBounds(bounds: Bounds): void {
    mergeBounds(this.bounds, bounds, this.leaf.type);
  }

  async finish(): Promise<WrittenChunk> {
    if (this.encodesIndices) await this.turnPlain();
    await this.finishPage();
    // Spreading several objects into one takes V8 forty times as long.
    return Object.assign(this.pages.finishChunk(), this.counts, { bounds: this.bounds });
  }

  private count(levels: Levels): void {
    const { counts } = this;
    const { entryCount, valueCount, definitions } = levels;
    counts.entryCount += entryCount;
    counts.valueCount += valueCount;
    counts.rowCount += countRows(levels);
    if (!definitions) return;
    const outermost = this.leaf.lineage.find(isRepeated);
    if (!outermost) counts.nullRowCount += entryCount - valueCount;
    for (let level = 0; outermost && level < outermost.definition; level++) {
      counts.nullRowCount += countEqual(definitions, level, 0, entryCount);
    }
  }

  private shouldFinishPageBefore(next: Levels): boolean {
    if (next.repetitions && next.repetitions[0] !== 0) return false;
    const isFull = this.levels.entryCount >= (this.codec === 'zstd' ? ZSTD_PAGE_ENTRIES : PAGE_ENTRIES);
    // Indices wait until the dictionary has paid: after their first page it can no longer be dropped.
    if (this.encodesIndices) return isFull && this.dictionaryPays();
    return isFull || this.values.data.length + this.pages.pendingLength >= PAGE_BYTES;
  }

  private dictionaryIsSpent(): boolean {
    const { count, data } = this.dictionary.entries;
    const distinctShare = count / (this.indexedCount + this.levels.valueCount);
    // The more of the values so far were repeats, the likelier it is that the rest will fit.
    const allowance = data.length < LONG_VALUE_BYTES * count ? 0 : Math.min(1, 3 * (1 - distinctShare));
    if (data.length > Math.max(this.maxDictionaryBytes, allowance * LONG_VALUES_DICTIONARY_BYTES)) return true;
    return distinctShare > UNIQUE_SHARE && count * TRIAL_BYTES_PER_ENTRY > this.maxDictionaryBytes;
  }

  private dictionaryPays(): boolean {
    if (this.indexedCount > 0) return true;
    const { count, data } = this.dictionary.entries;
    const uses = this.levels.valueCount;
    return count > 0 && data.length + (uses * bitWidth(count)) / 8 < DICTIONARY_GAIN * uses * (data.length / count);
  }

  private async turnPlain(): Promise<void> {
    const entries = this.dictionary.entries.values();
    this.lastDistinctCounts.set(this.leaf, entries.count);
    if (this.dictionaryPays()) {
      await this.finishPage();
      this.includeValues(entries);
      this.pages.addValues(plainBytes(entries));
      await this.pages.finishPage('dictionary', denseLevels(entries.count), this.leaf);
    } else this.values.gather(entries, this.indices, this.levels.valueCount);
    this.encodesIndices = false;
  }

  private async finishPage(): Promise<void> {
    const { levels, encoded } = this;
    if (levels.entryCount === 0) return;
    if (this.encodesIndices) {
      const width = Math.max(1, bitWidth(this.dictionary.entries.count - 1));
      encoded.clear();
      encoded.appendByte(width);
      encodeHybrid(this.indices, levels.valueCount, width, encoded);
      this.pages.addValues(encoded.content());
      this.indexedCount += levels.valueCount;
    } else this.movePlainValuesToPage();
    await this.pages.finishPage(this.encodesIndices ? 'indices' : 'plain', levels, this.leaf);
    levels.clear();
  }

  private movePlainValuesToPage(): void {
    if (this.values.count === 0) return;
    const values = this.values.values();
    this.includeValues(values);
    this.pages.addValues(this.leaf.type.physical === 'BOOLEAN' ? packBooleans(values) : plainBytes(values));
    this.values.clear();
  }
}

function packBooleans({ bytes, count }: Values): Buffer {
  const packed = Buffer.alloc((count + 7) >> 3);
  for (let i = 0; i < count; i++) packed[i >> 3] |= bytes[i] << (i & 7);
  return packed;
}
