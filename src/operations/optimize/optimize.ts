import { hasCode } from '../../errors.js';
import { plural } from '../../figures.js';
import { Pool } from '../../rewrite/pool.js';
import { divideResources, threadsWorthStarting } from '../../rewrite/resources.js';
import { Rewriter } from '../../rewrite/rewriter.js';
import { totalSize } from '../../table/actions.js';
import { Committer } from '../../table/commit.js';
import type { Table } from '../../table/table.js';
import type { Context } from '../context.js';
import type { Budget } from './budget.js';
import { liveBytes } from './compaction.js';
import { inputsOf, layoutOf, type OptimizePlan, planFormat } from './plan.js';
import { type OptimizeResult, Tally } from './result.js';
import { Rounds } from './rounds.js';
import { OptimizeRun } from './run.js';
import type { OptimizeOptions } from './settings.js';

const MAX_PLANS = 3;
/** A file costs as much work as this many bytes. */
const BYTES_PER_FILE = 32 << 10;
const SORTING_COST = 2;

/** Plans and carries out a compaction or an ordering. If another writer changes its inputs, it plans again on the new version. */
export async function optimize(table: Table, options: OptimizeOptions, context: Context): Promise<OptimizeResult> {
  // A limit that is too low must not wait to fail until the day when there is work to do.
  divideResources(options);
  const deadline = Date.now() + (options.maxDuration ?? Infinity);
  let tally: Tally | undefined;
  for (let attempt = 1; ; attempt++) {
    const rounds = await table.withLeanSnapshot(table.listing.latest, (snapshot) =>
      Rounds.of(snapshot, options, context),
    );
    let committer: Committer | undefined;
    try {
      await rounds.forEach(async (plan) => {
        const { snapshot, partitions } = plan;
        if ((options.shard?.count ?? 1) > 1 && snapshot.definition.partitionColumns.length === 0)
          table.warnings.add('The table has no partitions to share out, so shard 0 does all of its work.');
        tally ??= new Tally(options.dryRun ?? false, snapshot.version);
        tally.noteLayout(layoutOf(plan));
        if (partitions.length === 0) return;
        if (rounds.cutsPartitions) table.warnings.add(cutWarning(rounds.budget.capacity));
        if (options.dryRun) return estimate(plan, options, tally);
        if (committer && Date.now() >= deadline) return tally.defer(inputsOf(partitions).length);
        committer ??= new Committer(table, snapshot, { ...options, mostRecentFiles: rounds.budget.mostRecentFiles });
        await apply(plan, rounds.budget, committer, options, context, tally, deadline);
      });
      return tally!.result;
    } catch (error) {
      if (!hasCode(error, 'conflict') || attempt === MAX_PLANS || Date.now() >= deadline) throw error;
      await table.refresh();
    }
  }
}

function cutWarning(capacity: number): string {
  return `The memory limit has room for ${plural(capacity, 'file')} at a time, so a larger partition was taken in parts. To join them, run it again; with --full if its rows are ordered.`;
}

async function estimate(plan: OptimizePlan, options: OptimizeOptions, tally: Tally): Promise<void> {
  await planFormat(plan, options);
  for (const { files, cube } of plan.partitions.flatMap(({ bins }) => bins)) {
    const count = liveBytes(files) > 0 ? (cube?.fileCount ?? 1) : 0;
    tally.addSwap(
      plan.snapshot.definition,
      files,
      Array.from({ length: count }, () => ({ size: Math.round(liveBytes(files) / count) })),
    );
  }
}

async function apply(
  plan: OptimizePlan,
  { residentBytes }: Budget,
  committer: Committer,
  options: OptimizeOptions,
  context: Context,
  tally: Tally,
  deadline: number,
): Promise<void> {
  const { signal, progress } = context;
  const { storage } = plan.snapshot;
  const inputs = inputsOf(plan.partitions);
  const work = totalSize(inputs) * (layoutOf(plan) ? SORTING_COST : 1) + inputs.length * BYTES_PER_FILE;
  // Workers start up while the footers are read.
  const pool = new Pool(
    storage,
    divideResources(options, threadsWorthStarting(work), residentBytes),
    plan.survey,
    signal,
  );
  try {
    progress.start('Rewriting', totalSize(inputs), 'bytes');
    const format = await planFormat(plan, options);
    const rewriter = new Rewriter(storage, format, pool, totalSize(inputs), (bytes) => progress.advance(bytes));
    await new OptimizeRun(plan, options, rewriter, committer, tally, signal).execute(deadline);
  } finally {
    void pool.stop();
  }
}
