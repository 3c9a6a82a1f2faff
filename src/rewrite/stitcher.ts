import type { VerbatimChunk } from '../data/scan.js';
import { type Batches, denseLevels, LevelBuffer } from '../parquet/batch.js';
import type { ColumnWriter, WrittenChunk } from '../parquet/column-writer.js';
import { type Indices, markUsed } from '../parquet/page-decoder.js';
import { type Page, usesDictionary } from '../parquet/pages.js';
import type { Leaf } from '../parquet/schema.js';
import type { StoredChunk } from '../parquet/stored-chunk.js';
import { plainBytes } from '../parquet/values.js';

/** Smaller pages slow readers down, so they are merged rather than copied. */
const LARGE_PAGE_ENTRIES = 4096;
const LARGE_PAGE_BYTES = 64 << 10;
/** Only Snappy blocks can be joined. Under other codecs a spliced dictionary is a page, and must not be too small. */
const LEAST_SPLICED_PAGE_VALUES = 2048;
/** A column that gained nothing from a dictionary goes without for this many chunks before it gets another try. */
const CHUNKS_WITHOUT_DICTIONARY = 15;
const LEAST_TELLING_VALUES = 128;

const LARGE_DICTIONARY_BYTES = 8 << 20;

/**
 * `only-source` promises a single stored chunk, and `unique` that values hardly repeat. `large-dictionary` is for
 * readers that load dictionaries as they are.
 */
export type ChunkMode = 'usual' | 'only-source' | 'unique' | 'large-dictionary';

/** Joins stored column chunks into one, by the cheapest way that is valid. */
export class Stitcher {
  private leaf!: Leaf;
  private rowCount = 0;
  private mode: ChunkMode = 'usual';
  private isStarted = false;
  private triedDictionary = false;
  /** By leaf index. */
  private readonly plainColumns = new Map<number, { rowCount: number; chunksLeft: number }>();
  private readonly splicedLevels = new LevelBuffer();

  constructor(private readonly writer: ColumnWriter) {}

  start(leaf: Leaf, rowCount: number, mode: ChunkMode): void {
    this.leaf = leaf;
    this.rowCount = rowCount;
    this.mode = mode;
    this.isStarted = false;
  }

  /** Whether the pages written so far are in their final order. */
  get isSettled(): boolean {
    return this.isStarted && this.writer.isPlain;
  }

  /** The general way: every value is encoded anew. */
  async appendBatches(batches: Batches): Promise<void> {
    if (!this.isStarted) this.startWriter(this.deservesDictionary());
    for await (const batch of batches) await this.writer.append(batch);
  }

  async appendVerbatim(source: VerbatimChunk): Promise<void> {
    const { writer } = this;
    const { chunk } = source;
    const pages = chunk.dataPages;
    const mayCopy = chunk.codec === writer.codec;
    let indexPages = 0;
    while (chunk.dictionaryPage && indexPages < pages.length && usesDictionary(pages[indexPages])) indexPages++;
    const indexed = indexPages === pages.length ? pages : pages.slice(0, indexPages);

    let next = 0;
    if (this.mode === 'only-source' && mayCopy && isLarge(pages[0]) && pages.every((page) => this.canCopy(page))) {
      this.startWriter(false);
      if (await this.copyWithDictionary(chunk, indexed)) next = indexPages;
      else this.startWriter(true);
    } else if (!this.isStarted || writer.isPlain) {
      // A footer's null count is only a hint here: a wrong one costs a shortcut, nothing else.
      const uses = indexed.reduce((sum, page) => sum + page.entryCount, -(source.statistics.claimed.nullCount ?? 0));
      const distinct = chunk.dictionaryPage?.entryCount ?? Infinity;
      if (!this.isStarted) this.startWriter(distinct * 2 < uses || this.deservesDictionary());
      const isWorthSplicing = writer.codec === 'snappy' || uses >= LEAST_SPLICED_PAGE_VALUES;
      const maySplice = mayCopy && writer.isPlain && isWorthSplicing && indexPages > 0 && uses <= distinct;
      if (maySplice && (await this.spliceDictionary(source, indexed))) next = indexPages;
    }
    for (; next < pages.length; next++) {
      const page = pages[next];
      if (mayCopy && writer.isPlain && page.encoding === 'PLAIN' && this.canCopy(page) && isLarge(page))
        await this.copyPlain(source, page);
      else await writer.append(await chunk.decode(page));
    }
    chunk.assertComplete();
  }

