// What is due in one table, and why. It only reads.
import { plural } from '../../figures.js';
import { sum } from '../../sum.js';
import type { AddFile } from '../../table/actions.js';
import { clusteringColumns } from '../../table/clustering.js';
import { partitionKey } from '../../table/partitions.js';
import { checkpointInterval } from '../../table/properties.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { assertNoTornEarlierCommit } from '../../table/torn-commit.js';
import { convertsTo } from '../../table/uniform.js';
import type { Context } from '../context.js';
import { hasLongRuns } from '../optimize/layout-tags.js';
import type { OptimizePlan } from '../optimize/plan.js';
import { Rounds } from '../optimize/rounds.js';
import type { OptimizeOptions } from '../optimize/settings.js';

export interface Assessment {
  /** The files and commits that every reader would be spared; 0 if nothing is due. */
  need: number;
  optimize: { reason: string; options: OptimizeOptions } | null;
}

/** The files that are due, by what ails them. */
interface Work {
  causes: Map<string, number>;
  /** Their keys, since rounds may cut a partition. */
  partitions: Set<string>;
}

export function assess(table: Table, given: OptimizeOptions, context: Context): Promise<Assessment> {
  return table.withLeanSnapshot(table.listing.latest, async (snapshot) => {
    // One glob can cover tables of both kinds.
    const hasOwnKeys = given.keys !== undefined && clusteringColumns(snapshot).length > 0;
    if (hasOwnKeys) table.warnings.add('The table is clustered, so the keys in the config file were not used.');
    const options = { ...given, keys: hasOwnKeys ? undefined : given.keys, auto: true };
    const work = { causes: new Map<string, number>(), partitions: new Set<string>() };
    await (await Rounds.of(snapshot, options, context)).forEach((plan) => countWork(plan, work));
    const files = sum([...work.causes.values()]);
    await assertNoTornEarlierCommit(snapshot);
    return {
      need:
        files + (checkpointReason(snapshot) ? snapshot.commits.length : 0) || ((await uniformReason(snapshot)) ? 1 : 0),
      optimize: files > 0 ? { reason: optimizeReason(work), options } : null,
    };
  });
}

/** Null unless a checkpoint is due. */
export function checkpointReason({ version, segment, definition }: Snapshot): string | null {
  const interval = checkpointInterval(definition);
  const commits = version - (segment.checkpoint?.version ?? 0);
  if (commits < interval) return null;
  const since = segment.checkpoint ? 'since the last checkpoint' : 'and no checkpoint';
  return `${plural(commits, 'commit')} ${since}; one is due every ${interval}`;
}

/** Null unless other writers have left the Iceberg metadata behind. */
export async function uniformReason(snapshot: Snapshot): Promise<string | null> {
  if (!convertsTo(snapshot.definition, 'iceberg')) return null;
  const { isBehind, deltaVersion } = await (await import('../../iceberg/pointers.js')).readersView(snapshot);
  if (!isBehind) return null;
  return deltaVersion === null ? 'no usable Iceberg metadata' : `Iceberg readers saw version ${deltaVersion}`;
}

function countWork({ snapshot, partitions, rules }: OptimizePlan, work: Work): void {
  const causeOf = (add: AddFile, isOrdered: boolean): string => {
    if (add.deletionVector) return 'with deleted rows';
    if (isOrdered) return 'to put in key order';
    return rules.longRuns === 'required' && !hasLongRuns(add) ? 'without V-Order' : 'of small size';
  };
  for (const { files } of partitions) work.partitions.add(partitionKey(snapshot.definition, files[0].partitionValues));
  for (const { files, cube } of partitions.flatMap(({ bins }) => bins)) {
    for (const cause of files.map((add) => causeOf(add, cube !== null)))
      work.causes.set(cause, (work.causes.get(cause) ?? 0) + 1);
  }
}

function optimizeReason({ causes, partitions }: Work): string {
  const list = [...causes].map(([cause, count]) => `${plural(count, 'file')} ${cause}`).join(', ');
  return partitions.size > 1 ? `${list}, in ${partitions.size} partitions` : list;
}
