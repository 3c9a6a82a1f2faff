import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { codecUse } from '../parquet/codecs.js';

const COLLECT_FROM_SHARE = 0.7;
/** A collection frees nothing unless memory has grown since the last one. */
const LEAST_GROWTH = 8 << 20;
/** Bytes a millisecond, over all threads. */
const FASTEST_GROWTH = 16 << 20;
const YOUNG_BUFFER_BYTES = 8 << 20;

let collector: NodeJS.GCFunction | undefined;

function collect(type: 'minor' | 'major'): void {
  if (!collector) {
    setFlagsFromString('--expose-gc');
    collector = runInNewContext('gc') as NodeJS.GCFunction;
  }
  collector(type === 'minor');
}

/**
 * Codecs return new buffers. Left to itself, V8 lets 64 MB of them gather and then marks the whole heap. This frees the
 * young ones often, which is cheap and keeps their memory in the processor's cache, and all garbage near the limit.
 */
export class MemoryGuard {
  private threshold: number;
  private nextCheck = 0;

  constructor(private readonly limit: number) {
    this.threshold = limit * COLLECT_FROM_SHARE;
  }

  check(): void {
    const now = Date.now();
    if (codecUse.bytes >= YOUNG_BUFFER_BYTES) {
      collect('minor');
      codecUse.bytes = 0;
    }
    if (now < this.nextCheck) return;
    const room = this.threshold - process.memoryUsage.rss();
    this.nextCheck = now + room / FASTEST_GROWTH;
    if (room > 0) return;
    // The first collection frees buffers in the background, and the second waits for that.
    collect('major');
    collect('major');
    this.threshold = Math.max(this.limit * COLLECT_FROM_SHARE, process.memoryUsage.rss() + LEAST_GROWTH);
  }
}
