import { setImmediate } from 'node:timers/promises';
import { type Intake, Layout } from '../data/layout.js';
import { ScanScratch } from '../data/scan.js';
import { ColumnWriter } from '../parquet/column-writer.js';
import type { Footer } from '../parquet/footer-reader.js';
import type { WritableCodec } from '../parquet/format.js';
import { PageSink } from '../parquet/page-sink.js';
import type { Leaf } from '../parquet/schema.js';
import type { Storage } from '../storage/storage.js';
import { sumOf } from '../sum.js';
import type { Metadata, Protocol } from '../table/actions.js';
import { Definition } from '../table/definition.js';
import { Inputs, type Piece } from './inputs.js';
import { MemoryGuard } from './memory-guard.js';
import { SortingTools } from './sorting/tools.js';
import { Stitcher } from './stitcher.js';

/** Output leaves the thread in parcels of about this size. */
const PARCEL_BYTES = 2 << 20;
/** Enough for a whole row group to wait for the one before it. */
const MAX_UNWRITTEN_BYTES = 64 << 20;
/** Milliseconds of work between turns of the event loop, which carries messages, finished writes and signals. */
const TURN_INTERVAL = 2;

/** What a thread needs to know about a job. Plain data. */
export interface JobSpec {
  protocol: Protocol;
  metadata: Metadata;
  relaxedFields: string[];
  intake?: Intake;
  codec: WritableCodec;
  workspaceBytes: number;
  memoryLimit: number;
}

/** Takes a task's bytes, and settles when it has finished with them. `progress` runs from 0 to 1. */
export type OutputHandler = (parts: Uint8Array[], progress: number) => Promise<void>;

/** What one thread keeps from task to task. */
export class Workshop {
  readonly layout: Layout;
  readonly scratch = new ScanScratch();
  readonly sorting = new SortingTools();
  readonly writer: ColumnWriter;
  readonly stitcher: Stitcher;
  /** Of the task in progress. */
  onOutput!: OutputHandler;
  private readonly memoryGuard: MemoryGuard;
  private readonly sink = new PageSink();
  private readonly unwritten = new Set<Promise<void>>();
  private unwrittenBytes = 0;
  /** Of the last task's files, which the next task often reads other columns of. */
  private footers = new Map<string, Footer>();
  private lastTurn = 0;
  private shippedProgress = 0;
  private stopReason: Error | null = null;

  constructor(
    readonly storage: Storage,
    readonly job: JobSpec,
    private readonly surveyedFooters?: Map<string, Footer>,
  ) {
    this.layout = new Layout(new Definition(job.protocol, job.metadata), job.relaxedFields, job.intake);
    this.writer = new ColumnWriter(this.sink, job.codec, () => this.relieve());
    this.memoryGuard = new MemoryGuard(job.memoryLimit);
    this.stitcher = new Stitcher(this.writer);
  }

  /** Makes the task in progress fail at its next pause. */
  stop(reason: Error): void {
    this.stopReason ??= reason;
  }

  /** Whether a task should call `pause` now. */
  get needsPause(): boolean {
    return Date.now() - this.lastTurn >= TURN_INTERVAL;
  }

  /** Lets other work run. With `progress`, it first sends the pages so far, which must be in their final order. */
  async pause(progress?: number): Promise<void> {
    if (progress !== undefined && (progress === 1 || this.sink.length >= PARCEL_BYTES)) this.ship(progress);
    this.memoryGuard.check();
    await setImmediate();
    const limit = Math.min(MAX_UNWRITTEN_BYTES, this.job.workspaceBytes / 2);
    while (this.unwrittenBytes > limit && !this.stopReason) await Promise.race(this.unwritten);
    if (this.stopReason) throw this.stopReason;
    this.lastTurn = Date.now();
  }

  /** Opens some pieces for the length of `use`, which may read the given leaves of them. */
  async withInputs<T>(pieces: Piece[], leaves: Leaf[], use: (inputs: Inputs) => Promise<T>): Promise<T> {
    const inputs = new Inputs(
      this.storage,
      this.layout,
      this.scratch,
      leaves,
      pieces.length,
      this.job.workspaceBytes / 8,
    );
    try {
      for (const piece of pieces) {
        await inputs.add(piece, this.footers.get(piece.file.path) ?? this.surveyedFooters?.get(piece.file.path));
        if (this.needsPause) await this.pause();
      }
      this.footers = inputs.footers;
      return await use(inputs);
    } finally {
      inputs.close();
    }
  }

  /** One stored page of indices can stand for gigabytes, so its output cannot wait for the task's next pause. */
  private async relieve(): Promise<void> {
    if (this.sink.length >= 2 * PARCEL_BYTES) await this.pause(this.shippedProgress);
  }

  private ship(progress: number): void {
    this.shippedProgress = progress === 1 ? 0 : progress;
    const output = this.sink.take();
    const bytes = sumOf(output.blocks, (block) => block.length);
    this.unwrittenBytes += bytes;
    const written: Promise<void> = this.onOutput(output.parts, progress).then(
      () => {
        this.sink.recycle(output);
        this.unwrittenBytes -= bytes;
        this.unwritten.delete(written);
      },
      (error: Error) => this.stop(error),
    );
    this.unwritten.add(written);
  }
}
