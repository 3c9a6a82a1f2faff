const NEWLINE = 10;
/** Small enough to stay in the processor's cache, and for its text to die young. */
const SLICE_BYTES = 64 << 10;

let reused: Buffer | undefined;

/** Decodes `size` bytes in slices of whole lines. `read` fills `target` from `offset`, and returns how much it got. */
export function sliceLines(
  size: number,
  read: (target: Buffer, offset: number, position: number) => number,
  onSlice: (text: string) => void,
): void {
  let buffer = (reused ??= Buffer.allocUnsafe(SLICE_BYTES));
  for (let position = 0, held = 0; ;) {
    const count = read(buffer, held, position);
    position += count;
    held += count;
    if (count === 0 || position >= size) return onSlice(buffer.toString('utf8', 0, held));
    const end = buffer.lastIndexOf(NEWLINE, held - 1) + 1;
    if (end > 0) onSlice(buffer.toString('utf8', 0, end));
    buffer.copyWithin(0, end, held);
    held -= end;
    if (held === buffer.length) buffer = Buffer.concat([buffer], 2 * held);
  }
}
