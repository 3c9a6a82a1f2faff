// Row tracking can be enabled only once every file has row ids.
import { DeltactlError } from '../../errors.js';
import { mapOverlapped } from '../../storage/bulk.js';
import type { AddFile } from '../../table/actions.js';
import type { Definition } from '../../table/definition.js';
import { assignsRowIds } from '../../table/row-tracking.js';
import type { Snapshot } from '../../table/snapshot.js';
import { FILES_PER_TURN, takeTurn } from '../../turns.js';
import type { Context } from '../context.js';
import { withRowCount } from '../row-count.js';
import { enablesRowTracking } from './switches.js';

/** The files to add again, unchanged, so that the commit gives them ids. */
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
  let count = 0;
  return mapOverlapped(storage, bare, async (add) => {
    if (count++ % FILES_PER_TURN === 0) await takeTurn(context);
    return withRowCount(storage, { ...add, dataChange: false });
  });
}
