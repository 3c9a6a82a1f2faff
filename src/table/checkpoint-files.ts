import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../errors.js';
import type { Batch } from '../parquet/batch.js';
import { damaged } from '../parquet/damage.js';
import { ParquetFile, withParquetFile } from '../parquet/file-reader.js';
import type { Footer, RowGroup } from '../parquet/footer-reader.js';
import { longAsNumber, plainReader, readRecords } from '../parquet/records.js';
import { RowFilter } from '../parquet/row-filter.js';
import { type Field, findField, type Leaf } from '../parquet/schema.js';
import type { Values } from '../parquet/values.js';
import type { Storage } from '../storage/storage.js';
import { sum } from '../sum.js';
import { checkAction } from './action-checks.js';
import type { FileAction } from './actions.js';
import { checkpointFailure, presentRows } from './checkpoint-reader.js';
import type { Checkpoint } from './log-listing.js';
import type { PathFilter } from './path-filter.js';
import { STRUCT_STATS, statsFromStruct, structStatsReader } from './struct-statistics.js';

const SMALL_GROUP_ROWS = 4096;

export type FileKind = 'add' | 'remove';

/** `position` counts the rows of a `CheckpointFiles`; `index` is the place of the row's value among `values`. */
export type ValueVisitor = (position: number, values: Values, index: number) => void;

/** The `add` or `remove` actions in one row group of a checkpoint, read a column at a time and only on request. */
export class CheckpointFiles {
  count: number;

  private constructor(
    private readonly storage: Storage,
    private readonly checkpoint: Checkpoint,
    private readonly path: string,
    private readonly footer: Footer,
    private readonly group: RowGroup,
    readonly field: Field,
    /** 1 for each row of the row group that is one of these actions. */
    private keep: Uint8Array,
  ) {
    this.count = sum(keep);
  }

  static async inFile(
    storage: Storage,
    checkpoint: Checkpoint,
    path: string,
    kind: FileKind,
  ): Promise<CheckpointFiles[]> {
    const read = async (file: ParquetFile): Promise<CheckpointFiles[]> => {
      const { footer } = file;
      const field = findField(footer.schema, kind);
      if (!field) return [];
      const found: CheckpointFiles[] = [];
      for (const group of footer.rowGroups) {
        const keep = await presentRows(file, group, field);
        const files = new CheckpointFiles(storage, checkpoint, path, footer, group, field, keep);
        if (files.count === 0) continue;
        if (!files.leaf('path') || (kind === 'add' && !files.leaf('size')))
          throw damaged(path, 'its files have no path or size');
        found.push(files);
      }
      return found;
    };
    return withParquetFile(storage, path, read).catch((error: unknown) => {
      throw checkpointFailure(checkpoint, error);
    });
  }

  /** Leaves out the actions that have a 1 in `dropped`. */
  drop(dropped: Uint8Array): void {
    this.keep = this.narrowed(dropped, 0);
    this.count = sum(this.keep);
  }

  /** The column at a path within the action. A checkpoint may lack any optional one. */
  leaf(...path: string[]): Leaf | undefined {
    const field = findField(this.field, ...path);
    return field?.kind === 'leaf' ? field.leaves[0] : undefined;
  }

  member(name: string): Field | undefined {
    return findField(this.field, name);
  }

  batches(leaf: Leaf): AsyncGenerator<Batch> {
    const filter = new RowFilter().start(this.keep, leaf.definition);
    return this.reading((file) => file.batches(this.group, leaf, undefined, filter));
  }

  /** Visits the non-null values of a column that is outside any map. */
  async visit(leaf: Leaf | undefined, visitor: ValueVisitor): Promise<void> {
    if (!leaf) return;
    let position = 0;
    for await (const batch of this.batches(leaf)) {
      visitBatch(batch, leaf.definition, position, visitor);
      position += batch.entryCount;
    }
  }

  /** Fills `output` from an integer column, leaving it alone where that is null. */
  async readIntegers(leaf: Leaf | undefined, output: Float64Array): Promise<void> {
    await this.visit(leaf, (position, { view, width }, index) => {
      output[position] = width === 8 ? longAsNumber(view, index * 8) : view.getInt32(index * 4, true);
    });
  }

  /** Whole actions, or just the named members. `selected` holds 1 for each action that is wanted. */
  async *actions<T extends FileAction>(selected?: Uint8Array, members?: string[]): AsyncGenerator<T[]> {
    const wants = (name: string): boolean =>
      name !== 'partitionValues_parsed' && (!members || members.includes(name === STRUCT_STATS ? 'stats' : name));
    const children = this.field.children.filter(({ name }) => wants(name));
    const field = { ...this.field, children, leaves: children.flatMap((child) => child.leaves) };
    const keep = selected ? this.narrowed(selected, 1) : this.keep;
    if (!keep.includes(1)) return;
    const readerFor = (leaf: Leaf): ReturnType<typeof plainReader> =>
      leaf.lineage[1].name === STRUCT_STATS ? structStatsReader(leaf) : plainReader(leaf);
    for await (const records of this.reading((file) => readRecords(file, this.group, field, { keep, readerFor }))) {
      for (const record of records as (T & { [STRUCT_STATS]?: unknown; partitionValues?: object })[]) {
        this.check(record, wants);
        if (wants('partitionValues') && this.field.name === 'add') record.partitionValues ??= {};
        if (record[STRUCT_STATS] === undefined) continue;
        record.stats ??= statsFromStruct(record[STRUCT_STATS]);
        delete record[STRUCT_STATS];
      }
      yield records as T[];
    }
  }

  /** 1 for each action whose path may be among `paths`, which saves making a string of every other. */
  async mayHavePath(paths: PathFilter): Promise<Uint8Array> {
    const found = new Uint8Array(this.count);
    await this.visit(this.leaf('path'), (position, { view, offsets }, index) => {
      if (paths.mayContain(view, offsets[index] + 4, offsets[index + 1])) found[position] = 1;
    });
    return found;
  }

  private check(record: unknown, wasRead: (member: string) => boolean): void {
    try {
      checkAction(this.field.name as FileKind, record, wasRead);
    } catch (error) {
      throw checkpointFailure(this.checkpoint, damaged(this.path, `a row ${messageOf(error)}`));
    }
  }

  private narrowed(flags: Uint8Array, wanted: number): Uint8Array {
    const keep = this.keep.slice();
    for (let row = 0, position = 0; row < keep.length; row++)
      if (keep[row] && flags[position++] !== wanted) keep[row] = 0;
    return keep;
  }

  private async *reading<T>(read: (file: ParquetFile) => AsyncIterable<T>): AsyncGenerator<T> {
    let file: ParquetFile | undefined;
    try {
      file = await ParquetFile.open(this.storage, this.path, { footer: this.footer });
      for await (const part of read(file)) {
        yield part;
        // Local reads never leave the event loop idle, and signals and timers need a turn.
        if (this.group.rowCount > SMALL_GROUP_ROWS) await setImmediate();
      }
    } catch (error) {
      throw checkpointFailure(this.checkpoint, error);
    } finally {
      file?.close();
    }
  }
}

function visitBatch(
  { entryCount, definitions, values, indices }: Batch,
  level: number,
  first: number,
  visitor: ValueVisitor,
): void {
  for (let entry = 0, value = 0; entry < entryCount; entry++) {
    if (definitions && definitions[entry] !== level) continue;
    visitor(first + entry, values, indices ? indices[value] : value);
    value++;
  }
}
