import { crc32 } from 'node:zlib';
import { DeltactlError, messageOf } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import type { DeletionVector, FileAction } from './actions.js';
import { readRoaring } from './roaring.js';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
const Z85_UUID_LENGTH = 20;
export const PORTABLE_MAGIC = 1681511377;
const NATIVE_MAGIC = 1681511376;

/** The file that holds a vector; null if it is inline. */
export function vectorPath(storage: Storage, { storageType, pathOrInlineDv: text }: DeletionVector): string | null {
  if (storageType === 'i') return null;
  if (storageType === 'p') return storage.pathOf(text);
  const id = storageType === 'u' && text.length >= Z85_UUID_LENGTH && decodeZ85(text.slice(-Z85_UUID_LENGTH));
  if (!id) throw corruptVector(`The deletion vector "${storageType}${text}" does not name a file.`);
  const folder = text.slice(0, -Z85_UUID_LENGTH);
  const uuid = id.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return `${folder && `${folder}/`}deletion_vector_${uuid}.bin`;
}

/** For each physical row of a data file, 1 if it is live. Null if the file has no vector. */
export async function readLiveRows(
  storage: Storage,
  { path, deletionVector: vector }: Pick<FileAction, 'path' | 'deletionVector'>,
  rowCount: number,
): Promise<Uint8Array | null> {
  if (!vector) return null;
  const file = vectorPath(storage, vector);
  try {
    const bytes = file === null ? decodeZ85(vector.pathOrInlineDv) : await readStored(storage, file, vector);
    if (!bytes) throw new Error('it is not Z85 text');
    const live = new Uint8Array(rowCount).fill(1);
    let deleted = 0;
    readBitmaps(bytes.subarray(0, vector.sizeInBytes), (from, to) => {
      if (to > rowCount) throw new Error('it deletes rows that the file does not have');
      for (let row = from; row < to; live[row++] = 0) deleted += live[row];
    });
    if (deleted !== vector.cardinality)
      throw new Error(`it deletes ${deleted} rows, but the log says ${vector.cardinality}`);
    return live;
  } catch (error) {
    if (error instanceof DeltactlError) throw error;
    const reason = error instanceof RangeError ? 'it is cut short' : messageOf(error);
    throw corruptVector(`The deletion vector of ${path}${file === null ? '' : `, in ${file},`} is damaged: ${reason}.`);
  }
}

function corruptVector(message: string): DeltactlError {
  return new DeltactlError(
    'corrupt-file',
    message,
    'Put it back from a backup. Without it, deleted rows would return.',
  );
}

/** A stored vector is framed by its size and its CRC-32, both big-endian. */
async function readStored(storage: Storage, path: string, { offset, sizeInBytes }: DeletionVector): Promise<Buffer> {
  const reader = await storage.open(path);
  try {
    const start = offset ?? 1;
    if (!(start >= 0 && sizeInBytes >= 0 && start + sizeInBytes + 8 <= reader.size)) throw new RangeError();
    const frame = Buffer.allocUnsafe(sizeInBytes + 8);
    await reader.read(frame, start);
    const bytes = frame.subarray(4, -4);
    if (frame.readUInt32BE(0) !== sizeInBytes) throw new Error('its size is not the one in the log');
    if (frame.readUInt32BE(sizeInBytes + 4) !== crc32(bytes)) throw new Error('it fails its checksum');
    return bytes;
  } finally {
    reader.close();
  }
}

/** A 64-bit bitmap is a series of 32-bit ones, each for one value of the upper half. */
function readBitmaps(bytes: Buffer, onRange: (from: number, to: number) => void): void {
  const magic = bytes.readUInt32LE(0);
  if (magic !== PORTABLE_MAGIC && magic !== NATIVE_MAGIC) throw new Error('it has an unknown format');
  const count = bytes.readUInt32LE(4);
  // The portable layout has a 64-bit count and a key before each bitmap; Spark's native one has a size there.
  for (let index = 0, at = magic === PORTABLE_MAGIC ? 12 : 8; index < count; index++) {
    const base = (magic === PORTABLE_MAGIC ? bytes.readUInt32LE(at) : index) * 2 ** 32;
    at = readRoaring(bytes, at + 4, base === 0 ? onRange : (from, to) => onRange(base + from, base + to));
  }
}

function decodeZ85(text: string): Buffer | null {
  if (text.length % 5 !== 0) return null;
  const bytes = Buffer.allocUnsafe((text.length / 5) * 4);
  for (let group = 0; group < text.length / 5; group++) {
    let word = 0;
    for (let at = group * 5; at < group * 5 + 5; at++) {
      const digit = Z85.indexOf(text[at]);
      word = digit < 0 ? NaN : word * 85 + digit;
    }
    if (!(word < 2 ** 32)) return null;
    bytes.writeUInt32BE(word, group * 4);
  }
  return bytes;
}

/** The length must be a multiple of 4. */
export function encodeZ85(bytes: Buffer): string {
  const text = Buffer.allocUnsafe((bytes.length / 4) * 5);
  for (let at = 0, to = 0; at < bytes.length; at += 4) {
    const word = bytes.readUInt32BE(at);
    for (let place = 85 ** 4; place >= 1; place /= 85) text[to++] = Z85.charCodeAt(Math.floor(word / place) % 85);
  }
  return text.toString('latin1');
}
