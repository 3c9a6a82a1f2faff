import { sumOf } from '../sum.js';
import type { Levels } from './batch.js';
import { ByteBuffer } from './buffers.js';
import { compress, compressSnappy } from './codecs.js';
import { ENCODINGS, PAGE_TYPES, type WritableCodec } from './format.js';
import { bitWidth, encodeRun } from './hybrid.js';
import { encodeLevels } from './levels.js';
import type { PageSink } from './page-sink.js';
import { withPrefix } from './prefixed-stream.js';
import type { Leaf } from './schema.js';
import { SHORT_LITERAL_BYTES, shortLiteralTag, snappyElements } from './snappy-blocks.js';
import { ThriftWriter } from './thrift-writer.js';

export type PageKind = 'dictionary' | 'indices' | 'plain';

export interface PageTotals {
  length: number;
  uncompressedLength: number;
  /** Of the dictionary page with its header; 0 if there is none. */
  dictionaryLength: number;
  indexPages: number;
  plainPages: number;
}

const RLE = ENCODINGS.indexOf('RLE');

/**
 * Builds the version 1 pages of one column chunk.
 *
 * A Snappy block is its length followed by elements that refer only to earlier output of the same block. So the elements
 * of several blocks can follow one another under one length, and a page can take in values that are already compressed.
 */
export class PageWriter {
  private totals = emptyTotals();
  private chunkStart = 0;
  /** The values of the page in progress: Snappy elements under that codec, plain bytes under the others. */
  private readonly body = new ByteBuffer();
  private bodyLength = 0;
  private readonly levelBytes = new ByteBuffer();
  private readonly thrift = new ThriftWriter();
  private readonly head = new ByteBuffer();

  constructor(
    private readonly sink: PageSink,
    private readonly codec: WritableCodec,
  ) {}

  /** The uncompressed size of the values of the page in progress. */
  get pendingLength(): number {
    return this.bodyLength;
  }

  startChunk(): void {
    this.totals = emptyTotals();
    this.chunkStart = this.sink.mark();
  }

  dropChunk(): void {
    this.sink.dropSince(this.chunkStart);
  }

  finishChunk(): PageTotals {
    return this.totals;
  }

  addValues(bytes: Buffer): void {
    if (bytes.length === 0) return;
    if (this.codec === 'snappy') appendSnappyElements(bytes, this.body);
    else this.body.append(bytes);
    this.bodyLength += bytes.length;
  }

  addSnappyBlock(block: Buffer, uncompressedLength: number): void {
    this.body.append(snappyElements(block));
    this.bodyLength += uncompressedLength;
  }

  /** Ends the page in progress. A dictionary page has entries but no levels. */
  async finishPage(kind: PageKind, levels: Levels, leaf: Leaf): Promise<void> {
    const { levelBytes, head, body } = this;
    if (kind === 'dictionary') levelBytes.clear();
    else this.setLevels(levels, leaf);
    const length = levelBytes.length + this.bodyLength;
    let parts: Buffer[];
    if (this.codec === 'snappy') {
      head.clear();
      head.appendVarint(length);
      if (levelBytes.length > 0) appendSnappyElements(levelBytes.content(), head);
      parts = [head.content(), body.content()];
    } else {
      levelBytes.append(body.content());
      parts = [await compress(this.codec, levelBytes.content())];
    }
    this.writePage(kind, levels.entryCount, length, parts);
    body.clear();
    this.bodyLength = 0;
  }

  /** Between pages: makes a page of values that zstd or gzip has compressed as `stream`. False if that cannot be done. */
  writeCompressedValues(levels: Levels, leaf: Leaf, stream: Buffer, values: Buffer): boolean {
    const prefix = this.setLevels(levels, leaf);
    const body = withPrefix(this.codec, prefix, stream, values);
    if (body) this.writePage('plain', levels.entryCount, prefix.length + values.length, body);
    return body !== null;
  }

  /** Writes a page whose body is complete. The dictionary page may come last; it is moved to the front. */
  writePage(kind: PageKind, entryCount: number, uncompressedLength: number, body: Buffer[], crc?: number): void {
    const { sink, totals, thrift } = this;
    // Spark's vectorized reader returns wrong values, and no error, for such a chunk.
    if (kind === 'indices' && totals.plainPages > 0) throw new Error('A dictionary-encoded page follows a plain one.');
    const length = sumOf(body, (part) => part.length);
    const encoding = ENCODINGS.indexOf(kind === 'plain' ? 'PLAIN' : 'PLAIN_DICTIONARY');
    const isDictionary = kind === 'dictionary';
    const header = thrift.serialize(() => {
      thrift.i32(1, PAGE_TYPES.indexOf(isDictionary ? 'DICTIONARY_PAGE' : 'DATA_PAGE'));
      thrift.i32(2, uncompressedLength).i32(3, length).i32(4, crc);
      if (isDictionary) thrift.struct(7, () => thrift.i32(1, entryCount).i32(2, encoding));
      else thrift.struct(5, () => thrift.i32(1, entryCount).i32(2, encoding).i32(3, RLE).i32(4, RLE));
    });
    const start = isDictionary ? sink.mark() : 0;
    sink.write(header);
    for (const part of body) sink.write(part);
    totals.length += header.length + length;
    totals.uncompressedLength += header.length + uncompressedLength;
    if (isDictionary) {
      sink.moveBack(start, this.chunkStart);
      totals.dictionaryLength = header.length + length;
    } else if (kind === 'indices') totals.indexPages++;
    else totals.plainPages++;
  }

  private setLevels({ repetitions, definitions, entryCount }: Levels, leaf: Leaf): Buffer {
    this.levelBytes.clear();
    this.appendLevels(repetitions, leaf.repetition, entryCount);
    this.appendLevels(definitions, leaf.definition, entryCount);
    return this.levelBytes.content();
  }

  private appendLevels(levels: Uint8Array | null, max: number, count: number): void {
    if (max === 0) return;
    const output = this.levelBytes;
    output.reserve(4);
    const start = (output.length += 4);
    if (levels) encodeLevels(levels, count, max, output);
    else encodeRun(max, count, bitWidth(max), output);
    output.view.setInt32(start - 4, output.length - start, true);
  }
}

/** A few bytes, such as the levels of a page without nulls, are not worth a call to the library. */
function appendSnappyElements(bytes: Buffer, output: ByteBuffer): void {
  if (bytes.length > SHORT_LITERAL_BYTES) return output.append(snappyElements(compressSnappy(bytes)));
  output.appendByte(shortLiteralTag(bytes.length));
  output.append(bytes);
}

function emptyTotals(): PageTotals {
  return { length: 0, uncompressedLength: 0, dictionaryLength: 0, indexPages: 0, plainPages: 0 };
}
