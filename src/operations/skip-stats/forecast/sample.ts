// A bounded sample of some files' live rows.
import type { Layout } from '../../../data/layout.js';
import { FileScan, ScanScratch } from '../../../data/scan.js';
import type { Leaf } from '../../../parquet/schema.js';
import { concatKeys, type Key, pickRows, sampleRows, unpackKey } from '../../../rewrite/sorting/keys.js';
import { LoadedColumn } from '../../../rewrite/sorting/loaded-column.js';
import { withReadAhead } from '../../../storage/bulk.js';
import type { Storage } from '../../../storage/storage.js';
import { sum } from '../../../sum.js';
import type { AddFile } from '../../../table/actions.js';
import type { Column } from '../../../table/schema.js';
import { recordCount } from '../../../table/statistics.js';
import { takeTurn } from '../../../turns.js';
import type { Context } from '../../context.js';
import { spread } from '../../spread.js';

/** The limits of a whole forecast. A value is one column of one row. */
const [DECODED_VALUES, KEPT_VALUES, KEPT_ROWS, OPENED_FILES] = [32_000_000, 3_000_000, 256_000, 2000];
/** Row groups are read in runs of about this many rows, and from at least this many places. */
const [RUN_ROWS, LEAST_DRAWS] = [1_000_000, 4];
/** For a file whose statistics give no row count. */
const USUAL_ROW_BYTES = 50;

export interface RowSample {
  /** In the order of the files. */
  keys: Map<Column, Key>;
  rowCount: number;
  /** Whether it holds every live row. */
  isComplete: boolean;
}

export class Sampler {
  private readonly scratch = new ScanScratch();
  private readonly loaded = new LoadedColumn();

  constructor(
    private readonly storage: Storage,
    readonly layout: Layout,
    private readonly context: Context,
  ) {}

  /** Reads all the files if `budget`, a share of the limits, allows that, and else runs of rows from all over them. */
  async sample(files: AddFile[], columns: Column[], budget: number): Promise<RowSample> {
    const rows = files.map(
      (add) => (recordCount(add) ?? add.size / USUAL_ROW_BYTES) - (add.deletionVector?.cardinality ?? 0),
    );
    const total = sum(rows);
    const decoded = (budget * DECODED_VALUES) / columns.length;
    const kept = budget * Math.min(KEPT_ROWS, KEPT_VALUES / columns.length);
    const readsAll = total <= decoded && files.length <= budget * OPENED_FILES;
    const runRows = Math.min(RUN_ROWS, total / files.length);
    const drawCount = Math.ceil(Math.max(LEAST_DRAWS, Math.min(budget * OPENED_FILES, decoded / runRows)));
    const draws = readsAll ? null : drawPlaces(rows, drawCount);

    const leaves = columns.map((column) => this.layout.fieldOf(column)!.leaves[0]);
    const parts = leaves.map((): Key[] => []);
    let isComplete = readsAll;
    this.context.progress.start('Sampling', draws?.size ?? files.length, 'files');
    const drawn = [...(draws?.keys() ?? files.keys())].map((index) => ({ ...files[index], index }));
    for await (const { index } of withReadAhead(this.storage, drawn)) {
      await takeTurn(this.context);
      const scan = await FileScan.open(this.storage, this.layout, files[index]);
      try {
        const live = scan.file.footer.rowGroups.map(({ rowCount }, group) =>
          scan.liveRowCount({ group, from: 0, to: rowCount }),
        );
        const quota = (kept * Math.max(1, rows[index])) / Math.max(1, total);
        const shares = draws
          ? sharesAt(live, draws.get(index)!, kept / drawCount)
          : live.map(() => quota / Math.max(1, sum(live)));
        for (const [group, share] of shares.entries()) {
          const picked = sampleRows(live[group], share);
          isComplete &&= picked.length === live[group];
          if (picked.length === 0) continue;
          for (const [at, leaf] of leaves.entries()) parts[at].push(await this.read(scan, group, leaf, picked));
        }
      } finally {
        scan.close();
      }
      this.context.progress.advance(1);
    }
    const keys = parts[0].length === 0 ? [] : parts.map(concatKeys);
    return {
      keys: new Map(keys.map((key, at) => [columns[at], key])),
      rowCount: keys[0]?.positions.length ?? 0,
      isComplete,
    };
  }

  /** Holds one batch at a time, however large the row group is. */
  private async read(scan: FileScan, group: number, leaf: Leaf, rows: Int32Array): Promise<Key> {
    const { loaded } = this;
    const parts: Key[] = [];
    let [first, next] = [0, 0];
    for await (const batch of scan.batches(
      { group, from: 0, to: scan.file.footer.rowGroups[group].rowCount },
      leaf,
      this.scratch,
    )) {
      const from = next;
      while (rows[next] < first + batch.entryCount) next++;
      if (next > from) {
        loaded.start(leaf, false);
        loaded.append(batch);
        const within = rows.subarray(from, next).map((row) => row - first);
        parts.push(unpackKey(pickRows(loaded.finish().asKey(), within)));
      }
      first += batch.entryCount;
    }
    return concatKeys(parts);
  }
}

/** Draws items in proportion to their weights, one from each equal stretch. A place runs from 0 to 1 within its item. */
export function drawPlaces(weights: number[], count: number): Map<number, number[]> {
  const step = sum(weights) / count;
  const places = new Map<number, number[]>();
  let [draw, passed] = [0, 0];
  for (const [index, weight] of weights.entries()) {
    for (let at; draw < count && (at = (draw + spread(draw)) * step - passed) < weight; draw++)
      places.set(index, [...(places.get(index) ?? []), at / weight]);
    passed += weight;
  }
  return places;
}

/** The share to keep of each row group, so that each place yields `rowsPerPlace` from the run of groups around it. */
function sharesAt(rowCounts: number[], places: number[], rowsPerPlace: number): number[] {
  let total = 0;
  const runs = rowCounts.map((count) => Math.floor(((total += count) - count) / RUN_ROWS));
  const runRows = new Map<number, number>();
  runs.forEach((run, group) => runRows.set(run, (runRows.get(run) ?? 0) + rowCounts[group]));
  const drawn = places.map((place) => runs.findLast((run) => run * RUN_ROWS <= place * total));
  return runs.map(
    (run) => (drawn.filter((other) => other === run).length * rowsPerPlace) / Math.max(1, runRows.get(run)!),
  );
}
