// Even samples that are the same in every run.

const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** A number in [0, 1) for each index. Any run of them is evenly spread, and they fall in step with no layout. */
export function spread(index: number): number {
  return (0.5 + index * GOLDEN_RATIO) % 1;
}

/** 1 for each of `count` items if there are no more than `limit`, else for about that many. */
export function evenSample(count: number, limit: number): Uint8Array {
  return new Uint8Array(count).map((_, index) => Number(spread(index) < limit / count));
}
