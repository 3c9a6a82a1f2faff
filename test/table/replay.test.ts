import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure, report } from '../support/cli.js';
import { cleanLogBefore, writeCheckpoint } from '../support/checkpoints.js';
import { inspectTable } from '../support/in-process.js';
import { seeded } from '../support/random.js';
import { liveFiles } from '../support/reference.js';
import { removalOf, TableBuilder } from '../support/table-builder.js';
import { ids, smallFiles } from '../support/tables.js';

const LAYOUTS = ['classic', 'multi-part', 'v2-json', 'v2-parquet'];
const byPath = (a, b) => (a.path < b.path ? -1 : 1);

/** Commits random adds, removes and new vectors. No data file is needed to replay them. */
function commitRandomly(random, table, live) {
  const actions = [];
  for (const path of new Set(Array.from({ length: 1 + random.below(6) }, () => `p%20${random.below(14)}.parquet`))) {
    const old = live.get(path);
    if (old) actions.push({ remove: removalOf(old) });
    live.delete(path);
    if (old && random.chance(0.4)) continue;
    const deletionVector = {
      storageType: 'u',
      pathOrInlineDv: 'x'.repeat(20),
      offset: table.version + 1,
      sizeInBytes: 34,
      cardinality: 1 + random.below(5),
    };
    live.set(path, {
      path,
      partitionValues: { p: random.pick(['a', 'b', null]) },
      size: 1 + random.below(1e10),
      modificationTime: 1,
      dataChange: true,
      stats: JSON.stringify({ numRecords: 10 + random.below(100) }),
      deletionVector: (old && !old.deletionVector) || random.chance(0.3) ? deletionVector : undefined,
    });
    actions.push({ add: live.get(path) });
  }
  table.commit(random.chance(0.5) ? actions : actions.reverse());
}

test.each([...LAYOUTS, ...LAYOUTS].map((layout, seed) => [layout, seed]))(
  'every version of a random log with %s checkpoints has its files (seed %i)',
  async (layout, seed) => {
    const random = seeded(seed);
    const features = ['deletionVectors', ...(layout.startsWith('v2') ? ['v2Checkpoint'] : [])];
    const table = new TableBuilder({ columns: { id: 'long', p: 'string' }, partitionBy: ['p'], features });
    const live = new Map();
    const expected = [[]];
    for (let version = 1; version <= 20; version++) {
      commitRandomly(random, table, live);
      expected.push([...live.values()].sort(byPath));
      if (version % 7 === 0)
        await writeCheckpoint(table, {
          layout,
          statsType: seed > 3 && version === 14 ? 'STRUCT(numRecords BIGINT)' : undefined,
        });
    }
    for (const [version, adds] of expected.entries()) {
      const found = await inspectTable(table.path, { asOf: { version }, files: true, partitions: true });
      const files = adds.map(({ path, size, partitionValues, stats, deletionVector }) => {
        const deletedRows = deletionVector?.cardinality ?? 0;
        return { path, size, partitionValues, deletedRows, numRecords: JSON.parse(stats).numRecords - deletedRows };
      });
      const sum = (name, among = files) => among.reduce((total, file) => total + file[name], 0);
      expect(found.files.sort(byPath)).toEqual(files);
      expect(found).toMatchObject({ numFiles: files.length, sizeInBytes: sum('size'), numRecords: sum('numRecords') });
      expect(found.checkpointVersion).toBe(version - (version % 7) || null);
      for (const { partitionValues, sizeInBytes } of found.partitions) {
        expect(sizeInBytes).toBe(
          sum(
            'size',
            files.filter((file) => file.partitionValues.p === partitionValues.p),
          ),
        );
      }
    }
    expect((await liveFiles(table.path)).map(({ path }) => path)).toEqual(expected.at(-1).map(({ path }) => path));
  },
);

