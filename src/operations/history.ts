import type { CommitOutline } from '../table/commit-outline.js';
import { metricReader } from '../table/metrics.js';
import type { Table } from '../table/table.js';
import { Timeline, type When } from '../table/timeline.js';
import { firstVersion, lastVersion, type Moment, momentOf } from './as-of.js';

export interface HistoryOptions {
  limit?: number;
  from?: When;
  to?: When;
  operation?: string;
  restorable?: boolean;
}

/** Row counts are null where the log does not tell. */
export interface CommitChanges {
  filesAdded: number;
  filesRemoved: number;
  rowsAdded: number | null;
  rowsRemoved: number | null;
  rowsUpdated: number | null;
}

const DESCRIBE_HISTORY_COLUMNS = [
  'userId',
  'userName',
  'operation',
  'operationParameters',
  'job',
  'notebook',
  'clusterId',
  'readVersion',
  'isolationLevel',
  'isBlindAppend',
  'operationMetrics',
  'userMetadata',
  'engineInfo',
] as const;

export type HistoryEntry = Moment &
  Record<(typeof DESCRIBE_HISTORY_COLUMNS)[number], unknown> & { changes: CommitChanges; restorable?: boolean };

export interface History {
  /** Newest first. */
  commits: HistoryEntry[];
  /** Whether `limit` cut the list short of the oldest commit in range. */
  hasMore: boolean;
}

export async function history(table: Table, options: HistoryOptions): Promise<History> {
  const result = await listCommits(table, options);
  const { commits } = result;
  if (options.restorable && commits.length > 0) {
    const { restorableVersions } = await import('./undo/restorable.js');
    const restorable = await restorableVersions(table, commits.at(-1)!.version, commits[0].version);
    for (const commit of commits) commit.restorable = restorable.has(commit.version);
  }
  return result;
}

async function listCommits(table: Table, options: HistoryOptions): Promise<History> {
  const { limit = Infinity, from, to, operation } = options;
  const timeline = await Timeline.of(table);
  const [first, last] = [await firstVersion(timeline, from), await lastVersion(timeline, to)];
  const commits: HistoryEntry[] = [];
  for (const version of table.listing.commits.toReversed()) {
    if (version > last) continue;
    if (version < first) break;
    if (commits.length >= limit) return { commits, hasMore: true };
    const outline = await table.outline(version);
    const info = outline.commitInfo ?? {};
    if (operation !== undefined && String(info.operation).toLowerCase() !== operation.toLowerCase()) continue;
    const entry = (await momentOf(timeline, version)) as HistoryEntry;
    for (const column of DESCRIBE_HISTORY_COLUMNS) entry[column] = info[column] ?? null;
    // delta-rs names itself in another field.
    entry.engineInfo ??= info.clientVersion ?? null;
    entry.changes = changesOf(outline);
    commits.push(entry);
  }
  return { commits, hasMore: false };
}

/** Files alone cannot tell changed rows from copied ones, so the writer's metrics come first. */
function changesOf({ commitInfo, added, removed }: CommitOutline): CommitChanges {
  const files = { filesAdded: added.files, filesRemoved: removed.files };
  const metric = metricReader(commitInfo);
  const rows = (rowsAdded: number, rowsRemoved: number, rowsUpdated: number): CommitChanges => {
    const known = (count: number): number | null => (Number.isNaN(count) ? null : count);
    return { ...files, rowsAdded: known(rowsAdded), rowsRemoved: known(rowsRemoved), rowsUpdated: known(rowsUpdated) };
  };
  const net = added.rows - removed.rows;
  switch (commitInfo?.operation) {
    case 'DELETE':
      return rows(0, metric('numDeletedRows') ?? 0 - net, 0);
    case 'UPDATE':
      return rows(0, 0, metric('numUpdatedRows') ?? NaN);
    case 'MERGE':
      return rows(
        metric('numTargetRowsInserted') ?? NaN,
        metric('numTargetRowsDeleted') ?? NaN,
        metric('numTargetRowsUpdated') ?? NaN,
      );
    case 'RESTORE':
    case 'REVERT':
      return rows(Math.max(0, net), Math.max(0, -net), 0);
    default: {
      // A write that replaces some of a file's rows copies the others.
      const deleted = metric('numDeletedRows');
      const written = deleted == null ? added.rows : net + deleted;
      const stated = metric('numOutputRows') ?? metric('numAddedRows') ?? NaN;
      return rows(Number.isNaN(written) ? stated : written, deleted ?? removed.rows, 0);
    }
  }
}
