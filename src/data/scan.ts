import { DeltactlError } from '../errors.js';
import type { Batch, Batches } from '../parquet/batch.js';
import { isReadEagerly, type OpenOptions, ParquetFile, ReadScratch } from '../parquet/file-reader.js';
import { StoredStatistics } from '../parquet/stored-statistics.js';
import { RowFilter } from '../parquet/row-filter.js';
import type { Leaf } from '../parquet/schema.js';
import type { StoredChunk } from '../parquet/stored-chunk.js';
import type { Storage } from '../storage/storage.js';
import type { AddFile, RemoveFile } from '../table/actions.js';
import { readLiveRows } from '../table/deletion-vector.js';
import { corruptLogFile } from '../table/log-file.js';
import { invalidPartitionValue, partitionText } from '../table/partitions.js';
import { parseScalar } from '../table/scalars.js';
import type { Column } from '../table/schema.js';
import { recordCount } from '../table/statistics.js';
import { parseDateTime } from '../table/times.js';
import { type Calendar, calendarConflict, calendarOf, hasAncientValue, isAncient } from './calendar.js';
import type { LeafSummary } from './file-statistics.js';
import { constantBatches, withDefaults } from './generated-columns.js';
import type { Layout } from './layout.js';
import { LeafAdapter, unconvertible } from './leaf-adapter.js';
import { type LeafSource, project, type Projection } from './projection.js';

/** Physical rows of one row group, counted from its start; `to` is excluded. */
export interface RowRange {
  group: number;
  from: number;
  to: number;
}

/** What a scan needs to know from the log. With statistics, it also checks the row count. */
export type ScannedFile = Omit<AddFile, 'tags' | 'modificationTime' | 'dataChange'>;

export interface VerbatimChunk {
  chunk: StoredChunk;
  statistics: StoredStatistics;
}

/** The memory that scanning one column needs. Pass the same one for chunk after chunk. */
export class ScanScratch {
  readonly read = new ReadScratch();
  readonly filter = new RowFilter();
  readonly adapter = new LeafAdapter();
}

/** One data file as the table means it: live rows only, under the layout's columns and types. */
export class FileScan {
  /** The calendars of the ancient dates and times that have been read. */
  readonly calendars: Calendar[] = [];
  private readonly firstRows: number[] = [];

  private constructor(
    private readonly layout: Layout,
    private readonly add: ScannedFile,
    readonly file: ParquetFile,
    readonly projection: Projection,
    private readonly live: Uint8Array | null,
  ) {
    let row = 0;
    for (const { rowCount } of file.footer.rowGroups) this.firstRows.push((row += rowCount) - rowCount);
  }

  /** Refuses a file that is not the one that the log describes. */
  static async open(storage: Storage, layout: Layout, add: ScannedFile, options?: OpenOptions): Promise<FileScan> {
    const file = await ParquetFile.open(storage, storage.pathOf(add.path), options);
    try {
      const { schema, rowCount } = file.footer;
      assertAsLogged(file, add);
      if (layout.rowId && !layout.intake && (add.baseRowId == null || add.defaultRowCommitVersion == null)) {
        throw corruptLogFile(`Row tracking is enabled, but the log gives ${file.path} no row ids.`);
      }
      const live = add.deletionVector ? await readLiveRows(storage, add, rowCount) : null;
      return new FileScan(layout, add, file, project(layout, schema, file.path), live);
    } catch (error) {
      file.close();
      throw error;
    }
  }

  close(): void {
    this.file.close();
  }

  liveRowCount({ group, from, to }: RowRange): number {
    const first = this.firstRows[group];
    let count = 0;
    if (this.live) for (let row = first + from; row < first + to; row++) count += this.live[row];
    return this.live ? count : to - from;
  }

  /** The stored chunk, if it holds exactly these rows of the leaf and in the layout's own form. */
  verbatim(range: RowRange, leaf: Leaf, scratch: ScanScratch): Promise<VerbatimChunk> | null {
    const { layout, file } = this;
    const source = this.projection.sources[leaf.index];
    const isDerived = leaf === layout.rowId || leaf === layout.commitVersion || layout.partitionLeaves.has(leaf);
    if (isDerived || source.conversion !== 'same' || source.levelMap || this.rowsToKeep(range)) return null;
    const group = file.footer.rowGroups[range.group];
    const stored = new StoredStatistics(file.footer, group.chunks[source.leaf!.index], source.leaf!);
    if (this.calendarFor(source, leaf)) {
      // Only decoding, or a footer that can be believed, shows whether the calendar matters.
      const min = stored.trusted()?.min;
      if (!min || isAncient(min)) return null;
    }
    return file.chunk(group, source.leaf!, scratch.read).then((chunk) => ({ chunk, statistics: stored }));
  }

  /** What the footer says of a leaf in a row group, where that is known to be true and needs no conversion. */
  trustedSummary(group: number, leaf: Leaf): LeafSummary | null {
    const { footer } = this.file;
    const source = this.projection.sources[leaf.index];
    if (source.conversion !== 'same' || leaf.repetition > 0 || this.live) return null;
    const bounds = new StoredStatistics(
      footer,
      footer.rowGroups[group].chunks[source.leaf!.index],
      source.leaf!,
    ).trusted();
    if (!bounds || (this.calendarFor(source, leaf) && isAncient(bounds.min!))) return null;
    return { nullRowCount: bounds.nullCount, bounds };
  }

  /** Whether `verbatim` may be called while another chunk is still in use, and gains by it. */
  readsAhead(range: RowRange, leaf: Leaf): boolean {
    const stored = this.projection.sources[leaf.index].leaf;
    return stored !== null && isReadEagerly(this.file.footer.rowGroups[range.group].chunks[stored.index]);
  }

