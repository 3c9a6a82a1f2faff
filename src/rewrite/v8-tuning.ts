import { setFlagsFromString } from 'node:v8';

/**
 * A rewrite spends its time in a few small loops that call nothing. Left to itself, Node 20's V8 also optimizes all the
 * code around them, with everything inlined and once on each thread, which takes a quarter of the processor time of a
 * one-second job. And it marks a heap as small as ours for every 8 MB of buffers that the codecs return. Later versions
 * have a cheaper compiler for that code, and other flags.
 *
 * Flags hold for the whole process, and make V8 reject stored bytecode, so a worker sets them once it has loaded.
 */
export function tuneV8(): void {
  if (process.versions.v8.startsWith('11.3.'))
    setFlagsFromString('--no-turbo-inlining --interrupt-budget=1000000 --heap-growing-percent=250');
}
