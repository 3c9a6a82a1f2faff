import { hasCode } from '../../errors.js';
import { SHORT_TASK_BYTES } from '../../rewrite/pool.js';
import type { NewFile, Rewriter } from '../../rewrite/rewriter.js';
import { sumOf } from '../../sum.js';
import { type AddFile, totalSize } from '../../table/actions.js';
import type { Committer } from '../../table/commit.js';
import { conflict } from '../../table/conflicts.js';
import { MINUTE } from '../../table/units.js';
import { type Bin, planBins } from './bins.js';
import { layoutOf, type OptimizePlan } from './plan.js';
import type { Tally } from './result.js';
import { rewriteBin } from './rewrite-bin.js';
import type { OptimizeOptions } from './settings.js';
import { optimizeTransaction } from './transaction.js';

const DEFAULT_COMMIT_INTERVAL = 10 * MINUTE;
/** Bins in progress beyond one per thread, so that no thread idles while a finished file is being synced. */
const EXTRA_BINS = 4;
/** Syncing a small file takes longer than making it. Each holds a file descriptor, so there cannot be many more. */
const EXTRA_SHORT_BINS = 32;
const MAX_SORTING_BYTES = 1 << 30;

interface Partition {
  /** As it will be once the finished swaps are committed. */
  files: Set<AddFile>;
  binsLeft: number;
  /** Another writer has changed it, so this plan is done with it. */
  isLost: boolean;
}

/** Finished files, and the table's files that they replace. */
interface Swap {
  partition: Partition;
  inputs: AddFile[];
  outputs: NewFile[];
}

interface Job extends Bin {
  partition: Partition;
  /** For a second pass: the uncommitted swaps whose outputs are among `files`. */
  absorbs?: Swap[];
}

interface Rewritten {
  bin: Job;
  outputs: NewFile[];
}

/** Carries out one plan: rewrites its bins side by side, and commits those that are finished at intervals. */
export class OptimizeRun {
  private readonly queue: Job[];
  private readonly running = new Map<Job, Promise<Rewritten>>();
  private finished: Swap[] = [];
  private lostPath: string | null = null;

  constructor(
    private readonly plan: OptimizePlan,
    private readonly options: OptimizeOptions,
    private readonly rewriter: Rewriter,
    private readonly committer: Committer,
    private readonly tally: Tally,
    private readonly signal: AbortSignal,
  ) {
    this.queue = plan.partitions
      .flatMap(({ files, bins }) => {
        const partition = { files: new Set(files), binsLeft: bins.length, isLost: false };
        return bins.map((bin) => ({ ...bin, partition }));
      })
      .reverse();
  }

  /** Starts no bin after `deadline` but the first. A conflict is thrown only after all else is committed. */
  async execute(deadline: number): Promise<void> {
    const { queue, running, rewriter } = this;
    const { commitEvery = DEFAULT_COMMIT_INTERVAL } = this.options;
    let lastCommit = Date.now();
    try {
      this.start(queue.pop()!);
      for (;;) {
        while (this.hasRoom(deadline) && queue.length > 0 && (Date.now() < deadline || queue.at(-1)!.absorbs))
          this.start(queue.pop()!);
        if (running.size === 0) break;
        const { bin, outputs } = await Promise.race(running.values());
        await this.finish(bin, outputs);
        if (bin.partition.binsLeft === 0 && Date.now() < deadline) await this.planSecondPass(bin.partition);
        if (Date.now() - lastCommit < commitEvery) continue;
        await this.commit();
        lastCommit = Date.now();
      }
      await this.commit();
    } catch (error) {
      await rewriter.pool.stop(error as Error);
      await Promise.allSettled(running.values());
      throw error;
    } finally {
      await rewriter.discardDrafts();
    }
    this.tally.defer(sumOf(queue, ({ files }) => files.length));
    if (this.lostPath !== null) throw conflict(`it changed ${this.lostPath}`);
  }

  private hasRoom(deadline: number): boolean {
    const { threads } = this.rewriter.pool.resources;
    const bins = [...this.running.keys()];
    const areShort = bins.every(({ files }) => totalSize(files) < SHORT_TASK_BYTES);
    const extra = areShort ? EXTRA_SHORT_BINS : EXTRA_BINS;
    // A large sort keeps every thread busy by itself, and a second would only take more temporary space.
    const sorting = bins.filter(({ cube }) => cube).flatMap(({ files }) => files);
    return bins.length < threads + (deadline === Infinity ? extra : 0) && totalSize(sorting) < MAX_SORTING_BYTES;
  }

