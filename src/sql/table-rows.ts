import { CHANGE_TYPE } from '../data/layout.js';
import { DeltactlError, hasCode } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import type { Definition } from '../table/definition.js';
import { readLiveRows } from '../table/deletion-vector.js';
import { unsupported } from '../table/features.js';
import { corruptLogFile } from '../table/log-file.js';
import { materializedColumns } from '../table/row-tracking.js';
import type { Engine, Entries } from './engine.js';
import { quoteFiles, quoteName, unionAll } from './quoting.js';
import type { RowFile } from './scan/checked-footer.js';
import { partitionValue, perFile } from './scan/file-values.js';
import { HiddenRows, type RowChoice } from './scan/hidden-rows.js';
import { type FileGroup, type LocalFile, LocalFiles } from './scan/local-files.js';
import { Misread, StoredColumns } from './scan/stored-columns.js';
import { sqlType, type VariantForm } from './types.js';

export type { RowFile };

/** Columns to add after the table's own, each under the name given. */
export interface HiddenColumns {
  /** An `INTEGER`: the file's place among those given. */
  file?: string;
  /** A `BIGINT`: the row's physical position in its file, from 0. */
  rowIndex?: string;
  /** `BIGINT`s, only where the table tracks rows. */
  rowId?: string;
  commitVersion?: string;
  /** The `_change_type` of a change file. */
  changeType?: string;
}

export interface ScanOptions {
  hidden?: HiddenColumns;
  /** `parsed` unless given. */
  variants?: VariantForm;
  /** In place of the rows that each file's deletion vector leaves. */
  chooseRows?: RowChoice;
}

export interface TableRows {
  /** A subquery in its parentheses, for `FROM`. Its rows come in no set order. */
  sql: string;
  /** Frees its temporary files and tables before the session ends. */
  release(): Promise<void>;
}

const HIDDEN_TYPES: Record<keyof HiddenColumns, string> = {
  file: 'INTEGER',
  rowIndex: 'BIGINT',
  rowId: 'BIGINT',
  commitVersion: 'BIGINT',
  changeType: 'VARCHAR',
};

/** The live rows of some files of a table, under its logical columns in their order, with the types of `sqlType`. */
export function tableRows(
  engine: Engine,
  storage: Storage,
  definition: Definition,
  files: RowFile[],
  options: ScanOptions = {},
): Promise<TableRows> {
  return new TableScan(engine, storage, definition, options).compile(files);
}

class TableScan {
  private readonly localFiles: LocalFiles;
  private readonly hiddenRows: HiddenRows;
  private readonly hidden: [kind: keyof HiddenColumns, name: string][];

  constructor(
    private readonly engine: Engine,
    storage: Storage,
    private readonly definition: Definition,
    private readonly options: ScanOptions,
  ) {
    const liveRows: RowChoice = ({ logged, rowCount }) => readLiveRows(storage, logged, rowCount);
    this.localFiles = new LocalFiles(engine, storage);
    this.hiddenRows = new HiddenRows(engine, options.chooseRows ?? liveRows);
    this.hidden = Object.entries(options.hidden ?? {}).filter(([, name]) => name) as typeof this.hidden;
  }

  async compile(files: RowFile[]): Promise<TableRows> {
    if (this.definition.schema.fields.length + this.hidden.length === 0) throw unsupported('query', 'a column');
    const selects: string[] = [];
    for (const group of await this.localFiles.group(files)) {
      const whole: LocalFile[] = [];
      const partial: LocalFile[] = [];
      for (const file of group.files) ((await this.hiddenRows.add(file)) ? partial : whole).push(file);
      const { stored, data } = await this.columnsOf(group);
      if (whole.length > 0) selects.push(this.select(whole, stored, data));
      if (partial.length > 0) selects.push(`${this.select(partial, stored, data)} ${this.hiddenRows.filter(partial)}`);
    }
    await this.hiddenRows.flush();
    // Names are given from outside: within a select list, one could be taken for a stored column of that name.
    const names = [...this.definition.schema.fields.map(({ name }) => name), ...this.hidden.map(([, name]) => name)];
    const rows = selects.length > 0 ? unionAll(selects) : this.noRows();
    return {
      sql: `(FROM (${rows}) AS deltactl_rows(${names.map(quoteName).join(', ')}))`,
      release: async () => {
        await this.localFiles.release();
        await this.hiddenRows.release();
      },
    };
  }

