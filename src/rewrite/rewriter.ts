import { type DataRowGroup, DataFileWriter, type FileFormat } from '../data/data-file-writer.js';
import type { Storage } from '../storage/storage.js';
import { sumOf } from '../sum.js';
import type { AddFile, StringMap } from '../table/actions.js';
import type { Pool } from './pool.js';
import { planRowGroups, planSplits, type RowGroupLimits, type RowGroupPlan } from './row-groups.js';
import type { Source } from './survey.js';
import type { OutputHandler } from './workshop.js';

/** A finished data file that no commit names yet. */
export interface NewFile {
  add: AddFile;
  rowCount: number;
  discard(): Promise<void>;
}

/** Produces some consecutive columns of a row group, or all of them, or several whole groups. */
export interface ColumnsTask {
  /** The share of the input that it stands for, for progress. */
  bytes: number;
  /** `stream` identifies the file to the pool. */
  run: (stream: object, onOutput: OutputHandler) => Promise<DataRowGroup | DataRowGroup[]>;
}

/** With fewer tasks than this for each thread, some would stand idle for much of the job. */
const TASKS_PER_THREAD = 4;
const LEAST_BYTES_PER_OPENING = 64 << 10;

/** Writes new files from tasks that run side by side. */
export class Rewriter {
  /** Files that are not yet the table's, finished or not. */
  private readonly drafts = new Set<DataFileWriter>();
  private readonly writers = new WeakMap<NewFile, DataFileWriter>();

  constructor(
    private readonly storage: Storage,
    readonly format: FileFormat,
    readonly pool: Pool,
    private readonly jobBytes: number,
    readonly onProgress: (bytes: number) => void,
  ) {
    const { definition, relaxed, intake } = format.layout;
    pool.setJob({
      protocol: definition.protocol,
      metadata: definition.metadata,
      relaxedFields: [...relaxed],
      intake,
      codec: format.codec,
      memoryLimit: pool.resources.memoryLimit,
      workspaceBytes: pool.resources.workspaceBytes,
    });
  }

  /** The live rows of some files, in order, as one file; as none if there are no such rows. */
  async compact(sources: Source[], limits: RowGroupLimits): Promise<NewFile[]> {
    const heldBytes = this.pool.resources.workspaceBytes;
    const tasks =
      this.splitTasks(sources, limits, false) ?? this.stitchTasks(planRowGroups(sources, { ...limits, heldBytes }));
    return tasks.length === 0 ? [] : [await this.write(sources[0].add.partitionValues, tasks)];
  }

  /** Null unless the limit on rows is far below the size of the stored groups. */
  splitTasks(sources: Source[], limits: RowGroupLimits, longRuns: boolean): ColumnsTask[] | null {
    const tasks = planSplits(sources, limits)?.map(({ pieces, bytes }): ColumnsTask => ({
      bytes,
      run: (stream, onOutput) =>
        this.pool.run('splitPieces', { pieces, mostRows: limits.rows!, longRuns }, stream, onOutput),
    }));
    return tasks ?? null;
  }

  stitchTasks(plans: RowGroupPlan[]): ColumnsTask[] {
    const leafCount = this.format.layout.schema.leaves.length;
    const { threads } = this.pool.resources;
    return plans.flatMap(({ pieces, bytes }) => {
      // Every part opens every file again.
      const worthwhile = Math.max(threads, Math.floor(bytes / pieces.length / LEAST_BYTES_PER_OPENING));
      const wanted = threads === 1 ? 1 : Math.ceil((bytes * threads * TASKS_PER_THREAD) / this.jobBytes);
      const parts = Math.min(leafCount, worthwhile, wanted);
      const edge = (part: number): number => Math.round((leafCount * part) / parts);
      return Array.from({ length: parts }, (_, part): ColumnsTask => ({
        bytes: bytes / parts,
        run: (stream, onOutput) =>
          this.pool.run('stitchRowGroup', { pieces, leafRange: [edge(part), edge(part + 1)] }, stream, onOutput),
      }));
    });
  }

  async write(partitionValues: StringMap, tasks: ColumnsTask[]): Promise<NewFile> {
    const writer = await DataFileWriter.create(this.storage, this.format, partitionValues);
    this.drafts.add(writer);
    // A task's bytes wait until the one before it is in the file.
    let previous: Promise<unknown> = Promise.resolve();
    const results = tasks.map(({ bytes, run }) => {
      let turn = previous;
      let reported = 0;
      const result = run(writer, (parts, progress) => {
        this.onProgress(bytes * (progress - reported));
        reported = progress;
        return (turn = turn.then(() => writer.append(parts))) as Promise<void>;
      });
      const written = result.then((group) => turn.then(() => group));
      return (previous = written);
    });
    const groups = joinColumns((await this.pool.settle(results)).flat(), this.format.layout.schema.leaves.length);
    if (groups.some(({ rowCount, chunks }) => chunks.some((chunk) => chunk.rowCount !== rowCount))) {
      throw new Error('The columns of a new row group have different numbers of rows.');
    }
    const rowCount = sumOf(groups, (group) => group.rowCount);
    return this.newFile(writer, await writer.finish(groups), rowCount);
  }

  /** Writes `count` files, a few at a time. A file without tasks is left out. */
  async writeAll(
    partitionValues: StringMap,
    count: number,
    tasksOf: (index: number) => ColumnsTask[],
  ): Promise<NewFile[]> {
    const files = await this.pool.inTurn(count, 2, async (index) => {
      const tasks = tasksOf(index);
      return tasks.length > 0 ? [await this.write(partitionValues, tasks)] : [];
    });
    return files.flat();
  }

  /** A commit names these files, or may do, so they must never be discarded. */
  keep(files: NewFile[]): void {
    for (const file of files) this.drafts.delete(this.writers.get(file)!);
  }

  /** Only once every `write` has settled. */
  async discardDrafts(): Promise<void> {
    // Newest first, so that a folder is empty by the time that the file which made it goes.
    for (const writer of [...this.drafts].reverse()) await writer.discard();
    this.drafts.clear();
  }

  /** A closure made in `write` would keep the description of each column chunk alive until the commit. */
  private newFile(writer: DataFileWriter, add: AddFile, rowCount: number): NewFile {
    const discard = (): Promise<void> => (this.drafts.delete(writer) ? writer.discard() : Promise.resolve());
    const file = { add, rowCount, discard };
    this.writers.set(file, writer);
    return file;
  }
}

function joinColumns(parts: DataRowGroup[], leafCount: number): DataRowGroup[] {
  const groups: DataRowGroup[] = [];
  for (const part of parts.filter(({ rowCount }) => rowCount > 0)) {
    const last = groups.at(-1);
    if (!last || last.chunks.length === leafCount) groups.push(part);
    else
      Object.assign(last, {
        chunks: [...last.chunks, ...part.chunks],
        calendars: [...last.calendars, ...part.calendars],
      });
  }
  return groups;
}
