import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { clone } from '../../src/operations/clone/clone.js';
import { openStorage } from '../../src/storage/open.js';
import { Table } from '../../src/table/table.js';
import { failure, report } from '../support/cli.js';
import { sql } from '../support/duckdb.js';
import { contentsOf, scratchFolder } from '../support/folders.js';
import { contextWith, optimizeTable } from '../support/in-process.js';
import { liveFiles, queryOf, rowsOf, snapshotOf } from '../support/reference.js';
import { TableBuilder } from '../support/table-builder.js';
import { appendTracked, ids, ROW_TRACKING, smallFiles } from '../support/tables.js';
import { KEEP_NOTHING } from '../support/upkeep.js';

/** With stored and default row ids, both kinds of vector, awkward paths, a stream's progress and a foreign domain. */
async function richTable() {
  const table = new TableBuilder({
    columns: { id: 'long', p: 'string' },
    partitionBy: ['p'],
    path: join(scratchFolder(), 'a b%20c'),
    ...ROW_TRACKING,
  });
  const append = (n) =>
    appendTracked(table, ids(n * 5, n * 5 + 5), { name: `p=x%3A y/${n}.parquet`, partitionValues: { p: 'x: y' } });
  for (const n of [0, 1]) await append(n);
  await optimizeTable(table.path);
  table.hideRows(await append(2), [1, 3]);
  table.hideRows(await append(3), [0], { inline: true });
  table.commit([
    { txn: { appId: 'stream', version: 7 } },
    { domainMetadata: { domain: 'app', configuration: '{}', removed: false } },
  ]);
  return table;
}

const newFolder = () => join(scratchFolder(), 'clone');

async function cloned(source, target, options = {}, context = contextWith()) {
  return clone(await Table.open(openStorage(source)), await Table.openOrEmpty(openStorage(target)), options, context);
}

const withIds = async (path) => sql(`SELECT id, p, _row_id FROM ${await queryOf(path)} ORDER BY id`);

describe.each([
  ['deep', []],
  ['shallow', ['--shallow']],
])('a %s clone', (kind, flags) => {
  it('has the rows, row ids and domains of its source, and its own id', async () => {
    const [source, target] = [await richTable(), newFolder()];
    expect(await report('clone', source.path, target, ...flags, '--dry-run')).toMatchObject({
      version: null,
      numFiles: 3,
    });
    expect(existsSync(target)).toBe(false);
    expect(await report('clone', source.path, target, ...flags)).toMatchObject({ readVersion: 8, version: 0 });
    expect(await withIds(target)).toEqual(await withIds(source.path));
    expect(await sql(`SELECT DISTINCT _row_commit_version AS v FROM ${await queryOf(target)}`)).toEqual([{ v: '0' }]);
    const [theirs, ours] = [await snapshotOf(source.path), await snapshotOf(target)];
    expect(ours.domains).toEqual(theirs.domains);
    expect(ours.metadata.id).not.toBe(theirs.metadata.id);
    expect(Object.keys(contentsOf(target)).some((name) => name.endsWith('.parquet'))).toBe(kind === 'deep');
    expect(await report('verify', target, '--deep')).toMatchObject({ ok: true });
    expect(await report('clone', source.path, target, ...flags)).toMatchObject({ version: null, isUpToDate: true });
    expect((await failure('clone', source.path, target, ...flags, '--as-of', 1)).status).toBe(4);
  });

  it("is maintained without a change to its source's files", async () => {
    const [source, target] = [await richTable(), newFolder()];
    const [before, rows] = [contentsOf(source.path), await rowsOf(source.path)];
    await cloned(source.path, target, { shallow: kind === 'shallow' });
    for (const [command, ...args] of [
      ['repair', '--stats'],
      ['optimize', '--purge'],
      ['restore', '--to', 0],
      ['delete', '--where', 'id IN (0, 12)'],
      ['update', '--set', 'id = 100', '--where', 'id = 1'],
      ['zorder', '--by', 'id'],
      ['vacuum', '--lite', ...KEEP_NOTHING],
      ['checkpoint', '--clean-log', ...KEEP_NOTHING],
      ['vacuum', ...KEEP_NOTHING],
    ])
      await report(command, target, ...args);
    expect(contentsOf(source.path)).toEqual(before);
    expect(await rowsOf(target)).toHaveLength(rows.length - 2);
  });
});

