import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_FROM_SHARE = 0.7;
/** A collection frees nothing unless memory has grown since the last one. */
const LEAST_GROWTH = 8 << 20;
/** Bytes a millisecond, over all threads. */
const FASTEST_GROWTH = 16 << 20;
const CHECK_EVERY_MS = 10;

let collector: NodeJS.GCFunction | undefined;

/** Codecs return new buffers, which V8 frees when it sees fit. Near the memory limit, this sees to it sooner. */
export class MemoryGuard {
  private nextCheck = 0;
  /** After the last full collection. */
  private residentBytes = 0;
  /** The fewest since the last collection. */
  private bufferBytes = 0;

  constructor(private readonly limit: number) {}

  check(): void {
    if (Date.now() < this.nextCheck) return;
    const resident = process.memoryUsage.rss();
    const room = this.limit * COLLECT_FROM_SHARE - resident;
    this.nextCheck = Date.now() + room / FASTEST_GROWTH;
    if (room > 0) return;
    if (resident < this.residentBytes + LEAST_GROWTH) return this.collectYoungBuffers();
    // The first collection frees buffers in the background, and the second waits for that.
    const collect = garbageCollector();
    collect();
    collect();
    this.residentBytes = process.memoryUsage.rss();
  }

  /** Freed memory stays resident, so waiting for that to grow would let more buffers gather each time. */
  private collectYoungBuffers(): void {
    const bytes = getHeapStatistics().external_memory;
    const hasGrown = bytes >= this.bufferBytes + LEAST_GROWTH;
    if (hasGrown) garbageCollector()({ type: 'minor' });
    if (hasGrown || bytes < this.bufferBytes) this.bufferBytes = bytes;
  }
}

/** For work that has no one loop to check in, but lets the event loop turn. */
export async function withMemoryGuard<T>(limit: number, work: () => Promise<T>): Promise<T> {
  const guard = new MemoryGuard(limit);
  const timer = setInterval(() => guard.check(), CHECK_EVERY_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}

function garbageCollector(): NodeJS.GCFunction {
  if (!collector) {
    setFlagsFromString('--expose-gc');
    collector = runInNewContext('gc') as NodeJS.GCFunction;
  }
  return collector;
}
