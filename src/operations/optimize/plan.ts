import type { FileFormat } from '../../data/data-file-writer.js';
import { assertIcebergRules } from '../../data/iceberg-rules.js';
import { Layout } from '../../data/layout.js';
import { divideResources } from '../../rewrite/resources.js';
import { assertFooterFits } from '../../rewrite/row-groups.js';
import { Survey } from '../../rewrite/survey.js';
import { sumOf } from '../../sum.js';
import { type AddFile, fileKey } from '../../table/actions.js';
import { clusteringColumns } from '../../table/clustering.js';
import { assertMayChange } from '../../table/commit.js';
import type { Snapshot } from '../../table/snapshot.js';
import { statisticsColumns } from '../../table/statistics-columns.js';
import type { Context } from '../context.js';
import { profileOf } from '../profiles.js';
import { DEFAULT_MIN_SMALL_FILES } from './auto.js';
import { type Bin, type BinRules, planBins } from './bins.js';
import { Candidates, type Group } from './candidates.js';
import { keyLayoutFor } from './key-layout.js';
import { earlierLayout, type KeyLayout } from './layout-tags.js';
import { chosenTargetSize, codecFor, DEFAULT_TARGET_SIZE, type OptimizeOptions } from './settings.js';

export interface PartitionPlan {
  /** Every file that could take part, whether or not it is in a bin. */
  files: AddFile[];
  bins: Bin[];
}

export interface OptimizePlan {
  snapshot: Snapshot;
  rules: BinRules;
  /** Only those with something to do, the neediest first. */
  partitions: PartitionPlan[];
  survey: Survey;
}

/** Plans the rewrite of some of its candidates. */
export interface Planner {
  candidates: Candidates;
  plan: (groups: Group[]) => Promise<OptimizePlan>;
}

/** One plan for the whole table, whatever memory that takes. */
export async function planOptimize(
  snapshot: Snapshot,
  options: OptimizeOptions,
  context: Context,
): Promise<OptimizePlan> {
  const { candidates, plan } = await plannerFor(snapshot, options, context);
  return plan(candidates.groups);
}

export async function plannerFor(snapshot: Snapshot, options: OptimizeOptions, context: Context): Promise<Planner> {
  await assertMayChange(snapshot, options);
  const { storage, definition } = snapshot;
  const rules = rulesFor(snapshot, options);
  // Only a footer shows whether a file still holds a dropped column.
  const seeksDroppedColumns = options.purge === true && definition.mapping !== 'none' && !options.only;
  const takesAnySize =
    rules.layout || rules.longRuns === 'required' || rules.auto || options.only || seeksDroppedColumns;
  const candidates = await Candidates.of(
    snapshot,
    options,
    context.timeZone,
    takesAnySize ? Infinity : rules.targetSize,
  );
  const plan = async (groups: Group[]): Promise<OptimizePlan> => {
    const files = await candidates.lean(groups);
    const survey = new Survey(storage, definition, context.signal);
    const sources = seeksDroppedColumns ? await survey.of(files.flat()) : [];
    const withDroppedColumns = new Set(sources.filter((source) => source.hasDroppedColumns).map(({ add }) => add));
    const own = { ...rules, mustPurge: (add: AddFile) => rules.mustPurge(add) || withDroppedColumns.has(add) };
    const chosen = options.only ? files.map((group) => group.filter(rules.mustPurge)) : files;
    return { snapshot, rules: own, partitions: planPartitions(chosen, own), survey };
  };
  return { candidates, plan };
}

function rulesFor(snapshot: Snapshot, options: OptimizeOptions): BinRules {
  const { definition } = snapshot;
  const { only } = options;
  const profile = profileOf(options.profile);
  const [vorder, purge = false] = [options.vorder ?? profile?.vorder, options.purge ?? profile?.purge];
  const layout = only ? null : keyLayoutFor(snapshot, options.keys);
  const chosenSize = chosenTargetSize(definition, options);
  return {
    layout,
    targetSize: chosenSize ?? DEFAULT_TARGET_SIZE,
    isTargetChosen: chosenSize !== undefined,
    full: options.full ?? false,
    longRuns: vorder ? 'required' : definition.flag('delta.parquet.vorder.enabled') ? 'wanted' : 'inherited',
    mustPurge: (add) => only?.has(fileKey(add)) ?? (purge && add.deletionVector != null),
    auto: options.auto
      ? {
          minSmallFiles: profile?.minSmallFiles ?? DEFAULT_MIN_SMALL_FILES,
          earlierLayout: (files) => earlierLayout(files, definition.columns),
        }
      : undefined,
  };
}

function planPartitions(partitions: AddFile[][], rules: BinRules): PartitionPlan[] {
  return partitions
    .map((files) => ({ files, bins: planBins(files, rules) }))
    .filter(({ bins }) => bins.length > 0)
    .map((plan) => ({ plan, filesSaved: sumOf(plan.bins, ({ files }) => files.length - 1) }))
    .sort((a, b) => b.filesSaved - a.filesSaved)
    .map(({ plan }) => plan);
}

export function inputsOf(partitions: PartitionPlan[]): AddFile[] {
  return partitions.flatMap(({ bins }) => bins.flatMap(({ files }) => files));
}

/** The order to name in reports and history. Only in automatic mode can partitions differ; then it is the first's. */
export function layoutOf({ rules, partitions }: OptimizePlan): KeyLayout | null {
  return rules.layout ?? partitions.flatMap(({ bins }) => bins).find(({ cube }) => cube)?.cube?.layout ?? null;
}

/** Opens every input, which refuses a damaged one, and settles how the new files are stored. */
export async function planFormat(
  { snapshot, partitions, survey }: OptimizePlan,
  options: OptimizeOptions,
): Promise<FileFormat> {
  const { definition } = snapshot;
  await survey.of(inputsOf(partitions));
  const layout = new Layout(definition, survey.relaxedFields);
  assertIcebergRules(definition, layout.schema);
  if (options.rowGroupRows) {
    for (const { files, cube } of partitions.flatMap(({ bins }) => bins))
      assertFooterFits(
        await survey.of(files),
        cube?.fileCount ?? 1,
        layout.schema.leaves.length,
        options.rowGroupRows,
        divideResources(options).memoryLimit,
      );
  }
  return {
    layout,
    codec: codecFor(definition, options, survey.usualCodec),
    statisticsColumns: statisticsColumns(definition, clusteringColumns(snapshot)),
  };
}
