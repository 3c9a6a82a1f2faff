import type { FileReader, Storage } from '../storage/storage.js';
import type { Batch } from './batch.js';
import { ByteBuffer } from './buffers.js';
import { damaged } from './damage.js';
import { decodeLeaves } from './decode-leaves.js';
import { type ColumnChunk, type Footer, parseFooter, type RowGroup } from './footer-reader.js';
import { MAGIC } from './format.js';
import { PageDecoder } from './page-decoder.js';
import type { RowFilter } from './row-filter.js';
import type { Leaf } from './schema.js';
import { EAGER_BYTES, StoredChunk } from './stored-chunk.js';

/** Enough for most footers in one read, and small enough for Node's shared buffer pool. */
const TAIL_BYTES = 4000;
/** One read of such a file is quicker than one for each column. */
const SMALL_FILE_BYTES = 16 << 10;
const TRUSTED_ROWS = 1 << 22;

/** The memory that reading one column needs. Pass the same one for chunk after chunk. */
export class ReadScratch {
  readonly chunk = new ByteBuffer();
  readonly decoder = new PageDecoder();
}

/**
 * zstd runs on another thread, so a small chunk goes there as soon as it is read. It has memory of its own, and can
 * therefore be read before its turn.
 */
export function isReadEagerly({ codec, length, uncompressedLength }: ColumnChunk): boolean {
  return codec === 'zstd' && Math.max(length, uncompressedLength) <= EAGER_BYTES;
}

export interface OpenOptions {
  /** Saves reading it again. */
  footer?: Footer;
  /** A file up to this size is read at once, and held. */
  wholeBytes?: number;
}

export class ParquetFile {
  private constructor(
    readonly path: string,
    readonly footer: Footer,
    private readonly reader: FileReader,
    /** All of a small file. */
    private readonly content: Buffer | null,
  ) {}

  static async open(storage: Storage, path: string, options: OpenOptions = {}): Promise<ParquetFile> {
    const { footer, wholeBytes = SMALL_FILE_BYTES } = options;
    const reader = await storage.open(path);
    try {
      const content = reader.size <= Math.max(wholeBytes, TAIL_BYTES) ? await readTail(reader, reader.size) : null;
      if (footer) return new ParquetFile(path, footer, reader, content);
      const tail = content ?? (await readTail(reader, TAIL_BYTES));
      const file = new ParquetFile(path, await readFooter(reader, tail), reader, content);
      // Callers set memory aside by the row count, so one that the size does not vouch for must be borne out by a column.
      if (file.footer.rowCount > Math.max(TRUSTED_ROWS, 8 * reader.size))
        await decodeLeaves(file, file.footer.schema.leaves.slice(0, 1), new ReadScratch());
      return file;
    } catch (error) {
      reader.close();
      throw damaged(path, error);
    }
  }

  get size(): number {
    return this.reader.size;
  }

  close(): void {
    this.reader.close();
  }

  async chunk(group: RowGroup, leaf: Leaf, { chunk, decoder } = new ReadScratch()): Promise<StoredChunk> {
    const { offset, length, entryCount, codec } = group.chunks[leaf.index];
    const isEager = isReadEagerly(group.chunks[leaf.index]);
    let bytes = this.content?.subarray(offset, offset + length);
    if (!bytes) {
      if (!isEager) chunk.reserve(length);
      bytes = isEager ? Buffer.allocUnsafe(length) : chunk.bytes.subarray(0, length);
      await this.reader.read(bytes, offset);
    }
    const stored = new StoredChunk(this.path, leaf, codec, group.rowCount, entryCount, bytes, decoder);
    return isEager ? stored.decompressEagerly() : stored;
  }

  /** One batch per data page of a column chunk, less what `filter` drops. Rows are counted against the footer. */
  async *batches(group: RowGroup, leaf: Leaf, scratch?: ReadScratch, filter?: RowFilter): AsyncGenerator<Batch> {
    const chunk = await this.chunk(group, leaf, scratch);
    for (const page of chunk.dataPages) {
      if (!filter) yield await chunk.decode(page);
      else if (leaf.repetition > 0 || !filter.skips(page.entryCount)) yield filter.apply(await chunk.decode(page));
    }
    chunk.assertComplete();
  }
}

export async function withParquetFile<T>(
  storage: Storage,
  path: string,
  use: (file: ParquetFile) => T | Promise<T>,
): Promise<T> {
  const file = await ParquetFile.open(storage, path);
  try {
    return await use(file);
  } finally {
    file.close();
  }
}

async function readTail(reader: FileReader, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(length);
  await reader.read(bytes, reader.size - length);
  return bytes;
}

async function readFooter(reader: FileReader, tail: Buffer): Promise<Footer> {
  if (tail.length < 12 || !tail.subarray(-4).equals(MAGIC)) {
    throw new Error('it does not end with a Parquet footer, so it is cut short, encrypted or not Parquet');
  }
  const length = tail.readUInt32LE(tail.length - 8) + 8;
  if (length + MAGIC.length > reader.size) throw new Error('its footer is longer than the file');
  if (length > tail.length) tail = await readTail(reader, length);
  return parseFooter(tail.subarray(-length, -8), reader.size - length);
}
