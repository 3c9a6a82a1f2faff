// What can be done with a Snappy block without decompressing it. A block is its uncompressed length, then elements:
// literals, and copies of earlier output.

/** A block without the length that it starts with. */
export function snappyElements(block: Buffer): Buffer {
  let start = 0;
  while (block[start++] > 127);
  return block.subarray(start);
}

/** The longest literal whose tag holds its length. */
export const SHORT_LITERAL_BYTES = 60;

export function shortLiteralTag(length: number): number {
  return (length - 1) << 2;
}

/** Bit-packed indices seldom compress, so their block is usually one literal, which can be read where it is. */
export function soleLiteral(block: Buffer, length: number): Buffer | null {
  const start = block.length - length;
  const tagAt = length < 1 << 7 ? 1 : length < 1 << 14 ? 2 : 3;
  const lengthBytes = start - tagAt - 1;
  if (lengthBytes < 1 || lengthBytes > 2 || block[tagAt - 1] > 127 || block[tagAt] !== (59 + lengthBytes) << 2)
    return null;
  return block.readUIntLE(tagAt + 1, lengthBytes) === length - 1 ? block.subarray(start) : null;
}

/** Whether a decompressor would accept the block and give `length` bytes. It is quicker than trying, and allocates nothing. */
export function isSoundBlock(block: Buffer, length: number): boolean {
  if (declaredLength(block) !== length) return false;
  const elements = snappyElements(block);
  return outputLength(elements, 0, elements.length) === length;
}

export function declaredLength(block: Buffer): number {
  let [at, length] = [0, 0];
  do length += (block[at] & 127) * 128 ** at;
  while (block[at++] > 127);
  return length;
}

/** -1 if an element reaches outside the block or its output. */
function outputLength(bytes: Uint8Array, at: number, end: number): number {
  let length = 0;
  while (at < end) {
    const tag = bytes[at];
    const kind = tag & 3;
    let size = (tag >> 2) + 1;
    let offset: number;
    if (kind === 0) {
      if (size > 60) {
        const sizeBytes = size - 60;
        size = littleEndian(bytes, at + 1, sizeBytes) + 1;
        if (size <= 0 || size > end) return -1;
        at += sizeBytes;
      }
      at = (at + 1 + size) | 0;
      length = (length + size) | 0;
      continue;
    } else if (kind === 1) {
      size = ((tag >> 2) & 7) + 4;
      offset = ((tag >> 5) << 8) | bytes[(at + 1) | 0];
      at = (at + 2) | 0;
    } else if (kind === 2) {
      offset = bytes[(at + 1) | 0] | (bytes[(at + 2) | 0] << 8);
      at = (at + 3) | 0;
    } else {
      offset = littleEndian(bytes, at + 1, 4);
      at = (at + 5) | 0;
    }
    if (offset <= 0 || offset > length) return -1;
    length = (length + size) | 0;
  }
  return at === end ? length : -1;
}

function littleEndian(bytes: Uint8Array, at: number, count: number): number {
  let value = 0;
  while (count-- > 0) value = (value << 8) | bytes[at + count];
  return value;
}