test.each(['{"version":1,"size":3}', '{"version":99,"size":3}', '{"vers'])(
  '_last_checkpoint saying %s does not mislead',
  async (text) => {
    const table = await smallFiles({ files: 1 });
    await writeCheckpoint(table);
    table.remove(table.adds[0]);
    await table.append(ids(0, 3));
    await writeCheckpoint(table);
    writeFileSync(join(table.path, '_delta_log/_last_checkpoint'), text);
    expect(await inspectTable(table.path)).toMatchObject({
      version: 3,
      checkpointVersion: 3,
      numFiles: 1,
      numRecords: 3,
    });
  },
);

test('a checkpoint with a part missing is passed over', async () => {
  const table = await smallFiles();
  rmSync((await writeCheckpoint(table, { layout: 'multi-part' }))[0]);
  expect(await report('inspect', table.path)).toMatchObject({ numFiles: 3, checkpointVersion: null });
});

test.each(LAYOUTS)(
  'a corrupt %s checkpoint is passed over with a warning, until nothing can stand in for it',
  async (layout) => {
    const table = await smallFiles({ features: ['v2Checkpoint'] });
    truncateSync((await writeCheckpoint(table, { layout })).at(-1), 100);
    expect(await report('inspect', table.path)).toMatchObject({
      numFiles: 3,
      warnings: [expect.stringContaining('version 3')],
    });
    cleanLogBefore(table, 3);
    expect(await failure('optimize', table.path)).toMatchObject({
      status: 3,
      message: expect.stringContaining('checkpoint'),
    });
  },
);

test('statistics that a checkpoint holds only as a struct go into removes as exact JSON', async () => {
  const table = new TableBuilder();
  const stats = JSON.stringify({ numRecords: 1, maxValues: { id: '9223372036854775807' } });
  for (const n of [0, 1]) await table.append(ids(n, n + 1), { stats });
  await writeCheckpoint(table, { statsType: 'STRUCT(numRecords BIGINT, maxValues STRUCT(id BIGINT))' });
  await report('delete', table.path, '--all');
  expect(table.actions('remove')[0].stats).toBe('{"numRecords":1,"maxValues":{"id":9223372036854775807}}');
});

test('a version before the oldest checkpoint is unavailable once its commits are gone', async () => {
  const table = await smallFiles();
  await writeCheckpoint(table);
  table.commit([]);
  cleanLogBefore(table, 2);
  expect(await failure('inspect', table.path, '--as-of', 2)).toMatchObject({
    status: 3,
    code: 'version-unavailable',
    hint: expect.stringContaining('3'),
  });
  expect((await report('history', table.path)).commits.map(({ version }) => version)).toEqual([4, 3, 2]);
});

test('unknown actions, fields and files, blank lines and CRLF are ignored', async () => {
  const table = await smallFiles();
  const text = readFileSync(table.logFile(3), 'utf8')
    .replace('"size"', '"future":[1],"size"')
    .replaceAll('\n', '\r\n\r\n');
  writeFileSync(table.logFile(3), `${text}{"futureAction":{"path":"x"}}`);
  for (const suffix of ['json.tmp', 'crc', '00000000000000000009.compacted.json'])
    writeFileSync(table.logFile(4, suffix), 'junk');
  expect(await inspectTable(table.path)).toMatchObject({ version: 3, numFiles: 3, numRecords: 30 });
});

test('integers beyond 2^53 in the schema are reported exactly', async () => {
  const table = new TableBuilder();
  const field =
    '{"name":"id","type":"long","nullable":true,"metadata":{"delta.identity.highWaterMark" : 9007199254740993}}';
  table.commit([{ metaData: { ...table.metadata, schemaString: `{"type":"struct","fields":[${field}]}` } }]);
  expect((await inspectTable(table.path)).schema.fields[0].metadata).toEqual({
    'delta.identity.highWaterMark': 9007199254740993n,
  });
});

test.each([-1, 1.5])('a row count of %d counts as absent', async (numRecords) => {
  const table = new TableBuilder();
  await table.append(ids(0, 2), { stats: JSON.stringify({ numRecords }) });
  expect(await inspectTable(table.path)).toMatchObject({ numFiles: 1, numRecords: null });
});
