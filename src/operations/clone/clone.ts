import { DeltactlError } from '../../errors.js';
import { openStorage } from '../../storage/open.js';
import type { Storage } from '../../storage/storage.js';
import { type AddFile, totalSize } from '../../table/actions.js';
import { assertMayChange, assertVersion, Committer } from '../../table/commit.js';
import { isObject } from '../../table/json.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import type { When } from '../../table/timeline.js';
import { assertLogEndsWell } from '../../table/torn-commit.js';
import { type Moment, momentOfSnapshot, resolveVersion } from '../as-of.js';
import type { ChangeOptions, ChangeResult, Context } from '../context.js';
import { absentFiles, describeAbsent } from '../undo/presence.js';
import { copyFiles, findEarlierCopies } from './copy.js';
import { unbornClone } from './definition.js';
import { copied, type Copies, pointedAt } from './files.js';

export interface CloneOptions extends ChangeOptions {
  asOf?: When;
  shallow?: boolean;
}

/** `readVersion` is the source's, and `version` the clone's. */
export interface CloneResult extends ChangeResult {
  source: Moment;
  target: string;
  shallow: boolean;
  /** The target already is this very clone. */
  isUpToDate: boolean;
  numFiles: number;
  sizeInBytes: number;
  bytesCopied: number;
}

/** Makes `target` a new table whose version 0 is one version of `source`, which is only read. */
export async function clone(
  source: Table,
  target: Table,
  options: CloneOptions,
  context: Context,
): Promise<CloneResult> {
  const { dryRun = false, shallow = false, message } = options;
  assertVersion(source.listing.latest, options);
  const version = await resolveVersion(source, options.asOf);
  const { snapshot, originals } = await source.withSnapshot(version, async (snapshot) => {
    await assertLogEndsWell(snapshot);
    return { snapshot, originals: await (await snapshot.files()).actions() };
  });
  const from = source.storage.remote ? source.storage : openStorage((await source.storage.realPath('.'))!);
  const parameters = {
    source: from.absoluteUri('.'),
    sourceId: snapshot.definition.metadata.id,
    sourceVersion: version,
    isShallow: shallow,
  };
  const result: CloneResult = {
    dryRun,
    readVersion: version,
    version: null,
    source: await momentOfSnapshot(source, snapshot),
    target: target.storage.location,
    shallow,
    isUpToDate: target.listing.latest >= 0,
    numFiles: originals.length,
    sizeInBytes: totalSize(originals),
    bytesCopied: 0,
  };
  if (result.isUpToDate) {
    await assertIsClone(target, parameters);
    return result;
  }

  if (!(await target.storage.hasFolder('.')) && (await target.storage.stat('.')))
    throw new DeltactlError('bad-argument', `${result.target} is a file.`, 'Give an empty or absent folder.');
  const unborn = unbornClone(snapshot, target.storage);
  await assertMayChange(unborn, {});
  await assertWhole(snapshot, originals, context);
  const copies: Copies = new Map();
  const add = originals
    .map((original) => ({ ...original, dataChange: true, defaultRowCommitVersion: undefined }))
    .map((file) => (shallow ? pointedAt(from, file) : copied(from, file, copies)));
  if (shallow) assertReaches(target.storage, add);
  const present = await findEarlierCopies(target.storage, copies, context);
  if (dryRun) return result;

  const bytesCopied = shallow ? 0 : await copyFiles(from, target.storage, copies, present, context);
  const committed = await new Committer(target, unborn, { message }).commit({
    operation: 'CLONE',
    parameters,
    metrics: {
      sourceTableSize: result.sizeInBytes,
      sourceNumOfFiles: add.length,
      numRemovedFiles: 0,
      numCopiedFiles: shallow ? 0 : add.length,
      removedFilesSize: 0,
      copiedFilesSize: shallow ? 0 : result.sizeInBytes,
    },
    // The rows of those batches are in the clone, so their writers must not send them again.
    actions: { add, txn: [...snapshot.appTransactions.values()] },
    dependence: 'whole-table',
  });
  for (const warning of target.warnings) source.warnings.add(warning);
  return { ...result, version: committed.version, bytesCopied };
}

async function assertIsClone(target: Table, parameters: Record<string, string | number | boolean>): Promise<void> {
  const { commits, latest } = target.listing;
  const recorded = latest === 0 && commits.length > 0 && (await target.outline(0)).commitInfo?.operationParameters;
  if (isObject(recorded) && Object.entries(parameters).every(([key, value]) => recorded[key] === String(value))) return;
  throw new DeltactlError(
    'unsafe',
    `${target.storage.location} is already a table.`,
    'Give an empty folder, or replace its rows with "deltactl write TARGET SOURCE --mode overwrite".',
  );
}

async function assertWhole({ storage, version }: Snapshot, files: AddFile[], context: Context): Promise<void> {
  context.progress.start('Checking', files.length, 'files');
  const absent = await absentFiles(storage, [files], context);
  if (absent.size === 0) return;
  const hint = '"deltactl history --restorable" shows the versions that still have all their files.';
  throw new DeltactlError('missing-file', `Version ${version} cannot be cloned: ${describeAbsent(absent)}.`, hint);
}

function assertReaches(target: Storage, files: AddFile[]): void {
  try {
    for (const { path } of files) target.pathOf(path);
  } catch {
    const message = `A shallow clone in ${target.location} could not reach the source's files, which are on other storage.`;
    throw new DeltactlError('unsupported-feature', message, 'Leave out --shallow, to copy them.');
  }
}
