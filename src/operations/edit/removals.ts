import { withParquetFile } from '../../parquet/file-reader.js';
import type { Engine } from '../../sql/engine.js';
import { hiddenName, quoteName } from '../../sql/quoting.js';
import { mapOverlapped } from '../../storage/bulk.js';
import type { Storage } from '../../storage/storage.js';
import type { AddFile } from '../../table/actions.js';
import type { Definition } from '../../table/definition.js';
import { type Bitmap, bitmapOf } from '../../table/deletion-vector-writer.js';
import { readLiveRows } from '../../table/deletion-vector.js';
import { recordCount } from '../../table/statistics.js';
import { assertMayRemoveRows } from '../append-only.js';

/** The hidden columns of a scan. */
export const HIDDEN = {
  file: hiddenName('file index'),
  rowIndex: hiddenName('row index'),
  rowId: hiddenName('kept row id'),
};
export const [FILE, ROW, ROW_ID] = Object.values(HIDDEN).map(quoteName);

/** A file that loses some of its rows. */
export interface Thinned {
  add: AddFile;
  rowCount: number;
  /** With the rows that were deleted earlier. */
  deleted: Bitmap;
}

/** The rows that a command takes out of the table's files. */
export class Removals {
  /** Files that lose every row. */
  readonly whole: AddFile[] = [];
  readonly thinned: Thinned[] = [];
  rowCount = 0;

  constructor(
    private readonly storage: Storage,
    private readonly definition: Definition,
  ) {}

  get files(): AddFile[] {
    return [...this.whole, ...this.thinned.map(({ add }) => add)];
  }

  async addFiles(files: AddFile[]): Promise<void> {
    await mapOverlapped(this.storage, files, async (add) => {
      const rowCount = await this.physicalRows(add);
      this.count(rowCount - (add.deletionVector?.cardinality ?? 0));
    });
    for (const add of files) this.whole.push(add);
  }

  /** `rows` is what follows FROM, and has the columns `FILE` and `ROW` of a scan of `files`. */
  async addRows(engine: Engine, files: AddFile[], rows: string): Promise<void> {
    // As words of 32 bits, so that even a delete of nearly everything hands few values over.
    const words = `SELECT ${FILE}, CAST(${ROW} >> 5 AS INTEGER), CAST(bit_or(1::BIGINT << (${ROW} & 31)) AS UINTEGER)
      FROM ${rows} GROUP BY 1, 2 ORDER BY 1`;
    let current: { add: AddFile; live: Uint8Array; lost: number } | undefined;
    for await (const chunk of engine.chunks(words)) {
      const [indices, places, bits] = chunk.getColumns() as number[][];
      for (let at = 0; at < indices.length; at++) {
        const add = files[indices[at]];
        if (current?.add !== add) {
          if (current) this.settle(current.add, current.live, current.lost);
          current = { add, live: await this.liveRows(add), lost: 0 };
        }
        current.lost += clearRows(add, current.live, places[at] * 32, bits[at] | 0);
      }
    }
    if (current) this.settle(current.add, current.live, current.lost);
  }

  private settle(add: AddFile, live: Uint8Array, lost: number): void {
    this.count(lost);
    const cardinality = lost + (add.deletionVector?.cardinality ?? 0);
    if (cardinality === live.length) this.whole.push(add);
    else this.thinned.push({ add, rowCount: live.length, deleted: bitmapOf(live, cardinality) });
  }

  private count(rows: number): void {
    assertMayRemoveRows(this.definition);
    this.rowCount += rows;
  }

  private async liveRows(add: AddFile): Promise<Uint8Array> {
    const rowCount = await this.physicalRows(add);
    return (await readLiveRows(this.storage, add, rowCount)) ?? new Uint8Array(rowCount).fill(1);
  }

  private async physicalRows(add: AddFile): Promise<number> {
    const { storage } = this;
    return recordCount(add) ?? withParquetFile(storage, storage.pathOf(add.path), ({ footer }) => footer.rowCount);
  }
}

/** Each bit of `word` stands for a row, from `first` on. Returns how many are set. */
function clearRows(add: AddFile, live: Uint8Array, first: number, word: number): number {
  if (word === -1 && !add.deletionVector && first + 32 <= live.length) {
    live.fill(0, first, first + 32);
    return 32;
  }
  let count = 0;
  for (; word !== 0; word &= word - 1, count++) {
    const row = first + 31 - Math.clz32(word & -word);
    if (live[row] !== 1) throw new Error(`Row ${row} of ${add.path} was found, but is not live.`);
    live[row] = 0;
  }
  return count;
}
