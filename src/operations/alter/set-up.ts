// What a feature needs beyond its property when it is turned on or off.
import { COMMIT_VERSION_COLUMN, ROW_ID_COLUMN } from '../../table/row-tracking.js';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION, hasInCommitTimestamps } from '../../table/timeline.js';
import { settleColumnMapping } from './column-mapping.js';
import type { Draft } from './draft.js';
import { enablesRowTracking } from './switches.js';

export function setUpFeatures(draft: Draft): void {
  settleColumnMapping(draft);
  const [before, after] = [draft.original, draft.definition()];
  // The commit that turns them on sets these itself, since it alone knows its version and time.
  if (hasInCommitTimestamps(before) && !hasInCommitTimestamps(after))
    for (const key of [ENABLEMENT_VERSION, ENABLEMENT_TIMESTAMP]) draft.unset(key);
  if (!enablesRowTracking(before)) nameRowTrackingColumns(draft);
}

export function nameRowTrackingColumns(draft: Draft): void {
  if (!enablesRowTracking(draft.definition())) return;
  if (!draft.has(ROW_ID_COLUMN)) draft.set(ROW_ID_COLUMN, `_row-id-col-${crypto.randomUUID()}`);
  if (!draft.has(COMMIT_VERSION_COLUMN))
    draft.set(COMMIT_VERSION_COLUMN, `_row-commit-version-col-${crypto.randomUUID()}`);
}
