// The entry point of a worker thread.
import { parentPort, workerData } from 'node:worker_threads';
import { explained } from '../errors.js';
import { openStorage } from '../storage/open.js';
import { tuneV8 } from './v8-tuning.js';
import type { FromWorker, ToWorker } from './messages.js';
import { runTask } from './tasks.js';
import { type OutputHandler, Workshop } from './workshop.js';

const port = parentPort!;
const storage = openStorage(workerData as string);
const awaitingWrite = new Map<number, () => void>();
let parcelCount = 0;
let workshop: Workshop;
/** After a failure it stays rejected, and no later task runs. */
let lastTask = Promise.resolve();

const post = (message: FromWorker): void => port.postMessage(message);

const onOutput: OutputHandler = (parts, progress) =>
  new Promise((resolve) => {
    awaitingWrite.set(++parcelCount, resolve);
    post({ type: 'output', parcel: parcelCount, parts, progress });
  });

port.on('message', (message: ToWorker) => {
  if (message.type === 'job') {
    tuneV8();
    workshop = new Workshop(storage, message.job);
  } else if (message.type === 'written') {
    awaitingWrite.get(message.parcel)!();
    awaitingWrite.delete(message.parcel);
  } else {
    if (message.prefetched) storage.remote!.prefetcher.adopt(message.prefetched);
    lastTask = lastTask.then(async () =>
      post({ type: 'result', result: await runTask(workshop, message.name, message.input, onOutput) }),
    );
    lastTask.catch((error: unknown) => {
      const { code, message, hint } = explained(error);
      post({ type: 'failure', code, message, hint });
    });
  }
});
