// Which files hold the changes of a range of versions. It reads only the log.
import { DeltactlError, hasCode } from '../../errors.js';
import type { ChangedFile, ChangeFiles } from '../../sql/change-rows.js';
import { type Actions, type AddFile, canonicalPath, fileKey } from '../../table/actions.js';
import { hasChangeFeed } from '../../table/change-feed.js';
import type { Definition } from '../../table/definition.js';
import { isObject } from '../../table/json.js';
import { keepsColumns } from '../../table/keeps-columns.js';
import { corruptLogFile, readActions } from '../../table/log-file.js';
import { logPath } from '../../table/log-listing.js';
import { PathFilter } from '../../table/path-filter.js';
import type { Table } from '../../table/table.js';
import { Timeline } from '../../table/timeline.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';

const MERGE_COUNTS = ['numTargetRowsInserted', 'numTargetRowsUpdated', 'numTargetRowsDeleted'];

export interface ChangePlan extends ChangeFiles {
  /** Of the last version. All rows are shown under it. */
  definition: Definition;
  /** Those with changes that the table kept no feed for. */
  derivedVersions: number[];
}

export async function planChanges(table: Table, first: number, last: number, context: Context): Promise<ChangePlan> {
  const definition = await table.definition(last < 0 ? table.listing.latest : last);
  const plan: ChangePlan = { definition, feed: [], whole: [], compared: [], derivedVersions: [] };
  if (first > last) return plan;
  const timeline = await Timeline.of(table);
  const commits: Actions[] = [];
  for (let version = first; version <= last; version++) {
    await takeTurn(context);
    commits.push(await readActions(table.storage, logPath(version)));
  }
  const base = await filesBefore(table, first, commits);
  const checked = new Set([definition]);
  const definitions = new Map<number, Promise<Definition>>();
  // Only versions with rows need a valid schema: some tables begin without any.
  const definitionAt = (version: number): Promise<Definition> =>
    definitions.get(version) ?? definitions.set(version, table.definition(version)).get(version)!;
  let definedAt = base ? first - 1 : first;
  const live = new LiveFiles(base ?? (first === 0 ? [] : null));

  for (const [index, commit] of commits.entries()) {
    const version = first + index;
    const definedBefore = definedAt;
    if (commit.protocol || commit.metaData) definedAt = version;
    const { added, removed } = live.apply(commit);
    if (commit.cdc.length + added.length + removed.length === 0) continue;
    const current = await definitionAt(definedAt);
    const hasFeed = hasChangeFeed(current);
    if (commit.cdc.length === 0 && hasFeed && isIdleMerge(commit)) continue;
    const readsRemoved = removed.length > 0 && commit.cdc.length === 0;
    for (const used of readsRemoved ? [await definitionAt(definedBefore), current] : [current]) {
      if (!checked.has(used) && !keepsColumns(used, definition)) throw schemaChanged(version, last);
      checked.add(used);
    }
    const stamp = { version, timestamp: (await timeline.timeOf(version))! };
    for (const file of commit.cdc) plan.feed.push({ ...file, ...stamp, isInsert: true });
    if (commit.cdc.length > 0) continue;
    if (current.partitionColumns.length > 0 && removed.some((file) => !file.partitionValues))
      throw corruptLogFile(`${logPath(version)} removes a file whose partition the log no longer gives.`);
    if (!hasFeed) plan.derivedVersions.push(version);
    const target = !hasFeed && added.length > 0 && removed.length > 0 ? plan.compared : plan.whole;
    for (const file of differences(added, removed)) target.push({ ...file, ...stamp });
  }
  return plan;
}

function schemaChanged(version: number, last: number): DeltactlError {
  return new DeltactlError(
    'unsupported-feature',
    `Version ${version} changes rows that do not fit the schema of version ${last}: a column was dropped or changed its type, or the partitioning changed.`,
    'Ask for the versions before and after that change separately, with --from and --to. "deltactl history" shows it.',
  );
}

type DataFile = Omit<ChangedFile, 'version' | 'timestamp' | 'isInsert' | 'counterpart'>;

/** Of a file whose deletion vector changed, only the rows that one side has and the other lacks count. */
function differences(added: DataFile[], removed: DataFile[]): Omit<ChangedFile, 'version' | 'timestamp'>[] {
  const side = (files: DataFile[], others: DataFile[], isInsert: boolean): ReturnType<typeof differences> => {
    const byPath = new Map(others.map((file) => [canonicalPath(file.path), file]));
    return files.map((file) => ({ ...file, isInsert, counterpart: byPath.get(canonicalPath(file.path)) }));
  };
  return [...side(removed, added, false), ...side(added, removed, true)];
}

/** Such a merge rewrites files without changing a row, and writes no change file to say so. */
function isIdleMerge({ commitInfo }: Actions): boolean {
  const metrics = commitInfo?.operationMetrics;
  return (
    commitInfo?.operation === 'MERGE' &&
    isObject(metrics) &&
    MERGE_COUNTS.every((name) => String(metrics[name]) === '0')
  );
}

/** The live files that the commits name, or null if the version before them can no longer be read. */
async function filesBefore(table: Table, first: number, commits: Actions[]): Promise<AddFile[] | null> {
  if (first === 0) return null;
  const paths = commits.flatMap(({ add, remove }) => [...add, ...remove].map(({ path }) => canonicalPath(path)));
  try {
    return await table.withSnapshot(first - 1, async (snapshot) => {
      const files = await snapshot.files();
      const named = await files.mayHavePath(PathFilter.of(paths, files.count));
      return files.actions(named);
    });
  } catch (error) {
    if (hasCode(error, 'version-unavailable')) return null;
    throw error;
  }
}

/** A commit may add a file that is live, or remove one that is not. Neither changes a row. */
class LiveFiles {
  private readonly files: Map<string, DataFile | null>;
  private readonly isComplete: boolean;

  constructor(known: AddFile[] | null) {
    this.files = new Map(known?.map((file) => [fileKey(file), file]));
    this.isComplete = known !== null;
  }

  /** A removed file is given as it was added, since a remove may leave out its partition. */
  apply({ add, remove }: Actions): { added: DataFile[]; removed: DataFile[] } {
    const [added, removed]: DataFile[][] = [[], []];
    for (const file of remove) {
      const key = fileKey(file);
      const live = this.isComplete || this.files.has(key) ? this.files.get(key) : file;
      if (live && file.dataChange !== false) removed.push(live);
      this.files.set(key, null);
    }
    for (const file of add) {
      const key = fileKey(file);
      if (!this.files.get(key) && file.dataChange !== false) added.push(file);
      this.files.set(key, file);
    }
    return { added, removed };
  }
}
