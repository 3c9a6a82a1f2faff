import { encodeStatistics } from '../../data/file-statistics.js';
import { icebergCompatVersion } from '../../data/iceberg-rules.js';
import { type Measurement, Measurer } from '../../data/measure.js';
import { hasCode } from '../../errors.js';
import { decodeLeaves } from '../../parquet/decode-leaves.js';
import { ReadScratch, withParquetFile } from '../../parquet/file-reader.js';
import { overlapped, statAll, withReadAhead } from '../../storage/bulk.js';
import { type AddFile, canonicalPath } from '../../table/actions.js';
import { clusteringColumns } from '../../table/clustering.js';
import { readLiveRows, vectorPath } from '../../table/deletion-vector.js';
import { tracksRows } from '../../table/row-tracking.js';
import type { Column } from '../../table/schema.js';
import type { Snapshot } from '../../table/snapshot.js';
import { parseStatistics, recordCount } from '../../table/statistics.js';
import { statisticsColumns } from '../../table/statistics-columns.js';
import { FILES_PER_TURN, takeTurn } from '../../turns.js';
import type { Context } from '../context.js';
import { type Finding, type FindingCode, type Fix, FIXES } from './findings.js';
import { findFalseStatistic, statisticAt } from './statistics-check.js';

export interface FileReport {
  add: AddFile;
  findings: Finding[];
  /** The file's own figures, if it is whole. */
  actual?: { size: number; rowCount: number; rowGroupCount: number; measured: Measurement | null };
}