it('copies an earlier version', async () => {
  const [source, target] = [await richTable(), newFolder()];
  await cloned(source.path, target, { asOf: { version: 2 } });
  expect(await rowsOf(target)).toEqual(await rowsOf(source.path, 2));
});

it('makes a shallow clone independent by cloning it deeply', async () => {
  const [source, shallow, deep] = [await richTable(), newFolder(), newFolder()];
  const rows = await withIds(source.path);
  await cloned(source.path, shallow, { shallow: true });
  await cloned(shallow, deep);
  rmSync(source.path, { recursive: true });
  expect(await withIds(deep)).toEqual(rows);
  await expect(cloned(shallow, newFolder())).rejects.toMatchObject({ code: 'missing-file' });
});

it('outlives the link by which its source was named', async () => {
  const [source, link, target] = [await richTable(), newFolder(), newFolder()];
  symlinkSync(source.path, link);
  await cloned(link, target, { shallow: true });
  rmSync(link);
  expect(await rowsOf(target)).toEqual(await rowsOf(source.path));
});

it('goes on after an interruption, but never takes over another file', async () => {
  const [source, target] = [await richTable(), newFolder()];
  const controller = new AbortController();
  let phase;
  const progress = {
    start: (label) => (phase = label),
    advance: () => phase === 'Copying' && controller.abort(new Error('Stop')),
  };
  const interrupted = await Table.openOrEmpty(openStorage(target));
  interrupted.storage.createIfAbsent = () => Promise.reject(new Error('Stop'));
  const context = { ...contextWith(controller.signal), progress };
  await expect(clone(await Table.open(openStorage(source.path)), interrupted, {}, context)).rejects.toThrow('Stop');
  expect(Object.keys(contentsOf(target)).filter((name) => /\.(tmp|json)$/.test(name))).toEqual([]);
  await cloned(source.path, target);
  expect(await rowsOf(target)).toEqual(await rowsOf(source.path));

  rmSync(join(target, '_delta_log'), { recursive: true });
  expect((await cloned(source.path, target)).bytesCopied).toBe(0);
  rmSync(join(target, '_delta_log'), { recursive: true });
  const { size } = (await liveFiles(source.path)).find(({ path }) => path.endsWith('/2.parquet'));
  for (const [name, bytes] of [
    ['p=x%3A y/2.parquet', size],
    ['notes.txt', 1],
  ]) {
    writeFileSync(join(target, name), Buffer.alloc(bytes));
    const before = contentsOf(target);
    await expect(cloned(source.path, target)).rejects.toThrow(name);
    expect(contentsOf(target)).toEqual(before);
  }
});

it("starts its own clock, and keeps a stream's progress", async () => {
  const [source, target] = [await richTable(), newFolder()];
  await report('alter', source.path, '--set', 'delta.enableInCommitTimestamps=true', '--upgrade-protocol');
  await cloned(source.path, target);
  const table = await Table.open(openStorage(target));
  expect(await table.withSnapshot(0, ({ appTransactions }) => appTransactions.get('stream').version)).toBe(7);
  expect(await report('inspect', target)).toMatchObject({ timestampSource: 'in-commit' });
});

it('gives the clone of a UniForm table its own Iceberg metadata, which follows its columns', async () => {
  const [source, target] = [await smallFiles(), newFolder()];
  await report('uniform', source.path, '--enable', '--upgrade-protocol');
  expect((await report('clone', source.path, target)).warnings).toEqual([]);
  const changes = ['--rename-column', 'id=key', '--add-column', 'tags MAP<STRING, ARRAY<INT>>'];
  expect((await report('alter', target, ...changes)).warnings).toEqual([]);
  const { icebergMetadata } = await report('uniform', target);
  const metadata = JSON.parse(readFileSync(resolve(target, icebergMetadata), 'utf8'));
  expect(metadata.location).toContain(target);
  expect(metadata.schemas.at(-1).fields).toMatchObject([
    { id: 1, name: 'key' },
    { id: 2, type: { 'key-id': 3, 'value-id': 4, value: { 'element-id': 5 } } },
  ]);
});

it('refuses a file as the target', async () => {
  const [source, target] = [await smallFiles(), join(scratchFolder(), 'notes.txt')];
  writeFileSync(target, 'notes');
  expect(await failure('clone', source.path, target)).toMatchObject({ status: 2, message: `${target} is a file.` });
});
