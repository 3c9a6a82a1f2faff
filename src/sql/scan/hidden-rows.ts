import type { Engine } from '../engine.js';
import { perFile } from './file-values.js';
import type { LocalFile } from './local-files.js';

const ROWS_PER_INSERT = 1 << 17;

/** For each physical row of a file, 1 if the scan is to show it. Null for all. */
export type RowChoice = (file: LocalFile) => Promise<Uint8Array | null>;

/** The rows that a scan leaves out, in a table that DuckDB can spill. Rows are numbered through all the files. */
export class HiddenRows {
  private readonly table: string;
  private readonly firstRows = new Map<LocalFile, number>();
  private nextRow = 0;
  private pending: number[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly choose: RowChoice,
  ) {
    this.table = engine.newName();
  }

  /** Whether the file has any. */
  async add(file: LocalFile): Promise<boolean> {
    const shown = await this.choose(file);
    if (!shown?.includes(0)) return false;
    if (this.firstRows.size === 0) await this.engine.run(`CREATE TABLE ${this.table} (deltactl_row BIGINT)`);
    this.firstRows.set(file, this.nextRow);
    for (let row = 0; row < shown.length; row++)
      if (shown[row] === 0 && this.pending.push(this.nextRow + row) === ROWS_PER_INSERT) await this.flush();
    this.nextRow += shown.length;
    return true;
  }

  async flush(): Promise<void> {
    if (this.pending.length === 0) return;
    const insert = `INSERT INTO ${this.table} SELECT unnest(from_json_strict($1, '["BIGINT"]'))`;
    await this.engine.run(insert, [JSON.stringify(this.pending)]);
    this.pending = [];
  }

  /**
   * Follows a call of `read_parquet` on these files. DuckDB would move a later condition in front of an ANTI JOIN even
   * if it can fail, so that a deleted row could stop the statement.
   */
  filter(files: LocalFile[]): string {
    const firstRows = files.map((file) => String(this.firstRows.get(file)));
    return `WHERE ${perFile(firstRows, 'BIGINT')} + file_row_number NOT IN (FROM ${this.table})`;
  }

  async release(): Promise<void> {
    if (this.firstRows.size > 0) await this.engine.run(`DROP TABLE ${this.table}`);
  }
}