  private start(bin: Job): void {
    const rewritten = this.rewrite(bin);
    // The loop hears of a failure through the race; the other bins must stop at once.
    rewritten.catch((error: Error) => this.rewriter.pool.stop(error));
    this.running.set(bin, rewritten);
  }

  private async rewrite(bin: Job): Promise<Rewritten> {
    // An uncommitted file has no row ids of its own yet, and needs none: it stores one for every row.
    const drafts = new Set(bin.absorbs?.flatMap(({ outputs }) => outputs.map(({ add }) => add)));
    const inputs = bin.files.map((add) =>
      drafts.has(add) ? { ...add, baseRowId: 0, defaultRowCommitVersion: 0 } : add,
    );
    return { bin, outputs: await rewriteBin(this.rewriter, bin, await this.plan.survey.of(inputs), this.options) };
  }

  private async finish(bin: Job, outputs: NewFile[]): Promise<void> {
    const { partition, files, absorbs = [] } = bin;
    this.running.delete(bin);
    const drafts = absorbs.flatMap((swap) => swap.outputs);
    for (const draft of drafts) await draft.discard();
    const fromTable = files.filter((add) => !drafts.some((draft) => draft.add === add));
    this.finished.push({ partition, inputs: [...absorbs.flatMap((swap) => swap.inputs), ...fromTable], outputs });
    for (const add of files) partition.files.delete(add);
    for (const { add } of outputs) partition.files.add(add);
    partition.binsLeft--;
  }

  /** Merged files can shrink enough to fit together again. Doing that now leaves the next run nothing to do. */
  private async planSecondPass(partition: Partition): Promise<void> {
    const { rules, survey } = this.plan;
    if (partition.isLost || rules.layout) return;
    const { relaxed } = this.rewriter.format.layout;
    for (const bin of planBins([...partition.files], rules)) {
      const { files } = bin;
      const absorbs = this.finished.filter(({ outputs }) => outputs.some(({ add }) => files.includes(add)));
      const newcomers = files.filter((add) => !absorbs.some(({ outputs }) => outputs[0].add === add));
      // The layout was settled without these files, and may have no room for their nulls.
      if ((await survey.of(newcomers)).some(({ optionalFields }) => optionalFields.some((key) => !relaxed.has(key))))
        continue;
      this.finished = this.finished.filter((swap) => !absorbs.includes(swap));
      this.queue.push({ ...bin, partition, absorbs });
      partition.binsLeft++;
    }
  }

  /** Commits the finished swaps, less those whose inputs another writer has touched. */
  private async commit(): Promise<void> {
    const { committer } = this;
    while (this.finished.length > 0) {
      this.signal.throwIfAborted();
      await committer.catchUp();
      await this.dropLostSwaps();
      try {
        if (this.finished.length > 0) await this.publish(this.finished);
        this.finished = [];
      } catch (error) {
        const lostSinceCatchUp = hasCode(error, 'conflict') && this.finished.some((swap) => this.touchedInput(swap));
        if (!lostSinceCatchUp) throw error;
      }
    }
  }

  private touchedInput({ inputs }: Swap): AddFile | undefined {
    return inputs.find(({ path }) => this.committer.winners.touched(path));
  }

  private async dropLostSwaps(): Promise<void> {
    for (const swap of this.finished.filter((candidate) => this.touchedInput(candidate))) {
      this.lostPath = this.touchedInput(swap)!.path;
      swap.partition.isLost = true;
      this.finished = this.finished.filter((other) => other !== swap);
      for (const file of swap.outputs) await file.discard();
    }
  }

  private async publish(swaps: Swap[]): Promise<void> {
    const outputs = swaps.flatMap((swap) => swap.outputs);
    const transaction = optimizeTransaction(
      swaps.flatMap(({ inputs }) => inputs),
      outputs.map(({ add }) => add),
      layoutOf(this.plan),
      this.options,
    );
    const { version, adds } = await this.committer.commit(transaction).catch((error: unknown) => {
      if (hasCode(error, 'commit-outcome-unknown')) this.rewriter.keep(outputs);
      throw error;
    });
    this.rewriter.keep(outputs);
    // A second pass may remove these files again, and must then repeat their row ids.
    outputs.forEach((file, index) => Object.assign(file.add, adds[index]));
    for (const swap of swaps)
      this.tally.addSwap(
        this.plan.snapshot.definition,
        swap.inputs,
        swap.outputs.map(({ add }) => add),
      );
    this.tally.addCommit(version);
  }
}
