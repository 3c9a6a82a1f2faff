import { withParquetFile } from '../parquet/file-reader.js';
import type { Storage } from '../storage/storage.js';
import type { AddFile } from '../table/actions.js';
import { recordCount } from '../table/statistics.js';

/** A file can be given row ids only if its statistics count its rows. Where they do not, its footer does. */
export async function withRowCount(storage: Storage, add: AddFile): Promise<AddFile> {
  if (recordCount(add) !== null) return add;
  const numRecords = await withParquetFile(storage, storage.pathOf(add.path), ({ footer }) => footer.rowCount);
  return { ...add, stats: JSON.stringify({ numRecords }) };
}
