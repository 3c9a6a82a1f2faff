import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { restore } from '../../src/operations/undo/restore.js';
import { vacuum } from '../../src/operations/vacuum/vacuum.js';
import { report, run } from '../support/cli.js';
import { contentsOf, scratchFolder } from '../support/folders.js';
import { isCommit, justBefore, perform } from '../support/storage-steps.js';
import { protocolWith, removalOf, TableBuilder } from '../support/table-builder.js';
import {
  age,
  daysAgo,
  dropLastLines,
  dropLogBefore,
  idsOf,
  KEEP_NOTHING,
  plant,
  range,
  refusal,
} from '../support/upkeep.js';

/** Version 1 adds `old.parquet`, written a month ago; 2 adds `live.parquet`; 3 removes the first. */
async function removed(days, options) {
  const table = new TableBuilder(options);
  const old = await table.append(range(0, 2), { name: 'old.parquet' });
  const live = await table.append(range(2, 4), { name: 'live.parquet' });
  table.remove(old, daysAgo(days));
  for (const { path } of [old, live]) age(join(table.path, path), 30);
  return { table, path: table.path, old, live };
}

const deletedBy = async (path, ...flags) => (await report('vacuum', path, ...flags)).files;
const MODES = [[[]], [['--lite']]];

describe.each(MODES)('vacuum %j', (mode) => {
  test('deletes an expired file between two commits, and then has nothing to do', async () => {
    const { table, path, old } = await removed(8);
    const before = contentsOf(path);
    const figures = { files: ['old.parquet'], numFiles: 1, sizeInBytes: old.size, oldestRestorableVersion: 3 };
    expect(await report('vacuum', path, ...mode, '--dry-run')).toMatchObject({ ...figures, version: null });
    expect(contentsOf(path)).toEqual(before);
    expect(await report('vacuum', path, ...mode)).toMatchObject({ ...figures, dryRun: false, version: 5 });
    expect([4, 5].map((version) => table.actions('commitInfo', version)[0].operation)).toEqual([
      'VACUUM START',
      'VACUUM END',
    ]);
    expect(readdirSync(path).sort()).toEqual(['_delta_log', 'live.parquet']);
    expect(await report('vacuum', path, ...mode)).toMatchObject({
      numFiles: 0,
      version: null,
      oldestRestorableVersion: 3,
    });
  });

  test.each(['', false, -1])('dates a removal whose time is %j by its commit', async (deletionTimestamp) => {
    const table = new TableBuilder();
    const old = await table.append(range(0, 2));
    age(join(table.path, old.path), 30);
    table.remove(old, deletionTimestamp);
    expect(await deletedBy(table.path, ...mode)).toEqual([]);
    for (const version of [0, 1, 2]) age(table.logFile(version), 8);
    expect(await deletedBy(table.path, ...mode)).toEqual([old.path]);
  });

  test('counts age from removal, not from the time of the file', async () => {
    const { path } = await removed(0.001);
    expect(await report('vacuum', path, ...mode)).toMatchObject({ files: [], oldestRestorableVersion: 0 });
    expect(await idsOf(path, 2)).toEqual([0, 1, 2, 3]);
    age(join(path, 'old.parquet'), 0);
    expect(await deletedBy(path, ...mode, ...KEEP_NOTHING)).toEqual(['old.parquet']);
  });

  test('honours a longer retention although the checkpoint has forgotten the removal', async () => {
    const { path } = await removed(10);
    await report('checkpoint', path);
    expect(await deletedBy(path, ...mode, '--retain', '14d')).toEqual([]);
    expect(await deletedBy(path, ...mode, '--retain', '9d')).toEqual(['old.parquet']);
  });

  test('honours a retention that was raised after the checkpoint', async () => {
    const { table, path } = await removed(10);
    await report('checkpoint', path);
    table.alter({ properties: { 'delta.deletedFileRetentionDuration': 'interval 2 weeks' } });
    expect(await deletedBy(path, ...mode)).toEqual([]);
    dropLogBefore(path, 3);
    rmSync(table.logFile(3));
    expect(await deletedBy(path, ...mode)).toEqual([]);
  });

  test('keeps a live deletion vector of any age, and deletes a superseded one', async () => {
    const table = new TableBuilder({ features: ['deletionVectors'] });
    const vectors = () => readdirSync(table.path).filter((name) => name.endsWith('.bin'));
    const once = table.hideRows(await table.append(range(0, 4)), [0]);
    const superseded = vectors();
    table.hideRows(once, [0, 1]);
    for (const name of readdirSync(table.path)) age(join(table.path, name), 30);
    expect(await deletedBy(table.path, ...mode)).toEqual([]);
    expect(await deletedBy(table.path, ...mode, ...KEEP_NOTHING)).toEqual(superseded);
    expect(await idsOf(table.path)).toEqual([2, 3]);
  });

  test('keeps a file that was removed long ago and has been restored', async () => {
    const { path } = await removed(20);
    await report('restore', path, '--to', 2);
    expect(await deletedBy(path, ...mode, ...KEEP_NOTHING)).toEqual([]);
  });

  test('keeps the files of --keep-version', async () => {
    const { table, path, live } = await removed(20);
    table.remove(live, daysAgo(20));
    expect(await report('vacuum', path, ...mode, '--keep-version', 1)).toMatchObject({
      files: ['live.parquet'],
      oldestRestorableVersion: 1,
      allRestorableFrom: 4,
    });
    expect(await idsOf(path, 1)).toEqual([0, 1]);
    expect(await refusal('vacuum', path, ...mode, '--keep-version', 99)).toMatchObject({ status: 3 });
  });

  test('ages change files by their commit', async () => {
    const table = new TableBuilder({ features: ['changeDataFeed'] });
    for (const name of ['expired', 'recent']) {
      plant(table.path, `_change_data/${name}.parquet`, 30);
      table.commit([
        { cdc: { path: `_change_data/${name}.parquet`, partitionValues: {}, size: 5, dataChange: false } },
      ]);
    }
    await report('checkpoint', table.path);
    for (const version of [0, 1]) age(table.logFile(version), 9);
    expect(await deletedBy(table.path, ...mode)).toEqual(['_change_data/expired.parquet']);
  });

  test('decodes paths exactly once, and knows each spelling of a live file', async () => {
    const table = new TableBuilder();
    const alias = join(scratchFolder(), 'alias');
    symlinkSync(table.path, alias);
    mkdirSync(join(table.path, 'real'));
    symlinkSync('real', join(table.path, 'link'));
    const spellings = {
      'at=2026-01-01 10%3A00/a+b.parquet': 'at=2026-01-01%2010%253A00/a+b.parquet',
      'absolute.parquet': `file://${table.path}/absolute.parquet`,
      'aliased.parquet': `${alias}/aliased.parquet`,
      'real/linked.parquet': 'link/linked.parquet',
      'real/dotted.parquet': './real/../real//dotted.parquet',
    };
    for (const [name, path] of Object.entries(spellings)) {
      const add = await table.append(range(0, 1), { name });
      table.commit([{ remove: removalOf(add, daysAgo(30)) }, { add: { ...add, path: 'moved' } }]);
      table.commit([{ remove: removalOf({ ...add, path: 'moved' }) }, { add: { ...add, path } }]);
      age(join(table.path, name), 30);
    }
    const gone = await table.append(range(0, 1), { name: 'a b/c%20d.parquet' });
    table.remove(gone, daysAgo(30));
    expect(await deletedBy(alias, ...mode, ...KEEP_NOTHING, '--dry-run')).toEqual(['a b/c%20d.parquet']);
    expect(await deletedBy(table.path, ...mode, ...KEEP_NOTHING)).toEqual(['a b/c%20d.parquet']);
    expect(await idsOf(table.path)).toHaveLength(5);
  });

  test('never leaves the table, enters another table or touches what is hidden, even if the log says so', async () => {
    const outside = scratchFolder();
    const table = new TableBuilder({
      path: join(outside, 'table'),
      columns: { id: 'long', _d: 'long' },
      partitionBy: ['_d'],
    });
    new TableBuilder({ path: join(table.path, 'nested') });
    mkdirSync(join(outside, 'elsewhere'));
    symlinkSync(join(outside, 'elsewhere'), join(table.path, 'link'));
    const spared = [
      '../beside',
      'link/file',
      'nested/file',
      'nested/p=1/file',
      '_checkpoints/file',
      'p=1/.hidden/file',
      '_SUCCESS',
      '_delta_log/file',
      'iceberg/data/file',
      'iceberg/metadata/1.metadata.json',
    ];
    for (const name of [...spared, '_d=1/file']) plant(table.path, name, 30);
    symlinkSync(join(outside, 'beside'), join(table.path, 'file-link'));
    const named = [...spared, 'file-link', join(outside, 'beside'), 's3://bucket/other', '_d=1/file'];
    table.commit(named.map((path) => ({ remove: removalOf({ path }, daysAgo(30)) })));
    expect(await deletedBy(table.path, ...mode, ...KEEP_NOTHING)).toEqual(['_d=1/file']);
    for (const name of [...spared, 'file-link']) expect(existsSync(join(table.path, name)), name).toBe(true);
  });

  test.each([
    ['a missing live file', 3, ({ path }) => rmSync(join(path, 'live.parquet'))],
    ['a gap in the log', 3, ({ table }) => rmSync(table.logFile(2))],
    ['a commit torn in mid-line', 3, ({ table }) => truncateSync(table.logFile(2), 150)],
    ['a corrupt checkpoint', 3, ({ table }) => writeFileSync(table.logFile(3, 'checkpoint.parquet'), 'PAR1')],
    ['an unknown writer feature', 4, ({ table }) => table.commit([{ protocol: protocolWith(['somethingNew']) }])],
    [
      'a retention that makes no sense',
      3,
      ({ table }) => table.alter({ properties: { 'delta.deletedFileRetentionDuration': 'a while' } }),
    ],
    [
      'an earlier commit torn at the end of a line',
      3,
      async ({ table }) => {
        table.commit([{ add: await table.file(range(5, 6)) }], {
          operationMetrics: { numFiles: '1', numOutputRows: '1' },
        });
        dropLastLines(table.logFile(4));
        await table.append(range(6, 7));
      },
    ],
  ])('deletes nothing on %s', async (_, status, damage) => {
    const built = await removed(20);
    await damage(built);
    expect(await refusal('vacuum', built.path, ...mode, ...KEEP_NOTHING)).toMatchObject({ status });
  });
});

