// Sets rows aside in temporary Parquet files, each of one partition.
import { dirname } from 'node:path';
import type { Engine } from '../../sql/engine.js';
import { hiddenName, quoteFiles, quoteName, quoteText } from '../../sql/quoting.js';
import { sumOf } from '../../sum.js';
import type { Definition } from '../../table/definition.js';
import { leafTypes } from '../../table/schema.js';
import type { ReadyFile } from './new-files.js';
import { partitionDigest, partitionHash, partitionTextSql } from './partition-values.js';

/** Of DuckDB's memory, for the rows that wait for their folders. */
const BUFFERED_SHARE = 1 / 8;
/** Guesses, since the rows have not been seen yet. */
const [BYTES_PER_VALUE, BYTES_PER_TEXT] = [16, 64];
/** DuckDB writes no folder until they average so many waiting rows, which then make a row group. */
const [LEAST_WAITING_ROWS, MOST_WAITING_ROWS] = [512, 4096];
const LEAST_FOLDERS = 4;
/** The footer of an open file stays in memory, and grows with each column of each row group. */
const CHUNKS_PER_FILE = 4096;
/** Later rounds are rare, so they can afford a key that tells all partitions apart. */
const QUICK_ROUNDS = 2;
const [FOLDER, FILE, ROWS] = ['folder', 'file', 'rows'].map(hiddenName);

/** Temporary files that hold all the rows of some partitions. */
interface Folder {
  paths: string[];
  rowCount: number;
  partitionCount: number;
  /** The values of one of its partitions. */
  texts: (string | null)[];
}

/**
 * DuckDB's partitioned COPY needs memory for each folder, and fails where there are too many. So partitions share a
 * bounded number of folders at first, and only the rows of those that got several are divided again.
 */
export class Staging {
  private readonly columnCount: number;
  /** For each folder. */
  private readonly waitingRows: number;
  private readonly mostFolders: number;

  constructor(
    private readonly engine: Engine,
    private readonly definition: Definition,
  ) {
    const types = leafTypes(definition.schema);
    const rowBytes = sumOf(types, (type) =>
      /^(string|binary|variant)$/.test(type) ? BYTES_PER_TEXT : BYTES_PER_VALUE,
    );
    const heldRows = (engine.countedBytes * BUFFERED_SHARE) / rowBytes;
    this.columnCount = types.length;
    this.waitingRows = Math.max(LEAST_WAITING_ROWS, Math.min(MOST_WAITING_ROWS, Math.floor(heldRows / LEAST_FOLDERS)));
    this.mostFolders = Math.max(LEAST_FOLDERS, Math.floor(heldRows / this.waitingRows));
  }

  /** `query` runs once, and has the table's partition columns among its own. */
  async stage(query: string): Promise<{ files: ReadyFile[]; rowCount: number }> {
    const { partitionColumns } = this.definition;
    await this.engine.fitWidth(this.columnCount);
    if (partitionColumns.length === 0) {
      const { paths, rowCount } = await this.copy(query, []);
      return { files: rowCount > 0 ? paths.map((path) => ({ path, partitionValues: {} })) : [], rowCount };
    }
    // DuckDB waits for twice the threshold.
    await this.engine.run(`SET partitioned_write_flush_threshold = ${this.waitingRows >> 1}`);
    const folders = await this.divide(query, 0);
    const files = folders
      .map((folder) => ({ ...folder, key: JSON.stringify(folder.texts) }))
      .sort((a, b) => (a.key < b.key ? -1 : 1))
      .flatMap(({ paths, texts }) => {
        const values = partitionColumns.map(({ physicalPath }, at) => [physicalPath[0], texts[at]] as const);
        return paths.map((path) => ({ path, partitionValues: Object.fromEntries(values) }));
      });
    return { files, rowCount: sumOf(folders, ({ rowCount }) => rowCount) };
  }

  /** Into a folder for each partition. Each `round` shares the folders out in another way. */
  private async divide(query: string, round: number): Promise<Folder[]> {
    const key = `hash(xor(${this.keyIn(round)}, ${round})) % ${this.mostFolders}`;
    return this.separate(await this.scatter(query, key), round);
  }

  private keyIn(round: number): string {
    return (round < QUICK_ROUNDS ? partitionHash : partitionDigest)(this.definition.partitionColumns);
  }

