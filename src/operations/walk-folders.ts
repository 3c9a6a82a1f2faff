import { mapOverlapped } from '../storage/bulk.js';
import type { FolderEntry, Storage } from '../storage/storage.js';
import { takeTurn } from '../turns.js';
import type { Context } from './context.js';

/**
 * Lists a storage's root, and each folder that `visit` passes to `enter`, level by level. `prefix` is the folder's path
 * with a slash at its end, or empty for the root.
 */
export async function walkFolders(
  storage: Storage,
  context: Context,
  visit: (prefix: string, entries: FolderEntry[], enter: (folder: string) => void) => void | Promise<void>,
): Promise<void> {
  const pending = [''];
  const enter = (folder: string): void => void pending.push(`${folder}/`);
  while (pending.length > 0) {
    await mapOverlapped(storage, pending.splice(0), async (prefix) => {
      await takeTurn(context);
      await visit(prefix, await storage.entries(prefix || '.'), enter);
    });
  }
}