  batches(range: RowRange, leaf: Leaf, scratch: ScanScratch): Batches {
    const { layout, add } = this;
    const partitionColumn = layout.partitionLeaves.get(leaf);
    const partition = partitionColumn && this.partitionBatches(range, leaf, partitionColumn);
    if (partition) return partition;
    const keep = this.rowsToKeep(range);
    if (layout.intake || (leaf !== layout.rowId && leaf !== layout.commitVersion))
      return this.storedBatches(range, leaf, scratch, keep);
    // A default row id goes by the physical position, so it is worked out before any row is dropped.
    const stored = this.storedBatches(range, leaf, scratch, null);
    const filled =
      leaf === layout.rowId
        ? fillNulls(stored, BigInt(add.baseRowId!) + BigInt(this.firstRows[range.group]), 1)
        : fillNulls(stored, BigInt(add.defaultRowCommitVersion!), 0);
    if (!keep) return filled;
    const filter = scratch.filter.start(keep, leaf.definition);
    return transform(filled, (batch) => filter.apply(batch));
  }

  private rowsToKeep(range: RowRange): Uint8Array | null {
    const { rowCount } = this.file.footer.rowGroups[range.group];
    const first = this.firstRows[range.group];
    if (!this.live && range.to - range.from === rowCount) return null;
    const live = this.live?.subarray(first, first + rowCount);
    if (range.to - range.from === rowCount) return live?.includes(0) ? live : null;
    return (live?.slice() ?? new Uint8Array(rowCount).fill(1)).fill(0, 0, range.from).fill(0, range.to);
  }

  /** The rows that `keep` marks, or every physical row of the row group. */
  private storedBatches(range: RowRange, leaf: Leaf, scratch: ScanScratch, keep: Uint8Array | null): Batches {
    const { file } = this;
    const group = file.footer.rowGroups[range.group];
    const source = this.projection.sources[leaf.index];
    if (!source.leaf) {
      if (leaf.lineage[0].required) throw unconvertible(file.path, leaf, 'a null, where none is allowed');
      return constantBatches(leaf, null, keep ? this.liveRowCount(range) : group.rowCount);
    }
    const filter = keep ? scratch.filter.start(keep, source.leaf.definition) : undefined;
    const batches = file.batches(group, source.leaf, scratch.read, filter);
    const calendar = this.calendarFor(source, leaf);
    if (source.conversion === 'same' && !source.levelMap && !calendar) return batches;
    return transform(batches, (stored) => {
      const batch = scratch.adapter.adapt(stored, source, leaf, file.path);
      if (calendar && !this.calendars.includes(calendar) && hasAncientValue(batch.values))
        this.noteAncient(calendar, leaf);
      return batch;
    });
  }

  /** Null for a column whose meaning no calendar affects. */
  private calendarFor({ leaf: stored, conversion }: LeafSource, { type }: Leaf): Calendar | null {
    const { annotation } = type;
    if (!stored || !conversion || (annotation.kind !== 'date' && annotation.kind !== 'timestamp')) return null;
    const calendar = calendarOf(this.file.path, this.file.footer.metadata, stored.type);
    // Spark never converts a timestamp without a zone, but it does convert the date that one was widened from.
    const isZoneless = annotation.kind === 'timestamp' && !annotation.utc;
    return isZoneless && !(stored.type.annotation.kind === 'date' && calendar.isLegacy) ? null : calendar;
  }

  private noteAncient(calendar: Calendar, { type: { annotation } }: Leaf): void {
    if (annotation.kind === 'timestamp' && !annotation.utc) {
      throw calendarConflict(
        `${calendar.path} holds ancient dates in Spark's legacy calendar, in a column that has been widened`,
      );
    }
    this.calendars.push(calendar);
  }

  /** Null where the file's own copy is better: the log's timestamp has no zone, and only its writer knew which. */
  private partitionBatches(range: RowRange, leaf: Leaf, column: Column): Batches | null {
    const { type } = column.field;
    const text = partitionText(this.add.partitionValues, column);
    const isZoneless = type === 'timestamp' && text !== null && parseDateTime(text)?.offsetMinutes === null;
    if (isZoneless && this.projection.sources[leaf.index].conversion) return null;
    const value = text === null ? null : parseScalar(text, type, 'UTC');
    if (value === undefined || (value === null && leaf.required)) {
      throw invalidPartitionValue(this.file.path, column, text);
    }
    return constantBatches(leaf, value, this.liveRowCount(range));
  }
}

async function* transform(batches: Batches, change: (batch: Batch) => Batch): AsyncGenerator<Batch> {
  for await (const batch of batches) yield change(batch);
}

function fillNulls(batches: Batches, first: bigint, step: 0 | 1): Batches {
  return transform(batches, (batch) => {
    const filled = withDefaults(batch, first, step);
    first += BigInt(step * batch.entryCount);
    return filled;
  });
}

/** Refuses a file whose size or row count is not the one that the log gives, if it gives any. */
export function assertAsLogged({ path, size, footer }: ParquetFile, logged: Pick<RemoveFile, 'size' | 'stats'>): void {
  const [claimedSize, claimedRows] = [logged.size ?? size, recordCount(logged) ?? footer.rowCount];
  if (size !== claimedSize) throw disagreement(path, `${size} bytes`, claimedSize);
  if (footer.rowCount !== claimedRows) throw disagreement(path, `${footer.rowCount} rows`, claimedRows);
}

function disagreement(path: string, actual: string, claimed: number): DeltactlError {
  return new DeltactlError(
    'corrupt-file',
    `${path} has ${actual}, but the log says ${claimed}.`,
    'The file or its log entry was changed after it was written. "deltactl verify" says how to repair that.',
  );
}
