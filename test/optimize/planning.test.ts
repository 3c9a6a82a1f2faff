import { expect, test } from 'vitest';
import { failure, report, run } from '../support/cli.js';
import { contentsOf } from '../support/folders.js';
import { optimizeTable } from '../support/in-process.js';
import { chunksOf, keepingRows, optimizeChecked } from '../support/output-checks.js';
import { seeded } from '../support/random.js';
import { liveFiles } from '../support/reference.js';
import { TableBuilder } from '../support/table-builder.js';
import { ids, onlyFile, partitionedFiles, smallFiles } from '../support/tables.js';

test('files that shrink a lot once merged leave a second run nothing to write', async () => {
  const table = await smallFiles({ files: 10, rows: 1 });
  const flags = ['--target-size', 4 * table.adds[0].size];
  expect(await optimizeChecked(table.path, ...flags)).toMatchObject({ numFilesRemoved: 10 });
  const after = contentsOf(table.path);
  expect(await report('optimize', table.path, ...flags)).toMatchObject({ version: null, numFilesRemoved: 0 });
  expect(contentsOf(table.path)).toEqual(after);
  expect(Object.keys(after).filter((name) => name.endsWith('.parquet'))).toHaveLength(10 + table.actions('add').length);
});

test.each([1, 2, 3, 4, 5, 6, 7, 8])('files of random sizes become fewer, once and for all (seed %i)', async (seed) => {
  const random = seeded(seed);
  const table = new TableBuilder();
  for (let n = 0; n < 20; n++) {
    await table.append(
      `SELECT (hash(range, ${n}) >> 1)::BIGINT AS id FROM range(${random.pick([1, 10, 100, 400, 1500])})`,
    );
  }
  const options = { targetSize: 1000 + random.below(10_000), commitEvery: random.pick([0, undefined]) };
  const result = await keepingRows(table.path, () => optimizeTable(table.path, options));
  expect(result.numFilesAdded).toBeLessThan(result.numFilesRemoved);
  expect(await liveFiles(table.path)).toHaveLength(20 - result.numFilesRemoved + result.numFilesAdded);
  expect(await optimizeTable(table.path, options)).toMatchObject({ version: null });
});

test('files that do not fit together are not swapped for as many others', async () => {
  const table = await smallFiles({ rows: 1000 });
  const targetSize = Math.round(1.5 * table.adds[0].size);
  expect(await report('optimize', table.path, '--target-size', targetSize)).toMatchObject({ version: null });
});

test('the target size is the flag, else the property', async () => {
  const table = await smallFiles();
  const merged = async (...flags) => (await report('optimize', table.path, '--dry-run', ...flags)).numFilesRemoved;
  expect(await merged()).toBe(3);
  table.alter({ properties: { 'delta.targetFileSize': `${Math.round(2.5 * table.adds[0].size)}b` } });
  expect([await merged(), await merged('--target-size', '1m')]).toEqual([2, 3]);
  table.alter({ properties: { 'delta.targetFileSize': 'large' } });
  expect((await failure('optimize', table.path)).message).toContain('delta.targetFileSize');
});

test.each([
  ['SNAPPY', ['snappy', 'gzip'], {}, []],
  ['ZSTD', ['zstd', 'snappy'], {}, []],
  ['SNAPPY', ['uncompressed', 'gzip'], {}, []],
  ['SNAPPY', ['lz4_raw', 'zstd'], {}, []],
  ['GZIP', ['zstd', 'zstd'], { 'delta.parquet.compression.codec': 'GZIP' }, []],
  ['UNCOMPRESSED', ['zstd', 'zstd'], { 'delta.parquet.compression.codec': 'gzip' }, ['--compression', 'none']],
])(
  'the codec is %s for a large and a small file in %j, with %j and %j',
  async (codec, [large, small], properties, flags) => {
    const table = new TableBuilder({ properties });
    await table.append(ids(0, 5), { copy: `COMPRESSION ${small}` });
    await table.append(ids(0, 5000), { copy: `COMPRESSION ${large}` });
    await optimizeChecked(table.path, ...flags);
    expect(chunksOf((await onlyFile(table)).path)).toMatchObject([{ codec }]);
  },
);

test('small row groups become one, and --row-group-rows limits them', async () => {
  const sizesWith = async (...flags) => {
    const table = await smallFiles({ files: 4, rows: 2500 });
    await optimizeChecked(table.path, ...flags);
    return (await onlyFile(table)).footer.row_groups.map((group) => Number(group.num_rows));
  };
  expect(await sizesWith()).toEqual([10_000]);
  expect(await sizesWith('--row-group-rows', 5000)).toEqual([5000, 5000]);
  expect(Math.max(...(await sizesWith('--row-group-rows', 999)))).toBeLessThanOrEqual(999);
});

test('z-ordered files are left alone unless --full is given', async () => {
  const table = new TableBuilder();
  for (const n of [0, 1]) await table.append(ids(n, n + 1), { tags: { ZCUBE_ID: 'cube', ZCUBE_ZORDER_BY: '["id"]' } });
  expect(await report('optimize', table.path)).toMatchObject({ version: null });
  expect(await optimizeChecked(table.path, '--full')).toMatchObject({ numFilesRemoved: 2 });
});

test('--dry-run reports the files of a real run and writes nothing', async () => {
  const table = await partitionedFiles(['a', 'b']);
  const before = contentsOf(table.path);
  const { numFilesRemoved, numFilesAdded, bytesRemoved, ...rest } = await report('optimize', table.path, '--dry-run');
  expect(rest).toMatchObject({ dryRun: true, readVersion: 4, version: null, partitionsOptimized: 2 });
  expect((await run('optimize', table.path, '--dry-run')).stdout).toContain('Would rewrite 4 files as 2');
  expect(contentsOf(table.path)).toEqual(before);
  expect(await report('optimize', table.path)).toMatchObject({
    dryRun: false,
    numFilesRemoved,
    numFilesAdded,
    bytesRemoved,
  });
});

test('--max-duration stops after the first file, and later runs finish the job', async () => {
  const table = await partitionedFiles(['a', 'b', 'c']);
  expect(await optimizeChecked(table.path, '--max-duration', '0s')).toMatchObject({
    numFilesRemoved: 2,
    numFilesDeferred: 4,
  });
  expect(await optimizeChecked(table.path, '--max-duration', '1h')).toMatchObject({
    numFilesRemoved: 4,
    numFilesDeferred: 0,
  });
});

test('files whose times are beyond 2^53 are merged like any others', async () => {
  const table = new TableBuilder();
  await table.append(ids(0, 2), { modificationTime: 1e18 });
  await table.append(ids(2, 4));
  expect(await optimizeChecked(table.path)).toMatchObject({ numFilesRemoved: 2, numFilesAdded: 1 });
});
