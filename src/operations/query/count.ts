import { checkedFooter } from '../../sql/scan/checked-footer.js';
import { overlapped } from '../../storage/bulk.js';
import type { Storage } from '../../storage/storage.js';
import type { AddFile } from '../../table/actions.js';
import { readLiveRows } from '../../table/deletion-vector.js';
import { FILES_PER_TURN, takeTurn } from '../../turns.js';
import type { Context } from '../context.js';

/** The live rows, by the footers and deletion vectors alone. No file is fetched whole from an object store. */
export async function countRows(storage: Storage, files: AddFile[], context: Context): Promise<number> {
  const count = async ([index, add]: [number, AddFile]): Promise<number> => {
    if (index % FILES_PER_TURN === 0) await takeTurn(context);
    const { rowCount } = await checkedFooter(storage, add);
    // Reading a vector proves its cardinality.
    return (await readLiveRows(storage, add, rowCount)) ? rowCount - add.deletionVector!.cardinality : rowCount;
  };
  let total = 0;
  for await (const rowCount of overlapped(storage, files.entries(), count)) total += rowCount;
  return total;
}
