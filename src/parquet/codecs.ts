import { createRequire } from 'node:module';
import { brotliDecompressSync, gunzipSync, gzipSync } from 'node:zlib';
import { snappyUncompress } from 'hyparquet/src/snappy.js';
import type * as Snappy from 'snappy';
import { DeltactlError } from '../errors.js';
import type { Codec, WritableCodec } from './format.js';
import { decompressHadoopLz4, decompressLz4Block } from './lz4.js';
import { declaredLength, soleLiteral } from './snappy-blocks.js';
import { compressZstd, decompressZstd } from './zstd.js';

// Each native library takes milliseconds to load, so only the codec in use is loaded.
const require = createRequire(import.meta.url);
let snappyLibrary: typeof Snappy | undefined;
const snappy = (): typeof Snappy => (snappyLibrary ??= require('snappy') as typeof Snappy);

/** Without this, results are freed only when the event loop turns, and a synchronous loop holds them all. */
const SNAPPY_OPTIONS = { copyOutputData: true };

/** The most bytes that one byte can stand for in each format. */
const MOST_EXPANSION: Partial<Record<Codec, number>> = { snappy: 22, lz4: 255, lz4_raw: 255, gzip: 1032 };
/** Up to this size, calling the native library takes longer than decompressing in JavaScript. */
const SMALL_PAGE_BYTES = 1024;

export function compressSnappy(input: Buffer): Buffer {
  return snappy().compressSync(input, SNAPPY_OPTIONS);
}

function uncompressSnappy(input: Buffer, length: number): Buffer {
  if (length > SMALL_PAGE_BYTES) return snappy().uncompressSync(input, SNAPPY_OPTIONS) as Buffer;
  const output = Buffer.allocUnsafe(length);
  snappyUncompress(input, output);
  return output;
}

export async function compress(codec: WritableCodec, input: Buffer): Promise<Buffer> {
  switch (codec) {
    case 'uncompressed':
      return input;
    case 'snappy':
      return compressSnappy(input);
    case 'gzip':
      return gzipSync(input);
    case 'zstd':
      return compressZstd(input);
  }
}

/** A promise only for the codecs whose libraries need one. */
export function decompress(codec: Codec, input: Buffer, length: number): Buffer | Promise<Buffer> {
  if (length === 0) return input.subarray(0, 0);
  // These set the memory aside before they find out that the input cannot fill it.
  const isFalse = length > input.length * (MOST_EXPANSION[codec] ?? Infinity);
  if (isFalse || (codec === 'snappy' && declaredLength(input) !== length)) throw wrongSize();
  const output = inflate(codec, input, length);
  return output instanceof Promise ? output.then((bytes) => ofLength(bytes, length)) : ofLength(output, length);
}

function ofLength(output: Buffer, length: number): Buffer {
  if (output.length !== length) throw wrongSize();
  return output;
}

function wrongSize(): Error {
  return new Error('a page does not have the size that its header says');
}

function inflate(codec: Codec, input: Buffer, length: number): Buffer | Promise<Buffer> {
  switch (codec) {
    case 'uncompressed':
      return input;
    case 'snappy':
      return soleLiteral(input, length) ?? uncompressSnappy(input, length);
    case 'gzip':
      return gunzipSync(input, { maxOutputLength: length, chunkSize: length + 64 });
    case 'brotli':
      return brotliDecompressSync(input, { maxOutputLength: length });
    case 'zstd':
      return decompressZstd(input, length);
    case 'lz4':
      return decompressHadoopLz4(input, length);
    case 'lz4_raw':
      return decompressLz4Block(input, length);
    default:
      throw new DeltactlError(
        'unsupported-feature',
        `A Parquet file is compressed with ${codec ?? 'an unknown codec'}, which deltactl cannot read.`,
        'Rewrite that file with the engine that wrote it.',
      );
  }
}