  async finish(): Promise<WrittenChunk> {
    const chunk = await this.writer.finish();
    if (this.triedDictionary && chunk.dictionaryLength === 0 && chunk.valueCount >= LEAST_TELLING_VALUES) {
      this.plainColumns.set(this.leaf.index, { rowCount: this.rowCount, chunksLeft: CHUNKS_WITHOUT_DICTIONARY });
    }
    return chunk;
  }

  private startWriter(tryDictionary: boolean): void {
    const limit = this.mode === 'large-dictionary' ? LARGE_DICTIONARY_BYTES : undefined;
    this.writer.start(this.leaf, (this.triedDictionary = tryDictionary), limit);
    this.isStarted = true;
  }

  private deservesDictionary(): boolean {
    if (this.mode === 'unique') return false;
    const lesson = this.plainColumns.get(this.leaf.index);
    return !lesson || this.rowCount > 2 * lesson.rowCount || lesson.chunksLeft-- <= 0;
  }

  private canCopy(page: Page): boolean {
    return (
      page.type === 'DATA_PAGE' &&
      (page.encoding === 'PLAIN' || usesDictionary(page)) &&
      (page.definitionEncoding === 'RLE' || this.leaf.definition === 0) &&
      (page.repetitionEncoding === 'RLE' || this.leaf.repetition === 0)
    );
  }

  /**
   * A chunk that makes up a whole row group keeps its dictionary, and so its indices. False, with nothing written, if
   * the dictionary has an entry that no row uses: that may be the value of a row that was erased.
   */
  private async copyWithDictionary(chunk: StoredChunk, indexed: Page[]): Promise<boolean> {
    if (indexed.length === 0) return true;
    const values = await chunk.dictionary();
    const used = new Uint8Array(values.count);
    for (const page of indexed) {
      const decoded = await chunk.decodeIndices(page);
      markUsed(decoded, used);
      await this.writer.copyPage('indices', page, decoded);
    }
    if (used.includes(0)) {
      this.writer.dropCopiedPages();
      return false;
    }
    this.writer.includeValues(values);
    await this.writer.copyPage('dictionary', chunk.dictionaryPage!, denseLevels(0));
    return true;
  }

  /**
   * A dictionary that is used once through, in order, is the plain encoding of those rows, already compressed. Equal
   * counts would not prove that: some writers sort their dictionaries.
   */
  private async spliceDictionary(source: VerbatimChunk, indexed: Page[]): Promise<boolean> {
    const { chunk } = source;
    const { splicedLevels: levels, writer, leaf } = this;
    const dictionary = chunk.dictionaryPage!;
    levels.clear();
    for (const page of indexed) {
      const decoded = await chunk.decodeIndices(page);
      if (!ascendsFrom(decoded, levels.valueCount)) return false;
      levels.append(decoded, leaf);
    }
    const { width } = leaf.type;
    if (levels.valueCount !== dictionary.entryCount || levels.valueCount === 0) return false;
    if (leaf.type.physical === 'BOOLEAN' || (width && dictionary.uncompressedLength !== width * dictionary.entryCount))
      return false;
    const trusted = source.statistics.trusted();
    const isSnappy = writer.codec === 'snappy';
    const values = isSnappy && trusted && chunk.isIntact(dictionary) ? null : await chunk.dictionary();
    if (values && plainBytes(values).length !== dictionary.uncompressedLength) return false;
    if (trusted) writer.includeBounds(trusted);
    else writer.includeValues(values!);
    await (isSnappy
      ? writer.appendSnappyValues(levels, dictionary)
      : writer.appendCompressedPage(levels, dictionary, values!));
    return true;
  }

  /** Without nulls or lists, and with a footer that can be believed, there is nothing to learn from decoding the page. */
  private async copyPlain(source: VerbatimChunk, page: Page): Promise<void> {
    const { writer } = this;
    const trusted = this.leaf.repetition === 0 ? source.statistics.trusted() : null;
    if (trusted?.nullCount === 0 && source.chunk.isIntact(page)) {
      writer.includeBounds(trusted);
      return writer.copyPage('plain', page, denseLevels(page.entryCount));
    }
    const batch = await source.chunk.decode(page);
    writer.includeValues(batch.values);
    return writer.copyPage('plain', page, batch);
  }
}

function isLarge({ entryCount, uncompressedLength }: Page): boolean {
  return entryCount >= LARGE_PAGE_ENTRIES || uncompressedLength >= LARGE_PAGE_BYTES;
}

function ascendsFrom({ indices, valueCount }: Indices, first: number): boolean {
  for (let i = 0; i < valueCount; i++) if (indices[i] !== ((first + i) | 0)) return false;
  return true;
}
