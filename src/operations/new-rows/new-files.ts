import { uriOf } from '../../data/file-names.js';
import type { Intake } from '../../data/layout.js';
import { hasCode } from '../../errors.js';
import { packBins } from '../../rewrite/bin-packing.js';
import type { ResourceOptions } from '../../rewrite/resources.js';
import type { NewFile, Rewriter } from '../../rewrite/rewriter.js';
import { planRowGroups, type RowGroupPlan, USUAL_ROWS } from '../../rewrite/row-groups.js';
import type { Source } from '../../rewrite/survey.js';
import type { Clock } from '../../sql/expressions.js';
import { mapOverlapped } from '../../storage/bulk.js';
import { openStorage } from '../../storage/open.js';
import type { Storage } from '../../storage/storage.js';
import { sumOf } from '../../sum.js';
import { type AddFile, type ChangeFile, type StringMap, totalSize } from '../../table/actions.js';
import type { Definition } from '../../table/definition.js';
import type { Column } from '../../table/schema.js';
import type { Context } from '../context.js';
import { chosenTargetSize } from '../optimize/settings.js';
import { rewriting } from './rewriting.js';

/** Small enough that a later delete or merge need not rewrite much. */
const DEFAULT_FILE_SIZE = 256 << 20;
const FILES_IN_PROGRESS_PER_THREAD = 2;

/** The table that rows are written for, as it will be after the commit. */
export interface Target {
  storage: Storage;
  definition: Definition;
  clustering: Column[];
}

/** A local Parquet file whose rows meet the table's rules and belong to one partition. Columns go by logical names. */
export interface ReadyFile {
  /** Absolute. */
  path: string;
  partitionValues: StringMap;
}

/** The data and change files of one commit, from when they are written until it lands or they are discarded. */
export class NewFiles {
  readonly adds: AddFile[] = [];
  readonly changes: ChangeFile[] = [];
  /** In `adds`. */
  rowCount = 0;
  /** For every expression over these rows: a default must not be later than the rule that checks it. */
  readonly clock: Clock;
  private drafts: Pick<NewFile, 'discard'>[] = [];

  constructor(
    readonly target: Target,
    private readonly options: ResourceOptions & { dryRun?: boolean },
    private readonly context: Context,
  ) {
    this.clock = { timeZone: context.timeZone, now: Date.now() };
  }

  /** Stitches the rows into files of the table. If it fails, it leaves none behind. A dry run only estimates them. */
  async takeIn(files: ReadyFile[], intake: Intake = {}): Promise<void> {
    if (files.length === 0) return;
    const written = await this.write(files, intake);
    this.hold(written);
    for (const { add, rowCount } of written) {
      const { path, partitionValues, size } = add;
      if (intake.isChangeData) this.changes.push({ path, partitionValues, size, dataChange: false });
      else {
        this.adds.push({ ...add, dataChange: true });
        this.rowCount += rowCount;
      }
    }
  }

  /** Other files for the same commit, which are to be kept or discarded with these. */
  hold(files: Pick<NewFile, 'discard'>[]): void {
    this.drafts = this.drafts.concat(files);
  }

  /** Runs a commit that names the files. Once it has landed, or may have, `discard` leaves them alone. */
  async commit<T>(publish: () => Promise<T>): Promise<T> {
    try {
      const result = await publish();
      this.drafts = [];
      return result;
    } catch (error) {
      if (hasCode(error, 'commit-outcome-unknown')) this.drafts = [];
      throw error;
    }
  }

  /** Call it in a `finally`. */
  async discard(): Promise<void> {
    for (const file of this.drafts.splice(0).reverse()) await file.discard();
  }

  private async write(files: ReadyFile[], intake: Intake): Promise<NewFile[]> {
    const { target, options, context } = this;
    const storage = openStorage('/');
    const inputs = { storage, files: await mapOverlapped(storage, files, (file) => describe(storage, file)), intake };
    const fileSize = chosenTargetSize(target.definition, {}) ?? DEFAULT_FILE_SIZE;
    const resources = options.dryRun ? { ...options, threads: 1 } : options;
    return rewriting(inputs, target, resources, context, async (rewriter, sources) => {
      const plans = byPartition(sources).flatMap((partition) => planFiles(partition, fileSize));
      if (options.dryRun) return plans.map(estimate);
      context.progress.start('Writing', totalSize(inputs.files), 'bytes');
      return writeFiles(rewriter, plans, rowsOf(sources));
    });
  }
}

async function describe(local: Storage, { path, partitionValues }: ReadyFile): Promise<AddFile> {
  const reader = await local.open(path);
  reader.close();
  return { path: uriOf(path), partitionValues, size: reader.size, modificationTime: 0, dataChange: true };
}

async function writeFiles(rewriter: Rewriter, plans: RowGroupPlan[][], expected: number): Promise<NewFile[]> {
  const written = await rewriter.pool.inTurn(plans.length, FILES_IN_PROGRESS_PER_THREAD, (index) =>
    rewriter.write(plans[index][0].pieces[0].file.partitionValues, rewriter.stitchTasks(plans[index])),
  );
  const actual = sumOf(written, ({ rowCount }) => rowCount);
  if (actual !== expected) throw new Error(`${actual} rows were written in place of ${expected}.`);
  return written;
}

function estimate(groups: RowGroupPlan[]): NewFile {
  const { partitionValues } = groups[0].pieces[0].file;
  const size = Math.round(sumOf(groups, ({ bytes }) => bytes));
  return {
    add: { path: '', partitionValues, size, modificationTime: 0, dataChange: true },
    rowCount: Math.round(sumOf(groups, ({ rows }) => rows)),
    discard: async () => {},
  };
}

function byPartition(sources: Source[]): Source[][] {
  const partitions = new Map<string, Source[]>();
  for (const source of sources) {
    const key = JSON.stringify(source.add.partitionValues);
    if (!partitions.has(key)) partitions.set(key, []);
    partitions.get(key)!.push(source);
  }
  return [...partitions.values()];
}

/** The row groups of each file. */
function planFiles(sources: Source[], fileSize: number): RowGroupPlan[][] {
  const rowsPerFile = Math.ceil((rowsOf(sources) * fileSize) / sumOf(sources, ({ add }) => add.size));
  const isCut = sources.some(({ groups }) => groups.some(({ length }) => length > fileSize));
  const limits = isCut ? { rows: rowsPerFile } : { usualRows: Math.min(rowsPerFile, USUAL_ROWS) };
  return packBins(planRowGroups(sources, limits), fileSize);
}

function rowsOf(sources: Source[]): number {
  return sumOf(sources, ({ groups }) => sumOf(groups, ({ rowCount }) => rowCount));
}
