// `output[i] = source[indices[i]]`, once for each kind of array, since V8 is quick only in a loop that has seen one kind.
// They take few instructions a value, so that the processor waits for many scattered reads at once.

export function pickBytes(source: Uint8Array, indices: Int32Array, count: number, output: Uint8Array): void {
  for (let i = 0; i < count; i++) output[i] = source[indices[i]];
}

export function pickInts(source: Int32Array, indices: Int32Array, count: number, output: Int32Array): void {
  let i = count & 3;
  for (let n = 0; n < i; n++) output[n] = source[indices[n]];
  for (; i < count; i = (i + 4) | 0) {
    output[i] = source[indices[i]];
    output[(i + 1) | 0] = source[indices[(i + 1) | 0]];
    output[(i + 2) | 0] = source[indices[(i + 2) | 0]];
    output[(i + 3) | 0] = source[indices[(i + 3) | 0]];
  }
}

/** Not as doubles, which could alter the bits of a NaN. Optimized code makes no bigint. */
export function pickLongs(source: BigInt64Array, indices: Int32Array, count: number, output: BigInt64Array): void {
  let i = count & 3;
  for (let n = 0; n < i; n++) output[n] = source[indices[n]];
  for (; i < count; i = (i + 4) | 0) {
    output[i] = source[indices[i]];
    output[(i + 1) | 0] = source[indices[(i + 1) | 0]];
    output[(i + 2) | 0] = source[indices[(i + 2) | 0]];
    output[(i + 3) | 0] = source[indices[(i + 3) | 0]];
  }
}
