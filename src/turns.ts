import { setImmediate } from 'node:timers/promises';

/** How many footers or file sizes are read between two turns. */
export const FILES_PER_TURN = 256;

/** Local reads never leave the event loop idle, so a long loop must give signals and the spinner a turn. */
export async function takeTurn({ signal }: { signal: AbortSignal }): Promise<void> {
  await setImmediate();
  signal.throwIfAborted();
}
