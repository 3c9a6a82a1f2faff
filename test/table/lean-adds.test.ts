import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { writeCheckpoint } from '../../src/table/checkpoint-writer/checkpoint.js';
import { recordCount } from '../../src/table/statistics.js';
import { open } from '../support/in-process.js';
import { TableBuilder } from '../support/table-builder.js';

const LINE = JSON.stringify({
  add: {
    path: 'p=a/1%200.parquet',
    partitionValues: { p: 'a"é', q: null },
    size: 102,
    modificationTime: 13,
    dataChange: true,
    stats: JSON.stringify({ numRecords: 10, minValues: { s: 'a\\"b' } }),
    tags: null,
  },
});

/** What the readers of a lean snapshot can see, or the error. */
function outcomeOf(table, method) {
  const essence = ({ stats, ...add }) => ({
    ...Object.fromEntries(Object.entries(add).filter(([, value]) => value !== null)),
    rows: recordCount({ stats }),
  });
  return table[method](1, async (snapshot) => (await (await snapshot.files()).actions()).map(essence)).catch(
    ({ code, message }) => ({ code, message }),
  );
}

test('a lean snapshot reads and refuses the same lines as a full one, whichever character is changed', async () => {
  const builder = new TableBuilder();
  builder.commit([]);
  const table = await open(builder.path);
  const kinds = new Set();
  for (let at = 0; at <= LINE.length; at++) {
    for (const replacement of ['', '"', '\\', '0', '\t', '}', '%00', '\\u0000', '99999999999999999']) {
      writeFileSync(builder.logFile(1), `${LINE.slice(0, at)}${replacement}${LINE.slice(at + 1)}\n`);
      const full = await outcomeOf(table, 'withSnapshot');
      expect(await outcomeOf(table, 'withLeanSnapshot')).toEqual(full);
      kinds.add(full.code ?? full.length);
    }
  }
  expect(kinds).toEqual(new Set(['corrupt-log', 0, 1]));
});

test('a lean snapshot keeps only row counts, and cannot be checkpointed', async () => {
  const builder = new TableBuilder();
  const { add } = JSON.parse(LINE);
  builder.commit([{ add }, { add: { ...add, path: 'tagged', tags: { a: 'b' } } }]);
  const table = await open(builder.path);
  await table.withLeanSnapshot(1, async (snapshot) => {
    const adds = await (await snapshot.files()).actions();
    expect(adds.map(({ stats }) => stats)).toEqual(['{"numRecords":10}', '{"numRecords":10}']);
    await expect(writeCheckpoint(table, snapshot)).rejects.toThrow('statistics');
  });
});

test('lines and characters that cross the slices of a long commit arrive whole', async () => {
  const builder = new TableBuilder();
  const adds = Array.from({ length: 300 }, (_, index) => ({
    ...JSON.parse(LINE).add,
    path: `${index}${'é😀'.repeat(index % 100 === 50 ? 40_000 : index)}`,
  }));
  builder.commit(adds.map((add) => ({ add })));
  const table = await open(builder.path);
  for (const method of ['withSnapshot', 'withLeanSnapshot'])
    expect((await outcomeOf(table, method)).map(({ path }) => path)).toEqual(adds.map(({ path }) => path));

  writeFileSync(builder.logFile(1), readFileSync(builder.logFile(1)).subarray(0, -2));
  expect((await outcomeOf(table, 'withLeanSnapshot')).message).toContain('line 301 is not complete JSON');
});
