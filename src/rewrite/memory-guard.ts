import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_FROM_SHARE = 0.7;
/** A collection frees nothing unless memory has grown since the last one. */
const LEAST_GROWTH = 8 << 20;
/** Bytes a millisecond, over all threads. */
const FASTEST_GROWTH = 16 << 20;

/** Codecs return new buffers, which V8 frees when it sees fit. Near the memory limit, this sees to it sooner. */
export class MemoryGuard {
  private collect: (() => void) | undefined;
  private threshold: number;
  private nextCheck = 0;

  constructor(private readonly limit: number) {
    this.threshold = limit * COLLECT_FROM_SHARE;
  }

  check(): void {
    if (Date.now() < this.nextCheck) return;
    const room = this.threshold - process.memoryUsage.rss();
    this.nextCheck = Date.now() + room / FASTEST_GROWTH;
    if (room > 0) return;
    if (!this.collect) {
      setFlagsFromString('--expose-gc');
      this.collect = runInNewContext('gc') as () => void;
    }
    // The first collection frees buffers in the background, and the second waits for that.
    this.collect();
    this.collect();
    this.threshold = Math.max(this.limit * COLLECT_FROM_SHARE, process.memoryUsage.rss() + LEAST_GROWTH);
  }
}
