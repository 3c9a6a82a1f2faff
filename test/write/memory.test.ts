import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { rewriting } from '../../src/operations/new-rows/rewriting.js';
import { planRowGroups } from '../../src/rewrite/row-groups.js';
import { openStorage } from '../../src/storage/open.js';
import { Table } from '../../src/table/table.js';
import { contextWith } from '../support/in-process.js';
import { TableBuilder } from '../support/table-builder.js';
import { ids } from '../support/tables.js';

test('a file that waits for its commit keeps nothing of its column chunks', async () => {
  setFlagsFromString('--expose-gc');
  const builder = new TableBuilder({ columns: { id: 'long' } });
  const files = [await builder.file(ids(0, 10))];
  const storage = openStorage(builder.path);
  const target = { storage, definition: await (await Table.open(storage)).definition(), clustering: [] };
  let chunks;
  const [file] = await rewriting(
    { storage, files },
    target,
    { threads: 1 },
    contextWith(),
    async (rewriter, sources) => {
      const plans = planRowGroups(sources, {});
      const [task] = rewriter.stitchTasks(plans);
      const run = async (stream, onOutput) => {
        const group = await task.run(stream, onOutput);
        chunks = new WeakRef([group].flat()[0].chunks);
        return group;
      };
      // A thread remembers its last task, so a second file follows.
      return [await rewriter.write({}, [{ ...task, run }]), await rewriter.write({}, [task])];
    },
  );
  await setImmediate();
  runInNewContext('gc')();
  expect(chunks.deref()).toBeUndefined();
  expect(statSync(join(builder.path, file.add.path)).size).toBe(file.add.size);
});
