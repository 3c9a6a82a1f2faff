import { availableParallelism, totalmem } from 'node:os';
import { DeltactlError } from '../errors.js';
import { storeMemory } from '../storage/object/limits.js';

const MIB = 1 << 20;
/** What Node itself and the plan take, and what each thread takes before it holds any output. */
export const MAIN_THREAD_BYTES = 80 * MIB;
const THREAD_BYTES = 64 * MIB;
const LEAST_WORKSPACE_BYTES = 16 * MIB;
export const LEAST_LIMIT = MAIN_THREAD_BYTES + THREAD_BYTES + LEAST_WORKSPACE_BYTES;

/** Each worker must have about this much to rewrite, to repay its start. */
const WORK_PER_THREAD = 8 << 20;

export interface ResourceOptions {
  threads?: number;
  memoryLimit?: number;
  tempDir?: string;
}

export interface Resources {
  threads: number;
  memoryLimit: number;
  /** What each thread may use for rows on their way through it. */
  workspaceBytes: number;
}

/** The flag, else a quarter of what the machine or container allows. Refuses a limit below what `work` needs. */
export function memoryLimitOf(options: ResourceOptions, needed: number, work: string): number {
  const least = needed + storeMemory();
  // Without a container limit, Node reports 0 or 2^64.
  const allowed = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const limit = options.memoryLimit ?? Math.max(least, allowed / 4);
  if (limit >= least) return limit;
  const message = `--memory-limit is below the ${least / MIB} MiB that ${work} needs.`;
  throw new DeltactlError('bad-argument', message, `Give at least ${least / MIB}MiB.`);
}

export function threadsWorthStarting(workBytes: number): number {
  return Math.floor(workBytes / WORK_PER_THREAD);
}

/**
 * Divides the memory limit among threads, and uses fewer of them where it would not go round.
 * `residentBytes` is what earlier work, such as SQL, still holds.
 */
export function divideResources(options: ResourceOptions, usefulThreads = Infinity, residentBytes = 0): Resources {
  const limit = memoryLimitOf(options, LEAST_LIMIT, 'rewriting files');
  const held = Math.max(MAIN_THREAD_BYTES + storeMemory(), residentBytes);
  const spare = Math.max(THREAD_BYTES + LEAST_WORKSPACE_BYTES, limit - held);
  const affordable = Math.floor(spare / (THREAD_BYTES + LEAST_WORKSPACE_BYTES));
  const threads = Math.max(1, Math.min(options.threads ?? availableParallelism(), usefulThreads, affordable));
  return { threads, memoryLimit: limit, workspaceBytes: Math.floor(spare / threads) - THREAD_BYTES };
}

/** How many threads can each hold a stored column chunk that needs this much, beside their workspace. */
export function threadsForChunks({ threads, memoryLimit }: Resources, chunkBytes: number, planBytes: number): number {
  const spare = memoryLimit - MAIN_THREAD_BYTES - planBytes - storeMemory();
  return Math.max(1, Math.min(threads, Math.floor(spare / (THREAD_BYTES + chunkBytes))));
}