  /** `data` has an expression for each top-level field but the partition columns. */
  private async columnsOf(group: FileGroup): Promise<{ stored: StoredColumns; data: (string | null)[] }> {
    const { definition, engine, options } = this;
    const { schema, metadata, files } = group;
    const { path } = files[0].logged;
    const { mapping, partitionColumns } = definition;
    const file = { path, metadata, mapping, variants: options.variants ?? 'parsed', timeZone: engine.context.timeZone };
    const attempt = async (): ReturnType<TableScan['columnsOf']> => {
      const stored = new StoredColumns(file, schema, await this.describe(files[0]));
      const data = definition.schema.fields.map((field) =>
        partitionColumns.some((column) => column.field === field) ? null : stored.column(field),
      );
      return { stored, data };
    };
    try {
      if (!group.isUnfit) return await attempt();
    } catch (error) {
      if (!(error instanceof Misread)) throw error;
    }
    await this.localFiles.replaceByPlainCopies(files);
    return attempt().catch((error: unknown) => {
      if (!(error instanceof Misread)) throw error;
      const hint = 'Write that file again with the types that the table has.';
      throw new DeltactlError('unsupported-feature', `${path} has a Parquet schema that SQL cannot read.`, hint);
    });
  }

  private async describe(file: LocalFile): Promise<Entries> {
    try {
      return await this.engine.columnsOf(`FROM ${readParquet([file])}`);
    } catch (error) {
      throw hasCode(error, 'interrupted', 'terminated', 'limit-exceeded') ? error : new Misread();
    }
  }

  private select(files: LocalFile[], stored: StoredColumns, data: (string | null)[]): string {
    const { definition, engine } = this;
    const logged = files.map((file) => file.logged);
    const values = definition.schema.fields.map(
      ({ name }, at) => data[at] ?? partitionValue(logged, definition.findColumn([name])!, engine.context.timeZone),
    );
    values.push(...this.hidden.map(([kind]) => this.hiddenValue(kind, files, stored)));
    return `SELECT ${values.join(', ')} FROM ${readParquet(files)}`;
  }

  private hiddenValue(kind: keyof HiddenColumns, files: LocalFile[], stored: StoredColumns): string {
    if (kind === 'rowIndex') return 'file_row_number';
    if (kind === 'changeType') return stored.extra(CHANGE_TYPE, 'string');
    if (kind === 'file')
      return perFile(
        files.map(({ index }) => String(index)),
        'INTEGER',
      );
    const defaults = files.map(({ logged }) => {
      const value = kind === 'rowId' ? logged.baseRowId : logged.defaultRowCommitVersion;
      if (value == null) throw corruptLogFile(`Row tracking is enabled, but the log gives ${logged.path} no row ids.`);
      return String(value);
    });
    const materialized = stored.extra(materializedColumns(this.definition)[kind], 'long');
    return `coalesce(${materialized}, ${perFile(defaults, 'BIGINT')}${kind === 'rowId' ? ' + file_row_number' : ''})`;
  }

  private noRows(): string {
    const types = [
      ...this.definition.schema.fields.map(({ type }) => sqlType(type, this.options.variants)),
      ...this.hidden.map(([kind]) => HIDDEN_TYPES[kind]),
    ];
    return `SELECT ${types.map((type) => `CAST(NULL AS ${type})`).join(', ')} WHERE false`;
  }
}

/** A footer's bounds leave NaN out, and a folder's name says nothing about the rows. */
function readParquet(files: LocalFile[]): string {
  return `read_parquet(${quoteFiles(files.map(({ path }) => path))}, hive_partitioning = false, can_have_nan = true)`;
}
