import { availableParallelism, tmpdir } from 'node:os';
import type { DuckDBConnection, DuckDBDataChunk, DuckDBInstance, DuckDBType, DuckDBValue } from '@duckdb/node-api';
import { MemoryGuard } from '../rewrite/memory-guard.js';
import { memoryLimitOf, type ResourceOptions } from '../rewrite/resources.js';
import { storeMemory } from '../storage/object/limits.js';
import { ScratchFolder } from '../storage/scratch-folder.js';
import { engineError } from './engine-errors.js';
import { quoteText } from './quoting.js';

const MIB = 1 << 20;
/** What Node and DuckDB's code take before there are any rows. */
const RESIDENT_BYTES = 128 * MIB;
const LEAST_LIMIT = 256 * MIB;
/** DuckDB counts only its own buffers against its limit. The rest is for what it leaves out, and for our side. */
const COUNTED_SHARE = 0.6;
const THREAD_BYTES = 64 * MIB;
/** Each step of an expression has a vector on each thread, and each column its buffers. Measured on text. */
const COLUMN_BYTES = 640 << 10;
/** Enough to divide rows among partitions too. Many statements do with less, so it is only advised after a failure. */
const AMPLE_COLUMN_BYTES = MIB;
const STREAMED_BYTES_PER_THREAD = 32 * MIB;
/** About a stored row group, so that threads need not wait for each other. With less a column, DuckDB uses fewer. */
const [WAITING_BYTES_PER_THREAD, WAITING_BYTES_PER_COLUMN] = [128 * MIB, 4 * MIB];
/** A mark join is how a scan leaves out deleted rows. */
const HOLDING_OPERATOR = /"name": "(ORDER_BY|WINDOW|\w*GROUP_BY)"|"Join Type": "(?!MARK)/;
const MAX_GROUP_BYTES = 128 * MIB;
const INTERRUPT_EVERY_MS = 20;

export interface EngineContext {
  signal: AbortSignal;
  /** For times that name no zone. */
  timeZone: string;
}

/** The columns of a statement, or the members of a struct. */
export interface Entries {
  entryNames: readonly string[];
  entryTypes: readonly DuckDBType[];
}

