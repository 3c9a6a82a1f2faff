import { resolve } from 'node:path';
import { calendarOf } from '../../data/calendar.js';
import { withParquetFile } from '../../parquet/file-reader.js';
import { chunkEncodings, type Footer } from '../../parquet/footer-reader.js';
import { writePlainCopy } from '../../parquet/plain-copy.js';
import { type Leaf, leafType, type Schema } from '../../parquet/schema.js';
import { BLOCK_BYTES } from '../../storage/blocks.js';
import { overlapped, REQUESTS_AT_ONCE } from '../../storage/bulk.js';
import type { FileWriter, Storage } from '../../storage/storage.js';
import { appendCopy, writeWhole } from '../../storage/whole-file.js';
import { FILES_PER_TURN, takeTurn } from '../../turns.js';
import type { Engine } from '../engine.js';
import { checkedFooter, type RowFile } from './checked-footer.js';

const BYTES_IN_FLIGHT = 32 << 20;
const TIME_TYPES = [leafType('INT64'), leafType('INT96')];

export interface LocalFile {
  /** Its place among the files of the scan. */
  index: number;
  logged: RowFile;
  rowCount: number;
  /** What DuckDB is to open. */
  path: string;
}

/** Files that one SQL expression per column can read. */
export interface FileGroup {
  schema: Schema;
  /** Of the first file. All have the same writer and calendar. */
  metadata: Map<string, string>;
  /** Whether only a plain copy will do. */
  isUnfit: boolean;
  files: LocalFile[];
}

/** Puts the files of a scan where DuckDB can open them. */
export class LocalFiles {
  private readonly temporary: string[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly storage: Storage,
  ) {}

  /** Reads each footer, so that a missing or foreign file stops a command before it has any rows. */
  async group(files: RowFile[]): Promise<FileGroup[]> {
    const groups = new Map<Schema, Map<string, FileGroup>>();
    const open = async ([index, logged]: [number, RowFile]): Promise<{ file: LocalFile; footer: Footer }> => {
      if (index % FILES_PER_TURN === 0) await takeTurn(this.engine.context);
      const footer = await checkedFooter(this.storage, logged);
      const path = await this.localPath(this.storage.pathOf(logged.path));
      return { file: { index, logged, rowCount: footer.rowCount, path }, footer };
    };
    const largest = files.reduce((most, { size }) => Math.max(most, size ?? BLOCK_BYTES), 1);
    const width = Math.min(REQUESTS_AT_ONCE, Math.floor(BYTES_IN_FLIGHT / Math.min(largest, BLOCK_BYTES)));
    for await (const { file, footer } of overlapped(this.storage, files.entries(), open, width)) {
      const { schema, metadata, rowCount, createdBy } = footer;
      if (rowCount === 0) continue;
      const key = `${createdBy} ${hasHadoopLz4(footer)} ${calendarKey(metadata)}`;
      const alike = groups.get(schema) ?? groups.set(schema, new Map()).get(schema)!;
      if (!alike.has(key)) alike.set(key, { schema, metadata, isUnfit: needsPlainCopy(footer), files: [] });
      alike.get(key)!.files.push(file);
    }
    return [...groups.values()].flatMap((alike) => [...alike.values()]);
  }

  async replaceByPlainCopies(files: LocalFile[]): Promise<void> {
    for (const file of files) {
      file.path = await withParquetFile(this.storage, this.storage.pathOf(file.logged.path), (stored) =>
        this.write((output) => writePlainCopy(stored, output, () => takeTurn(this.engine.context))),
      );
    }
  }

  async release(): Promise<void> {
    for (const path of this.temporary.splice(0)) await this.engine.scratch.storage.delete(path);
  }

  private async localPath(stored: string): Promise<string> {
    if (this.storage.remote)
      return this.write((output) => appendCopy(output, this.storage, stored, this.engine.context.signal));
    const path = resolve(this.storage.location, stored);
    // Escaped, such a path would have DuckDB list a folder for each file, and take a backslash for a slash.
    if (!/[*?[\\]/.test(path)) return path;
    this.temporary.push(this.engine.scratch.link(path));
    return this.temporary.at(-1)!;
  }

  private async write(fill: (output: FileWriter) => Promise<void>): Promise<string> {
    const path = this.engine.scratch.newPath('.parquet');
    await writeWhole(this.engine.scratch.storage, path, fill);
    this.temporary.push(path);
    return path;
  }
}

/** DuckDB lacks two old encodings, and lets a stored column hide its own columns for the file and the row. */
function needsPlainCopy(footer: Footer): boolean {
  const { schema, rowGroups } = footer;
  const hasPackedLevels = ({ index, definition, repetition }: Leaf): boolean => {
    const encodings = definition > 0 ? chunkEncodings(footer, rowGroups[0].chunks[index]) : [];
    // Spark also names this encoding for levels that a column does not have.
    return encodings.includes('BIT_PACKED') && (repetition > 0 || !encodings.includes('RLE'));
  };
  return (
    schema.leaves.some(hasPackedLevels) ||
    schema.children.some(({ name }) => /^(file_index|file_row_number|deltactl_.*)$/i.test(name)) ||
    hasHadoopLz4(footer)
  );
}

function hasHadoopLz4({ rowGroups }: Footer): boolean {
  return rowGroups.some(({ chunks }) => chunks.some(({ codec }) => codec === 'lz4'));
}

function calendarKey(metadata: Map<string, string>): string {
  return TIME_TYPES.map((type) => calendarOf('', metadata, type))
    .map(({ isLegacy, timeZone }) => `${isLegacy} ${timeZone}`)
    .join();
}