describe('vacuum', () => {
  test("refuses less than the table's retention without the unsafe flag, and a bare number", async () => {
    const { path } = await removed(3, { properties: { 'delta.deletedFileRetentionDuration': '2 days' } });
    expect(await refusal('vacuum', path, '--retain', '47h', '--dry-run')).toMatchObject({ status: 4, code: 'unsafe' });
    expect(await refusal('vacuum', path, '--retain', '168')).toMatchObject({ status: 2 });
    expect((await run('vacuum', path, '--dry-run')).stdout).toMatch(
      /Would delete 1 file[^]*version 3 and later[^]*nothing was deleted/,
    );
    expect((await run('vacuum', path)).stdout).toMatch(/^Deleted 1 file/);
    expect((await run('vacuum', path, '--dry-run')).stdout).toMatch(
      /^Nothing to delete[^]*version 3 and later\n\nThis was/,
    );
  });

  test('keeps a file that the log never named for a day at least, and old empty folders go', async () => {
    const { path } = await removed(1);
    for (const days of [0.9, 2, 8]) plant(path, `p=1/${days}.tmp`, days);
    for (const name of ['fresh', 'stale']) mkdirSync(join(path, name));
    age(join(path, 'stale'), 8);
    expect(await deletedBy(path, '--lite')).toEqual([]);
    expect(await report('vacuum', path)).toMatchObject({ files: ['p=1/8.tmp'], numEmptyFolders: 1 });
    expect(await deletedBy(path, ...KEEP_NOTHING)).toEqual(['old.parquet', 'p=1/2.tmp']);
    expect(readdirSync(path).sort()).toEqual(['_delta_log', 'fresh', 'live.parquet', 'p=1']);
  });

  test('finds files that the log has forgotten, unless their age matters and cannot be established', async () => {
    const { table, path } = await removed(10);
    await table.append(range(4, 5));
    await report('checkpoint', path);
    dropLogBefore(path, 4);
    expect(await report('vacuum', path, '--lite')).toMatchObject({
      files: [],
      warnings: [expect.stringContaining('may miss')],
    });
    expect(await report('vacuum', path, '--retain', '14d')).toMatchObject({
      files: [],
      warnings: [expect.stringContaining('age cannot be established')],
    });
    expect(await report('vacuum', path)).toMatchObject({ files: ['old.parquet'], oldestRestorableVersion: 4 });
  });

  test('keeps a file that a faulty checkpoint has lost', async () => {
    const { table, path } = await removed(20);
    const other = new TableBuilder();
    for (let version = 1; version <= 3; version++) other.commit([]);
    await report('checkpoint', other.path);
    renameSync(other.logFile(3, 'checkpoint.parquet'), table.logFile(3, 'checkpoint.parquet'));
    expect(await report('vacuum', path)).toMatchObject({
      files: ['old.parquet'],
      warnings: [expect.stringContaining('live.parquet')],
    });
  });
});

