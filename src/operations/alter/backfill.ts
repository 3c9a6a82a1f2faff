// Row tracking can be enabled only once every file has row ids.
import { DeltactlError } from '../../errors.js';
import { withParquetFile } from '../../parquet/file-reader.js';
import { mapOverlapped } from '../../storage/bulk.js';
import type { AddFile } from '../../table/actions.js';
import type { Definition } from '../../table/definition.js';
import { assignsRowIds } from '../../table/row-tracking.js';
import type { Snapshot } from '../../table/snapshot.js';
import { recordCount } from '../../table/statistics.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';
import { enablesRowTracking } from './set-up.js';

/** The files to add again, unchanged, so that the commit gives them ids. It needs their row counts for that. */
export async function filesToBackfill(snapshot: Snapshot, after: Definition, context: Context): Promise<AddFile[]> {
  if (!enablesRowTracking(after) || enablesRowTracking(snapshot.definition)) return [];
  if (!assignsRowIds(after)) {
    const hint = 'Finish dropping the feature with the engine that began to.';
    throw new DeltactlError('unsupported-feature', 'Row tracking cannot be enabled: it is suspended.', hint);
  }
  const { storage } = snapshot;
  // Ids from before the feature was dropped are not covered by any mark.
  const keepsIds = snapshot.definition.supports('rowTracking');
  const bare = (await (await snapshot.files()).actions())
    .map((add) => (keepsIds ? add : { ...add, baseRowId: undefined, defaultRowCommitVersion: undefined }))
    .filter(({ baseRowId, defaultRowCommitVersion }) => baseRowId == null || defaultRowCommitVersion == null);
  return mapOverlapped(storage, bare, async (add) => {
    if (recordCount(add) !== null) return { ...add, dataChange: false };
    await takeTurn(context);
    const numRecords = await withParquetFile(storage, storage.pathOf(add.path), ({ footer }) => footer.rowCount);
    return { ...add, dataChange: false, stats: JSON.stringify({ numRecords }) };
  });
}
