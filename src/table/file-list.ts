import type { Storage } from '../storage/storage.js';
import { sumOf } from '../sum.js';
import { type AddFile, canonicalPath, type FileAction, fileKey, type RemoveFile, type StringMap } from './actions.js';
import { CheckpointFiles, type FileKind } from './checkpoint-files.js';
import type { OpenedCheckpoint } from './checkpoint-reader.js';
import { PartitionIndex } from './partition-index.js';
import { PathFilter } from './path-filter.js';
import { recordCount, recordCountInBytes } from './statistics.js';
import { STRUCT_STATS } from './struct-statistics.js';

export type StatisticsVisitor = (position: number, bytes: Buffer, start: number, end: number) => void;

/** The last word on each logical file that the JSON log files name. */
export class RecentFiles {
  readonly add: Map<string, AddFile>;
  readonly remove: Map<string, RemoveFile>;

  constructor(base?: RecentFiles) {
    this.add = new Map(base?.add);
    this.remove = new Map(base?.remove);
  }

  get size(): number {
    return this.add.size + this.remove.size;
  }

  paths(): string[] {
    return [...this.add.values(), ...this.remove.values()].map(({ path }) => canonicalPath(path));
  }

  apply(adds: AddFile[], removes: RemoveFile[]): void {
    for (const remove of removes) {
      const key = fileKey(remove);
      this.add.delete(key);
      this.remove.set(key, remove);
    }
    for (const add of adds) {
      const key = fileKey(add);
      if (this.remove.size > 0) this.remove.delete(key);
      this.add.set(key, add);
    }
  }
}

/**
 * A snapshot's live files or its tombstones, numbered from 0. Those from a checkpoint stay in its columns, so ask for
 * the one figure that is needed of all files, and for whole actions only of a selection or in a stream.
 */
export class FileList<T extends AddFile | RemoveFile> {
  readonly count: number;

  private constructor(
    readonly stored: CheckpointFiles[],
    readonly recent: T[],
  ) {
    this.count = sumOf(stored, (files) => files.count) + recent.length;
  }

  static async load<T extends AddFile | RemoveFile>(
    storage: Storage,
    base: OpenedCheckpoint | null,
    recent: RecentFiles,
    kind: FileKind,
  ): Promise<FileList<T>> {
    const stored: CheckpointFiles[] = [];
    for (const path of base?.parquetPaths ?? []) {
      stored.push(...(await CheckpointFiles.inFile(storage, base!.checkpoint, path, kind)));
    }
    if (stored.length > 0 && recent.size > 0) {
      const paths = PathFilter.of(
        recent.paths(),
        sumOf(stored, (files) => files.count),
      );
      for (const files of stored) await dropSuperseded(files, paths, recent);
    }
    return new FileList(stored, [...recent[kind].values()] as T[]);
  }

  /** In order, some thousands at a time. `selected` holds 1 for each file that is wanted; `members` saves work. */
  async *stream(selected?: Uint8Array, members?: (keyof T & string)[]): AsyncGenerator<T[]> {
    let first = 0;
    for (const files of this.stored) {
      yield* files.actions<T>(selected?.subarray(first, first + files.count), members && ['path', ...members]);
      first += files.count;
    }
    yield selected ? this.recent.filter((_, index) => selected[first + index]) : this.recent;
  }

  async actions(selected?: Uint8Array, members?: (keyof T & string)[]): Promise<T[]> {
    const batches: T[][] = [];
    for await (const batch of this.stream(selected, members)) batches.push(batch);
    return batches.flat();
  }

  sizes(): Promise<Float64Array> {
    return this.column(
      new Float64Array(this.count),
      (file) => file.size ?? 0,
      (files, output) => files.readIntegers(files.leaf('size'), output),
    );
  }

  modificationTimes(this: FileList<AddFile>): Promise<Float64Array> {
    return this.column(
      new Float64Array(this.count),
      (file) => Number(file.modificationTime) || 0,
      (files, output) => files.readIntegers(files.leaf('modificationTime'), output),
    );
  }