/** One in-memory DuckDB session, which runs one statement at a time and never reaches for the network. */
export class Engine {
  private nameCount = 0;
  private threads: number;
  /** Where the rows are so wide that this is the likely cause of a lack of memory. */
  private memoryHint: string | undefined;

  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly connection: DuckDBConnection,
    /** Removed with the session. */
    readonly scratch: ScratchFolder,
    private readonly resources: ResourceOptions,
    readonly context: EngineContext,
  ) {
    this.threads = threadCount(resources);
  }

  /** Runs `work` in a new session, and ends that whatever happens. */
  static async with<T>(
    resources: ResourceOptions,
    context: EngineContext,
    work: (engine: Engine) => Promise<T>,
  ): Promise<T> {
    const engine = await Engine.open(resources, context);
    try {
      return await work(engine);
    } finally {
      engine.close();
    }
  }

  static async open(resources: ResourceOptions, context: EngineContext): Promise<Engine> {
    const limits = limitSettings(resources);
    const { DuckDBInstance } = await import('./library.js');
    const scratch = new ScratchFolder(resources.tempDir ?? tmpdir());
    const instance = await DuckDBInstance.create(':memory:', {
      ...limits,
      temp_directory: scratch.newPath('.spill'),
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      allow_community_extensions: 'false',
      allow_persistent_secrets: 'false',
      enable_external_file_cache: 'false',
      // With any, a COPY that fails or is interrupted can deadlock with its own background writes.
      async_threads: '0',
    });
    const engine = new Engine(instance, await instance.connect(), scratch, resources, context);
    try {
      // Left alone, both follow the machine's locale.
      await engine.run(`SET TimeZone = ${quoteText(context.timeZone)}; SET Calendar = 'gregorian'`);
      // A thread stands still once its share of a streamed result fills this buffer.
      const buffer = Math.min(
        Number(limits.threads) * STREAMED_BYTES_PER_THREAD,
        Math.floor(countedBytes(resources) / 16),
      );
      await engine.run(`SET streaming_buffer_size = '${buffer}B'`);
      // Prefetching holds whole row groups in memory that cannot be spilled, and every file is local anyway.
      await engine.run('SET disable_parquet_prefetching = true; SET enable_geoparquet_conversion = false');
      return engine;
    } catch (error) {
      engine.close();
      throw error;
    }
  }

  /** What DuckDB may hold. */
  get countedBytes(): number {
    return countedBytes(this.resources);
  }

  /** For the Parquet files that it writes. Each thread holds a few whole row groups, in memory that cannot spill. */
  get rowGroupBytes(): number {
    return Math.min(MAX_GROUP_BYTES, Math.floor(this.countedBytes / this.threads / 8));
  }

  /** From now on, runs only as many threads as can each hold rows of this many columns. */
  async fitWidth(columnCount: number): Promise<void> {
    const ample = RESIDENT_BYTES + storeMemory() + columnCount * AMPLE_COLUMN_BYTES;
    if (limitOf(this.resources) < ample)
      this.memoryHint = `For rows of ${columnCount} columns, raise --memory-limit to ${Math.ceil(ample / MIB)}MiB.`;
    const affordable = Math.max(1, Math.floor(spareBytes(this.resources) / (columnCount * COLUMN_BYTES)));
    if (affordable < this.threads) await this.run(`SET threads = ${(this.threads = affordable)}`);
  }

  /**
   * A COPY lets rows wait for their turn in a quarter of what one operator may hold, so this lowers that from now on.
   * It does not if the statement sorts, groups or joins, which would then spill.
   */
  async boundWaitingRows(select: string, columnCount: number): Promise<void> {
    const bytes = 4 * this.threads * Math.max(WAITING_BYTES_PER_THREAD, columnCount * WAITING_BYTES_PER_COLUMN);
    if (bytes >= this.countedBytes) return;
    const [{ explain_value: plan }] = await this.rows<{ explain_value: string }>(`EXPLAIN (FORMAT json) ${select}`);
    if (!HOLDING_OPERATOR.test(plan)) await this.run(`SET operator_memory_limit = '${bytes}B'`);
  }

  /** DuckDB counts too little of what it takes to parse or stream text, so its own limit would not hold. */
  assertRoomForText(columnCount: number, columnBytes = COLUMN_BYTES): void {
    const needed = RESIDENT_BYTES + Math.ceil((columnCount * columnBytes) / MIB) * MIB;
    memoryLimitOf(this.resources, needed, `text with ${columnCount} columns`);
  }

  /** A name for a table of the session that nothing else has. */
  newName(): string {
    return `deltactl_${this.nameCount++}`;
  }

  /** Returns the number of rows that the last statement wrote. */
  run(sql: string, parameters?: string[]): Promise<number> {
    return this.use(async (connection) => {
      const result = await connection.run(sql, parameters);
      result.closeSync();
      return result.rowsChanged;
    });
  }

  /** A small result, whole. `BIGINT`s, counts among them, are bigints. */
  rows<Row = Record<string, DuckDBValue>>(sql: string): Promise<Row[]> {
    return this.use(async (connection) => {
      const reader = await connection.runAndReadAll(sql);
      const rows = reader.getRowObjects() as Row[];
      reader.closeSync();
      return rows;
    });
  }

  /** Without running it. */
  async columnsOf(sql: string): Promise<Entries> {
    const statement = await this.use((connection) => connection.prepare(sql));
    const places = Array.from({ length: statement.columnCount }, (_, at) => at);
    const entryNames = places.map((at) => statement.columnName(at));
    const entryTypes = places.map((at) => statement.columnType(at));
    statement.destroySync();
    return { entryNames, entryTypes };
  }

  /**
   * A result of any size. Each chunk is valid only until the next is asked for, and no other statement can run until all
   * have been read or left.
   */
  async *chunks(sql: string): AsyncGenerator<DuckDBDataChunk> {
    const result = await this.use((connection) => connection.stream(sql));
    const memoryGuard = new MemoryGuard(limitOf(this.resources));
    try {
      for (let chunk; (chunk = await this.use(() => result.fetchChunk()))?.rowCount;) {
        yield chunk;
        // V8 does not know how much a chunk holds, and would keep thousands.
        chunk.reset();
        memoryGuard.check();
      }
    } finally {
      result.closeSync();
    }
  }

  /** Explains the call's errors, and heeds the abort signal. */
  private async use<T>(call: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const { signal } = this.context;
    signal.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    // DuckDB forgets an interrupt that comes between two steps of a statement.
    const interrupt = (): void => void (timer = setInterval(() => this.connection.interrupt(), INTERRUPT_EVERY_MS));
    signal.addEventListener('abort', interrupt);
    try {
      const result = await call(this.connection);
      signal.throwIfAborted();
      return result;
    } catch (error) {
      signal.throwIfAborted();
      throw engineError(error, this.memoryHint);
    } finally {
      signal.removeEventListener('abort', interrupt);
      clearInterval(timer);
    }
  }

  /** Gives DuckDB's memory back, which it keeps even when it has no tables. Only the scratch folder stays. */
  endStatements(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }

  close(): void {
    this.endStatements();
    this.scratch.remove();
  }
}

function limitOf(resources: ResourceOptions): number {
  return memoryLimitOf(resources, LEAST_LIMIT, 'running SQL');
}

function spareBytes(resources: ResourceOptions): number {
  return limitOf(resources) - RESIDENT_BYTES - storeMemory();
}

function countedBytes(resources: ResourceOptions): number {
  return Math.floor(spareBytes(resources) * COUNTED_SHARE);
}

function threadCount(resources: ResourceOptions): number {
  return Math.min(resources.threads ?? availableParallelism(), Math.floor(countedBytes(resources) / THREAD_BYTES));
}

function limitSettings(resources: ResourceOptions): Record<string, string> {
  const bytes = countedBytes(resources);
  const threads = threadCount(resources);
  return {
    memory_limit: `${bytes}B`,
    threads: String(threads),
    // Freed memory must go back to the system, since our own threads may be the next to need it.
    allocator_flush_threshold: `${Math.floor(bytes / threads / 8)}B`,
    allocator_bulk_deallocation_flush_threshold: `${Math.floor(bytes / 8)}B`,
  };
}
