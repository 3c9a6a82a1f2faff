export interface Packable {
  /** What it would add to a new file. */
  bytes: number;
}

/**
 * Packs items into bins of at most `capacity`, keeping neighbours together so that data which arrived in order stays
 * skippable. Every bin is a single item only if no two items fit together, so packing a packed set again finds nothing.
 */
export function packBins<T extends Packable>(items: T[], capacity: number): T[][] {
  const inOrder = fillInTurn(items, capacity);
  const leftOver = inOrder.filter((bin) => bin.length === 1).flat();
  const bySize = fillInTurn(
    leftOver.sort((a, b) => a.bytes - b.bytes),
    capacity,
  );
  return [...inOrder.filter((bin) => bin.length > 1), ...bySize];
}

export function fillInTurn<T extends Packable>(items: T[], capacity: number): T[][] {
  const bins: T[][] = [];
  let room = -1;
  for (const item of items) {
    if (item.bytes > room) {
      bins.push([]);
      room = capacity;
    }
    bins.at(-1)!.push(item);
    room -= item.bytes;
  }
  return bins;
}
