import { type Intake, Layout } from '../data/layout.js';
import { FileScan } from '../data/scan.js';
import type { Footer } from '../parquet/footer-reader.js';
import type { Codec } from '../parquet/format.js';
import { mapOverlapped } from '../storage/bulk.js';
import type { Storage } from '../storage/storage.js';
import type { AddFile } from '../table/actions.js';
import type { Definition } from '../table/definition.js';
import { FILES_PER_TURN, takeTurn } from '../turns.js';
import { TINY_ROWS } from './inputs.js';
import { InputPrefetch } from './prefetch.js';

/** For levels and positions, and for the arrays of a sort. */
const BYTES_PER_ENTRY = 12;
const BYTES_PER_ROW = 32;
export const BYTES_PER_FILE = 3000;
const MAX_KEPT_FOOTER_BYTES = 4 << 20;

export interface SourceGroup {
  rowCount: number;
  liveRowCount: number;
  length: number;
  /** About the memory that its largest column takes while it is being sorted. */
  columnBytes: number;
}

/** A data file that has been opened and found fit to rewrite. */
export interface Source {
  add: AddFile;
  groups: SourceGroup[];
  hasDroppedColumns: boolean;
  optionalFields: string[];
}

/** Reads footers and deletion vectors, so that a damaged or unsupported file stops a job before it writes anything. */
export class Survey {
  /** See `Layout`. */
  readonly relaxedFields = new Set<string>();
  /** The most memory that reading one column chunk may take: some writers put a whole chunk in one page. */
  chunkBytes = 0;
  /** Of the first files, by path, so that the main thread need not read them again. */
  readonly footers = new Map<string, Footer>();
  /** Null for local files. */
  readonly prefetch: InputPrefetch | null;
  private keptFooterBytes = 0;
  private readonly bytesByCodec = new Map<Codec, number>();
  private readonly sources = new Map<AddFile, Source>();
  private layout: Layout | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly definition: Definition,
    private readonly signal: AbortSignal,
    private readonly intake?: Intake,
  ) {
    this.prefetch = storage.remote && new InputPrefetch(storage, storage.remote.prefetcher);
  }

  /** About what the main thread holds of the files, from their log entries to their places in tasks. */
  get planBytes(): number {
    return this.sources.size * BYTES_PER_FILE;
  }

  /** The codec of most of the bytes seen. */
  get usualCodec(): Codec | undefined {
    return [...this.bytesByCodec].sort(([, a], [, b]) => b - a)[0]?.[0];
  }

  async of(files: AddFile[]): Promise<Source[]> {
    const unread = files.filter((add) => !this.sources.has(add));
    await mapOverlapped(this.storage, unread, (add) => this.read(add));
    return files.map((add) => this.sources.get(add)!);
  }

  private async read(add: AddFile): Promise<void> {
    if (this.sources.size % FILES_PER_TURN === 0) await takeTurn({ signal: this.signal });
    this.signal.throwIfAborted();
    if (this.prefetch) await this.prefetch.beforeSurvey(add);
    this.layout ??= new Layout(this.definition, [], this.intake);
    const scan = await FileScan.open(this.storage, this.layout, add, { wholeBytes: 0 });
    scan.close();
    const { footer } = scan.file;
    this.prefetch?.noteFooter(add, footer);
    if ((this.keptFooterBytes += footer.bytes.length) <= MAX_KEPT_FOOTER_BYTES && footer.rowCount > TINY_ROWS)
      this.footers.set(add.path, footer);
    const groups = footer.rowGroups.map(({ rowCount, chunks }, group) => {
      const sizes = {
        rowCount,
        liveRowCount: scan.liveRowCount({ group, from: 0, to: rowCount }),
        length: 0,
        columnBytes: 0,
      };
      for (const { codec, length, uncompressedLength, entryCount } of chunks) {
        this.bytesByCodec.set(codec, (this.bytesByCodec.get(codec) ?? 0) + length);
        this.chunkBytes = Math.max(this.chunkBytes, length + 2 * uncompressedLength);
        sizes.length += length;
        sizes.columnBytes = Math.max(
          sizes.columnBytes,
          uncompressedLength + entryCount * BYTES_PER_ENTRY + rowCount * BYTES_PER_ROW,
        );
      }
      return sizes;
    });
    const { hasDroppedColumns, optionalFields } = scan.projection;
    for (const key of optionalFields) this.relaxedFields.add(key);
    this.sources.set(add, { add, groups, hasDroppedColumns, optionalFields });
  }
}