/** Holds live files against the log: their footers and deletion vectors, and with `deep` every page. */
export class FileChecker {
  private readonly measurer: Measurer;
  private readonly scratch = new ReadScratch();
  private wantedColumns: Column[] | undefined;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly deep: boolean,
    private readonly warnings: Set<string>,
  ) {
    this.measurer = new Measurer(snapshot.storage, snapshot.definition);
  }

  /** `selected` holds 1 for each file that is wanted. */
  async *reports(context: Context, selected?: Uint8Array): AsyncGenerator<FileReport> {
    const files = await this.snapshot.files();
    const seen = new Set<string>();
    context.progress.start('Checking', selected?.filter(Boolean).length ?? files.count, 'files');
    for await (const batch of files.stream(selected)) {
      for await (const report of this.checkAll(batch, context)) {
        const { add } = report;
        if (seen.size === seen.add(canonicalPath(add.path)).size) {
          const message = `${add.path} is live twice, under different deletion vectors, so its rows are doubled.`;
          report.findings.push({ code: 'duplicate-file', path: add.path, message, fix: FIXES.restore });
        }
        yield report;
        context.progress.advance(1);
      }
    }
  }

  /** The add as it should be, or null if it is right and its statistics lack no bounds. It needs `deep`. */
  async corrected({ add, findings, actual }: FileReport): Promise<AddFile | null> {
    if (!actual || findings.some(({ fix }) => fix !== FIXES.statistics)) return null;
    const { size, rowCount, measured } = actual;
    const whole = { ...add, size, stats: null, deletionVector: null };
    // Hidden rows are measured too, since engines expect wide bounds on a file with a deletion vector.
    const all = measured && add.deletionVector ? await this.measurer.measure(whole) : measured;
    const columns = (this.wantedColumns ??= statisticsColumns(
      this.snapshot.definition,
      clusteringColumns(this.snapshot),
    ));
    let stats = all
      ? encodeStatistics(all.layout, columns, rowCount, all.parts, all.isLegacyCalendar)
      : JSON.stringify({ numRecords: rowCount });
    if (add.deletionVector) stats = stats.replace(/(,"tightBounds":true)?\}$/, ',"tightBounds":false}');
    const [old, fresh] = [add.stats, stats].map(parseStatistics);
    const addsBounds = columns.some(
      (column) => statisticAt(old.minValues, column) == null && statisticAt(fresh.minValues, column) != null,
    );
    if (findings.length === 0 && recordCount(add) !== null && !addsBounds) return null;
    // Ids for more rows than were counted would run into the next file's.
    const baseRowId = rowCount > (recordCount(add) ?? rowCount) ? undefined : add.baseRowId;
    return { ...add, size, stats, baseRowId, dataChange: false };
  }

  private async *checkAll(batch: AddFile[], context: Context): AsyncGenerator<FileReport> {
    const { storage } = this.snapshot;
    const infos = await statAll(
      storage,
      batch.map(({ path }) => storage.pathOf(path)),
    );
    let next = 0;
    const checkNext = async (add: AddFile): Promise<FileReport> => {
      const index = next++;
      if (this.deep || index % FILES_PER_TURN === 0) await takeTurn(context);
      return this.check(add, infos[index]?.size);
    };
    // Decoding reuses its buffers, so it takes one file at a time.
    if (this.deep) for await (const add of withReadAhead(storage, batch)) yield checkNext(add);
    else yield* overlapped(storage, batch, checkNext);
  }

  private async check(add: AddFile, size: number | undefined): Promise<FileReport> {
    const { storage, definition } = this.snapshot;
    const report: FileReport = { add, findings: [] };
    const found = (code: FindingCode, message: string, fix: Fix, path = add.path): FileReport => {
      report.findings.push({ code, path, message, fix });
      return report;
    };
    const path = storage.pathOf(add.path);
    if (size === undefined) return found('missing-file', `${add.path} is missing.`, FIXES.dropFile);
    const claimedRows = recordCount(add);
    let stage: 'footer' | 'vector' | 'pages' = 'footer';
    try {
      const { rowCount, rowGroups } = await withParquetFile(storage, path, ({ footer }) => footer);
      const sizes = `${add.path} has ${size} bytes, but the log says ${add.size}`;
      if (size !== add.size && rowCount !== (claimedRows ?? rowCount))
        return found(
          'corrupt-file',
          `${sizes}, and its row count differs too: it is another file.`,
          FIXES.dropDamagedFile,
        );
      if (size !== add.size) found('wrong-size', `${sizes}.`, FIXES.statistics);
      if (claimedRows !== null && claimedRows !== rowCount)
        found(
          'wrong-statistics',
          `${add.path} has ${rowCount} rows, but the log says ${claimedRows}.`,
          FIXES.statistics,
        );
      if (claimedRows === null && (add.deletionVector || tracksRows(definition) || icebergCompatVersion(definition)))
        found(
          'missing-statistics',
          `${add.path} has no row count, which the table's features require.`,
          FIXES.statistics,
        );
      stage = 'vector';
      await readLiveRows(storage, add, rowCount);
      stage = 'pages';
      const measured = this.deep ? await this.decode({ ...add, size, stats: null }) : null;
      const falsehood = measured && findFalseStatistic(add, measured);
      if (falsehood) found('wrong-statistics', `The statistics of ${add.path} claim ${falsehood}.`, FIXES.statistics);
      report.actual = { size, rowCount, rowGroupCount: rowGroups.length, measured };
      return report;
    } catch (error) {
      if (!hasCode(error, 'corrupt-file', 'missing-file', 'corrupt-log')) throw error;
      const culprit =
        (stage === 'vector' &&
          /^[up]$/.test(add.deletionVector!.storageType) &&
          vectorPath(storage, add.deletionVector!)) ||
        add.path;
      if (error.code === 'missing-file')
        return found(
          'missing-file',
          `${culprit} is missing${culprit === add.path ? '' : `: the deletion vector of ${add.path}`}.`,
          FIXES.dropFile,
          culprit,
        );
      if (stage === 'footer' && size < add.size)
        return found('cut-file', `${add.path} is cut short: it has ${size} of its ${add.size} bytes.`, FIXES.dropFile);
      return error.code === 'corrupt-log'
        ? found('corrupt-log', error.message, FIXES.restore)
        : found('corrupt-file', error.message, FIXES.dropDamagedFile, culprit);
    }
  }

  /** Null if the pages are whole but their values cannot be read as the table's. */
  private async decode(add: AddFile): Promise<Measurement | null> {
    const { storage } = this.snapshot;
    try {
      return await this.measurer.measure(add);
    } catch (error) {
      if (!hasCode(error, 'unsupported-feature', 'unsafe')) throw error;
      await withParquetFile(storage, storage.pathOf(add.path), (file) =>
        decodeLeaves(file, file.footer.schema.leaves, this.scratch),
      );
      this.warnings.add(
        `Some statistics could not be held against the rows. ${error.message.replaceAll(storage.pathOf(add.path), 'A file')}`,
      );
      return null;
    }
  }
}
