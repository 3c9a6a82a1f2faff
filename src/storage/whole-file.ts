import { blocksOf } from './blocks.js';
import type { FileWriter, Storage } from './storage.js';

/** Writes a new file from start to end. If that fails, it leaves none. */
export async function writeWhole(
  storage: Storage,
  path: string,
  fill: (file: FileWriter) => Promise<void>,
): Promise<void> {
  const file = await storage.create(path);
  try {
    await fill(file);
    await file.finish();
  } catch (error) {
    await file.discard();
    throw error;
  }
}

export async function appendCopy(
  output: FileWriter,
  storage: Storage,
  path: string,
  signal: AbortSignal,
): Promise<void> {
  for await (const block of blocksOf(storage, path)) {
    signal.throwIfAborted();
    await output.append([block]);
  }
}
