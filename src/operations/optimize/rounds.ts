// Under a memory limit that is too low for one plan, a table is planned, rewritten and committed a part at a time.
import { fillInTurn } from '../../rewrite/bin-packing.js';
import { withMemoryGuard } from '../../rewrite/memory-guard.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Context } from '../context.js';
import { type Budget, budgetFor } from './budget.js';
import type { Candidates, Group } from './candidates.js';
import { type OptimizePlan, type Planner, plannerFor } from './plan.js';
import type { OptimizeOptions } from './settings.js';

export class Rounds {
  private first: OptimizePlan | undefined;

  private constructor(
    private readonly planner: Planner,
    private readonly rounds: Group[][],
    readonly budget: Budget,
  ) {}

  /** Plans the first round too, so that a corrupt checkpoint shows while older log files can still stand in. */
  static async of(snapshot: Snapshot, options: OptimizeOptions, context: Context): Promise<Rounds> {
    const planner = await plannerFor(snapshot, options, context);
    const { candidates } = planner;
    const budget = budgetFor(snapshot, candidates, options);
    return guarded(budget, async () => {
      const isDivided = budget.capacity < Infinity;
      if (isDivided) await candidates.assertAllDistinct();
      const rounds = new Rounds(
        planner,
        isDivided ? await divide(candidates, budget.capacity) : [candidates.groups],
        budget,
      );
      rounds.first = await rounds.plan(0);
      return rounds;
    });
  }

  /** Whether some partition is too large for one round. */
  get cutsPartitions(): boolean {
    return this.planner.candidates.groups.some(({ length }) => length > this.budget.capacity);
  }

  /** `visit` must not keep its plan. */
  forEach(visit: (plan: OptimizePlan) => void | Promise<void>): Promise<void> {
    return guarded(this.budget, async () => {
      for (let round = 0; round < this.rounds.length; round++) await this.plan(round).then(visit);
    });
  }

  private async plan(round: number): Promise<OptimizePlan> {
    const { first } = this;
    this.first = undefined;
    return first ?? this.planner.plan(this.rounds[round]);
  }
}

/** Reading and writing a large checkpoint leaves as much garbage as a rewrite does. */
function guarded<T>({ limit, residentBytes }: Budget, work: () => Promise<T>): Promise<T> {
  return residentBytes > limit / 4 ? withMemoryGuard(limit, work) : work();
}

/** The partitions with the most files go first. One that is too large is cut into runs of files that arrived together. */
async function divide({ groups, files }: Candidates, capacity: number): Promise<Group[][]> {
  const times = groups.some(({ length }) => length > capacity) ? await files.modificationTimes() : null;
  const runs = groups
    .toSorted((a, b) => b.length - a.length)
    .flatMap((group) => {
      if (group.length <= capacity) return [group];
      const ordered = group.toSorted((a, b) => times![a] - times![b]);
      const length = Math.ceil(group.length / Math.ceil(group.length / capacity));
      return Array.from({ length: Math.ceil(group.length / length) }, (_, run) =>
        ordered.subarray(run * length, (run + 1) * length),
      );
    });
  const items = runs.map((group) => ({ group, bytes: group.length }));
  return fillInTurn(items, capacity).map((round) => round.map(({ group }) => group));
}
