// Copies files between two stores. A copy appears whole or not at all, and never replaces a file.
import { DeltactlError } from '../../errors.js';
import type { FileReader, Storage } from '../../storage/storage.js';
import { LOG_FOLDER } from '../../table/log-listing.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';
import { walkFolders } from '../walk-folders.js';
import type { Copies } from './files.js';

/** Even a local disk syncs several files at once faster than one by one. */
const FILES_AT_ONCE = 16;
const PIECE_BYTES = 4 << 20;

/**
 * Returns the copies that an interrupted run has left. Any other file is refused, since the clone's vacuum would
 * delete it.
 */
export async function findEarlierCopies(target: Storage, copies: Copies, context: Context): Promise<Set<string>> {
  const present = new Set<string>();
  await walkFolders(target, context, (prefix, entries, enter) => {
    for (const { name, kind } of entries) {
      const path = prefix + name;
      if (kind === 'file' && copies.has(path)) present.add(path);
      else if (name.startsWith('.') && kind === 'file') continue;
      else if (kind === 'folder' && (name !== LOG_FOLDER || prefix === '')) enter(path);
      else throw notEmpty(target, path);
    }
  });
  return present;
}

function notEmpty({ location }: Storage, path: string): DeltactlError {
  return new DeltactlError(
    'unsafe',
    `${location} is not empty: it holds ${path}, which is no file of the clone.`,
    'Give an empty folder. To go on with an interrupted clone, give --as-of the version that it was copying.',
  );
}

/** Returns the bytes written. Finished copies stay after a failure: another run may already rely on them. */
export async function copyFiles(
  source: Storage,
  target: Storage,
  copies: Copies,
  present: Set<string>,
  context: Context,
): Promise<number> {
  const queue = copies.entries();
  let written = 0;
  let failure: Error | undefined;
  const copyInTurn = async (): Promise<void> => {
    const buffer = Buffer.allocUnsafe(PIECE_BYTES);
    for (const [path, original] of queue) {
      if (failure) return;
      const reader = await source.open(original);
      try {
        const pieces = (): AsyncGenerator<Buffer> => piecesOf(reader, buffer, context);
        if (!present.has(path) && (await publish(target, path, pieces()))) written += reader.size;
        else await assertSame(target, path, reader.size, pieces());
      } finally {
        reader.close();
      }
      context.progress.advance(1);
    }
  };
  context.progress.start('Copying', copies.size, 'files');
  await Promise.all(
    Array.from({ length: FILES_AT_ONCE }, () => copyInTurn().catch((error: Error) => (failure ??= error))),
  );
  if (failure) throw failure;
  return written;
}

async function* piecesOf(reader: FileReader, buffer: Buffer, context: Context): AsyncGenerator<Buffer> {
  for (let position = 0; position < reader.size; position += buffer.length) {
    await takeTurn(context);
    const piece = buffer.subarray(0, Math.min(buffer.length, reader.size - position));
    await reader.read(piece, position);
    yield piece;
  }
}

/** False if the name is taken. */
async function publish(target: Storage, path: string, pieces: AsyncIterable<Buffer>): Promise<boolean> {
  const draft = await target.stage(path);
  try {
    for await (const piece of pieces) await draft.append([piece]);
    return (await draft.publish(false)) !== null;
  } finally {
    await draft.close();
  }
}

async function assertSame(target: Storage, path: string, size: number, pieces: AsyncIterable<Buffer>): Promise<void> {
  const reader = await target.open(path);
  try {
    if (reader.size !== size) throw notEmpty(target, path);
    const buffer = Buffer.allocUnsafe(Math.min(size, PIECE_BYTES));
    let position = 0;
    for await (const piece of pieces) {
      const theirs = buffer.subarray(0, piece.length);
      await reader.read(theirs, position);
      if (!theirs.equals(piece)) throw notEmpty(target, path);
      position += piece.length;
    }
  } finally {
    reader.close();
  }
}