  /** Rows that deletion vectors hide. */
  deletedRowCounts(): Promise<Float64Array> {
    return this.column(
      new Float64Array(this.count),
      (file) => file.deletionVector?.cardinality ?? 0,
      (files, output) => files.readIntegers(files.leaf('deletionVector', 'cardinality'), output),
    );
  }

  async vectorCount(): Promise<number> {
    let count = this.recent.filter((file) => file.deletionVector).length;
    for (const files of this.stored) await files.visit(files.leaf('deletionVector', 'cardinality'), () => count++);
    return count;
  }

  /** Physical rows, hidden ones included; NaN where the statistics do not say. */
  recordCounts(): Promise<Float64Array> {
    return this.column(
      new Float64Array(this.count).fill(NaN),
      (file) => recordCount(file) ?? NaN,
      async (files, output) => {
        await files.readIntegers(files.leaf(STRUCT_STATS, 'numRecords'), output);
        if (!output.includes(NaN)) return;
        await files.visit(files.leaf('stats'), (position, values, index) => {
          output[position] = recordCountInBytes(values, index) ?? output[position];
        });
      },
    );
  }

  /** Shows the statistics of each selected file that has any, as the bytes of their JSON, in no set order. */
  async visitStatistics(selected: Uint8Array, visitor: StatisticsVisitor): Promise<void> {
    const unseen = selected.slice();
    let first = 0;
    for (const files of this.stored) {
      const wanted = unseen.subarray(first, first + files.count);
      if (wanted.includes(1)) {
        await files.visit(files.leaf('stats'), (position, { bytes, offsets }, index) => {
          if (!wanted[position]) return;
          wanted[position] = 0;
          visitor(first + position, bytes, offsets[index] + 4, offsets[index + 1]);
        });
      }
      if (!files.member(STRUCT_STATS)) wanted.fill(0);
      first += files.count;
    }
    let position = -1;
    for await (const batch of this.stream(unseen, ['stats'])) {
      for (const { stats } of batch) {
        position = unseen.indexOf(1, position + 1);
        const bytes = typeof stats === 'string' && Buffer.from(stats);
        if (bytes) visitor(position, bytes, 0, bytes.length);
      }
    }
  }

  /** 1 for each file whose path may be among `paths`. */
  async mayHavePath(paths: PathFilter): Promise<Uint8Array> {
    return this.column(
      new Uint8Array(this.count),
      () => 1,
      async (files, output) => output.set(await files.mayHavePath(paths)),
    );
  }

  /** For each file, the position of its `partitionValues` in `values`. */
  async partitions(): Promise<{ ids: Int32Array; values: StringMap[] }> {
    const index = new PartitionIndex();
    const ids = await this.column(
      new Int32Array(this.count),
      (file) => index.idOf(file.partitionValues ?? {}),
      (files, output) => index.read(files, output),
    );
    return { ids, values: index.values };
  }

  private async column<A extends Float64Array | Int32Array | Uint8Array>(
    output: A,
    fromAction: (file: T) => number,
    fromCheckpoint: (files: CheckpointFiles, output: A) => Promise<void>,
  ): Promise<A> {
    let position = 0;
    for (const files of this.stored)
      await fromCheckpoint(files, output.subarray(position, (position += files.count)) as A);
    for (const file of this.recent) output[position++] = fromAction(file);
    return output;
  }
}

async function dropSuperseded(files: CheckpointFiles, paths: PathFilter, recent: RecentFiles): Promise<void> {
  const flags = await files.mayHavePath(paths);
  let position = -1;
  for await (const batch of files.actions<FileAction>(flags.slice(), ['path', 'deletionVector'])) {
    for (const file of batch) {
      position = flags.indexOf(1, position + 1);
      const key = fileKey(file);
      if (!recent.add.has(key) && !recent.remove.has(key)) flags[position] = 0;
    }
  }
  files.drop(flags);
}