describe('vacuum beside a restore', () => {
  const isDelete = ({ name }) => name === 'delete';

  test('spares what a restore brought back before it began', async () => {
    const { path } = await removed(20);
    const result = await perform(
      vacuum,
      path,
      {},
      justBefore(isCommit, () => report('restore', path, '--to', 2)),
    );
    expect(result.files).toEqual([]);
    expect(await idsOf(path)).toEqual([0, 1, 2, 3]);
  });

  test('defeats a restore that had already checked its files', async () => {
    const { path } = await removed(20);
    const meddle = justBefore(isCommit, () => report('vacuum', path));
    await expect(perform(restore, path, { to: { version: 2 } }, meddle)).rejects.toMatchObject({ code: 'conflict' });
    expect(await idsOf(path)).toEqual([2, 3]);
  });

  test('holds off a restore or revert of its own files while it deletes, but no other', async () => {
    const { table, path, live } = await removed(20);
    table.remove(live);
    const meddle = async () => {
      expect(await refusal('restore', path, '--to', 2)).toMatchObject({ status: 5 });
      expect(await refusal('revert', path, 3)).toMatchObject({ status: 5 });
      await report('restore', path, '--to', 3);
    };
    expect(await perform(vacuum, path, {}, justBefore(isDelete, meddle))).toMatchObject({
      files: ['old.parquet'],
      version: 7,
    });
    expect(await idsOf(path)).toEqual([2, 3]);
  });

  test('stops if the retention is raised before it deletes', async () => {
    const { table, path } = await removed(20);
    const raise = justBefore(isCommit, () =>
      table.alter({ properties: { 'delta.deletedFileRetentionDuration': '60 days' } }),
    );
    await expect(perform(vacuum, path, {}, raise)).rejects.toMatchObject({ code: 'conflict' });
    expect(await idsOf(path, 1)).toEqual([0, 1]);
  });
});

test('a vacuum of so many files that two threads share them measures and deletes exactly the expired ones', async () => {
  const table = new TableBuilder();
  const adds = Array.from({ length: 20_000 }, (_, index) => ({ path: `${index}.parquet`, size: index % 7 }));
  for (const { path, size } of adds) writeFileSync(join(table.path, path), Buffer.alloc(size));
  const expired = adds.filter((_, index) => index % 10 > 0);
  table.commit(adds.map((add) => ({ add })));
  table.commit(expired.map((add) => ({ remove: removalOf(add, daysAgo(8)) })));
  expect(await report('vacuum', table.path)).toMatchObject({
    files: expired.map(({ path }) => path).sort(),
    sizeInBytes: expired.reduce((sum, { size }) => sum + size, 0),
  });
  const live = adds.filter((_, index) => index % 10 === 0).map(({ path }) => path);
  expect(readdirSync(table.path).sort()).toEqual([...live, '_delta_log'].sort());
});
