import { type Batch, type Batches, makeBatch } from '../../parquet/batch.js';
import { ColumnWriter } from '../../parquet/column-writer.js';
import { encodeFooter, type WrittenRowGroup } from '../../parquet/footer-writer.js';
import { MAGIC } from '../../parquet/format.js';
import { PageSink } from '../../parquet/page-sink.js';
import { RecordShredder } from '../../parquet/record-shredder.js';
import { buildSchema, type Field, type FieldSpec, findField, type Leaf, type Schema } from '../../parquet/schema.js';
import { ValueBuffer } from '../../parquet/values.js';
import type { StagedFile } from '../../storage/storage.js';
import { corruptLogFile } from '../log-file.js';

const CODEC = 'snappy';
/** Buffers grow by doubling, so this is just below a power of two. */
const ROW_GROUP_BYTES = 7 << 20;
const ROW_GROUP_ROWS = 32_768;
const WRITE_BYTES = 1 << 20;
const BATCH_ROWS = 32_768;
const ROWS_PER_SIZE_CHECK = 256;
/** Without it, Spark 3 refuses dates and times from before 1900, as it cannot tell which calendar they are in. */
const FOOTER_METADATA = { 'org.apache.spark.version': '3.1.0' };

/** Writes a checkpoint or a sidecar. Each row group holds one kind of action. */
export class ActionFile {
  /** Actions so far, written or pending. */
  rowCount = 0;
  private readonly schema: Schema;
  private readonly groups: WrittenRowGroup[] = [];
  private readonly sink = new PageSink();
  private readonly writer = new ColumnWriter(this.sink, CODEC);
  private pending: RecordShredder | null = null;

  constructor(
    private readonly file: StagedFile,
    fields: FieldSpec[],
    private readonly onProgress: (rowCount: number) => void,
  ) {
    this.schema = buildSchema(fields);
    this.sink.write(MAGIC);
  }

  field(kind: string): Field {
    return findField(this.schema, kind)!;
  }

  async addRecords(kind: string, records: Iterable<object>): Promise<void> {
    if (this.pending?.field.name !== kind) {
      await this.flush();
      this.pending = new RecordShredder(this.field(kind));
    }
    const { pending } = this;
    for (const record of records) {
      try {
        pending.add(record);
        this.rowCount++;
      } catch (error) {
        throw error instanceof RangeError ? corruptLogFile(`The log is not valid: ${error.message}.`) : error;
      }
      if (pending.rowCount % ROWS_PER_SIZE_CHECK !== 0) continue;
      if (pending.rowCount >= ROW_GROUP_ROWS || pending.byteLength >= ROW_GROUP_BYTES) await this.flush();
    }
  }

  /** Writes one row group from the leaves of one action. */
  async addColumns(kind: string, rowCount: number, batchesOf: (leaf: Leaf) => Batches): Promise<void> {
    await this.writeGroup(kind, rowCount, batchesOf);
    this.rowCount += rowCount;
  }

  async finish(): Promise<void> {
    await this.flush();
    await this.file.append([...this.sink.take().parts, encodeFooter(this.schema, CODEC, this.groups, FOOTER_METADATA)]);
  }

  private async writeGroup(kind: string, rowCount: number, batchesOf: (leaf: Leaf) => Batches): Promise<void> {
    const { writer, sink } = this;
    const group: WrittenRowGroup = { rowCount, chunks: [] };
    for (const leaf of this.schema.leaves) {
      writer.start(leaf);
      for await (const batch of leaf.lineage[0].name === kind ? batchesOf(leaf) : nullBatches(leaf, 0, rowCount))
        await writer.append(batch);
      group.chunks.push(await writer.finish());
      this.onProgress(leaf.index === this.schema.leaves.length - 1 ? rowCount : 0);
      if (sink.length < WRITE_BYTES) continue;
      const output = sink.take();
      await this.file.append(output.parts);
      sink.recycle(output);
    }
    this.groups.push(group);
  }

  private async flush(): Promise<void> {
    const { pending } = this;
    if (!pending?.rowCount) return;
    await this.writeGroup(pending.field.name, pending.rowCount, (leaf) => [pending.batch(leaf)]);
    pending.clear();
  }
}

/** Rows in which the leaf's ancestors are present only up to the level `definition`. */
export function* nullBatches(leaf: Leaf, definition: number, rowCount: number): Generator<Batch> {
  const length = Math.min(rowCount, BATCH_ROWS);
  const definitions = new Uint8Array(length).fill(definition);
  const repetitions = leaf.repetition > 0 ? new Uint8Array(length) : null;
  const values = new ValueBuffer(leaf.type.width).values();
  for (let left = rowCount; left > 0; left -= length)
    yield makeBatch({ entryCount: Math.min(left, length), valueCount: 0, definitions, repetitions }, values);
}