  /** `folders` came out of `round`. */
  private async separate(folders: Folder[], round: number): Promise<Folder[]> {
    const shared = folders.filter(isShared);
    return folders.filter((folder) => !isShared(folder)).concat(await this.divideShared(shared, round + 1));
  }

  /** As many at a time as the memory allows. */
  private async divideShared(shared: Folder[], round: number): Promise<Folder[]> {
    if (shared.length === 0) return [];
    const fits =
      sumOf(shared, ({ partitionCount }) => partitionCount) <= this.mostFolders ||
      sumOf(shared, ({ rowCount }) => rowCount) <= this.mostFolders * this.waitingRows;
    if (!fits && shared.length > 1) {
      const half = shared.length >> 1;
      const first = await this.divideShared(shared.slice(0, half), round);
      return first.concat(await this.divideShared(shared.slice(half), round));
    }
    const paths = shared.flatMap((folder) => folder.paths);
    const query = `FROM read_parquet(${quoteFiles(paths)}, hive_partitioning = false)`;
    const folders = await (fits ? this.scatter(query, this.keyIn(round)) : this.divide(query, round));
    if (round >= QUICK_ROUNDS && folders.some(isShared))
      throw new Error('The rows of two partitions were set aside in one file.');
    for (const path of paths) await this.engine.scratch.storage.delete(path);
    return this.separate(folders, round);
  }

  /** Into a folder for each value of `key`. */
  private async scatter(query: string, key: string): Promise<Folder[]> {
    const { paths, rowCount } = await this.copy(`SELECT *, ${key} AS ${quoteName(FOLDER)} FROM (${query})`, [
      `PARTITION_BY (${quoteName(FOLDER)})`,
      `ROW_GROUPS_PER_FILE ${Math.ceil(CHUNKS_PER_FILE / this.columnCount)}`,
    ]);
    return rowCount > 0 ? this.describe(paths) : [];
  }

  private async describe(paths: string[]): Promise<Folder[]> {
    const { partitionColumns } = this.definition;
    const [folder, file, rows] = [FOLDER, FILE, ROWS].map(quoteName);
    const values = [...partitionColumns.map(({ field }) => quoteName(field.name)), partitionHash(partitionColumns)];
    const partitions = `SELECT parse_dirpath(${file}) AS ${folder}, ${values.join(', ')}, count(*) AS ${rows}
      FROM read_parquet(${quoteFiles(paths)}, filename = ${quoteText(FILE)}, hive_partitioning = false) GROUP BY ALL`;
    const found = await this.engine.rows<{ path: string; rows: bigint; count: bigint; texts: { items: string[] } }>(
      `SELECT ${folder} AS path, sum(${rows}) AS rows, count(*) AS count,
         first([${partitionColumns.map(partitionTextSql).join(', ')}]) AS texts FROM (${partitions}) GROUP BY 1`,
    );
    const folders = new Map<string, Folder>();
    for (const { path, rows, count, texts } of found)
      folders.set(path, { paths: [], rowCount: Number(rows), partitionCount: Number(count), texts: texts.items });
    // The files of a folder are numbered in the order of their rows.
    for (const path of paths.toSorted((a, b) => a.length - b.length || (a < b ? -1 : 1)))
      folders.get(dirname(path))!.paths.push(path);
    return [...folders.values()];
  }

  private async copy(query: string, more: string[]): Promise<{ paths: string[]; rowCount: number }> {
    const { engine } = this;
    const options = [
      'FORMAT parquet',
      'COMPRESSION uncompressed',
      'WRITE_BLOOM_FILTER false',
      'DICTIONARY_SIZE_LIMIT 2048',
      `ROW_GROUP_SIZE_BYTES ${engine.rowGroupBytes}`,
      'RETURN_FILES true',
      ...more,
    ];
    const [{ Count: count, Files: files }] = await engine.rows<{ Count: bigint; Files: { items: string[] } }>(
      `COPY (${query}) TO ${quoteText(engine.scratch.newPath())} (${options.join(', ')})`,
    );
    return { paths: files.items, rowCount: Number(count) };
  }
}

function isShared({ partitionCount }: Folder): boolean {
  return partitionCount > 1;
}
