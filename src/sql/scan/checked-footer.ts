import { assertAsLogged } from '../../data/scan.js';
import { withParquetFile } from '../../parquet/file-reader.js';
import type { Footer } from '../../parquet/footer-reader.js';
import type { Storage } from '../../storage/storage.js';
import type { RemoveFile } from '../../table/actions.js';

/** An add, a remove or a change file. */
export type RowFile = Omit<RemoveFile, 'dataChange'>;

export function checkedFooter(storage: Storage, logged: RowFile): Promise<Footer> {
  return withParquetFile(storage, storage.pathOf(logged.path), (file) => {
    assertAsLogged(file, logged);
    return file.footer;
  });
}
