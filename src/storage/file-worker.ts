// The second thread of a `FileCrew`.
import { parentPort, workerData } from 'node:worker_threads';
import type { Reply, Request } from './file-crew.js';
import { LocalStorage } from './local.js';

const storage = new LocalStorage(workerData as string);

async function serve({ action, paths }: Request): Promise<void> {
  const reply: Reply = { done: 0, sizes: new Float64Array(paths.length), times: new Float64Array(paths.length) };
  try {
    for (; reply.done < paths.length; reply.done++) {
      if (action === 'delete') await storage.delete(paths[reply.done]);
      else {
        const info = await storage.stat(paths[reply.done]);
        reply.sizes[reply.done] = info?.size ?? NaN;
        reply.times[reply.done] = info?.modifiedAt ?? NaN;
      }
    }
  } catch {
    // The main thread does what is left, and so meets the failure itself.
  }
  parentPort!.postMessage(reply);
}

parentPort!.on('message', (request: Request) => void serve(request));
parentPort!.postMessage('ready');
