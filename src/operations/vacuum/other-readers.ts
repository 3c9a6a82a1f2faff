// Vacuum's duties to those who read the table as Iceberg or Hudi.
import { DeltactlError, explained, hasCode } from '../../errors.js';
import { plural } from '../../figures.js';
import { isObject } from '../../table/json.js';
import { readOptionalObject } from '../../table/log-file.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { convertsTo, ENABLED_FORMATS, ICEBERG_FOLDER, isIcebergMetadataName } from '../../table/uniform.js';
import type { Context } from '../context.js';
import { Ledger, LIVE, nameOf } from './ledger.js';
import type { VacuumPlan } from './plan.js';

const HUDI_FOLDER = '.hoodie';

/** A view of the table that deltactl cannot move on. */
interface Pin {
  files: Iterable<string>;
  /** Who needs the files, and how to release them. */
  reason: string;
}

async function hasIcebergMetadata({ storage }: Table): Promise<boolean> {
  return (await storage.list(ICEBERG_FOLDER)).some(isIcebergMetadataName);
}

/** `files` without those that such a view needs. Refuses if it cannot tell which they are. */
export async function withoutPinned<T extends { path: string }>(
  table: Table,
  snapshot: Snapshot,
  files: T[],
): Promise<T[]> {
  if (files.length === 0) return files;
  const pins = [
    ...((await hasIcebergMetadata(table)) ? await icebergPins(table, snapshot) : []),
    ...(convertsTo(snapshot.definition, 'hudi') ? [await hudiPin(table)] : []),
  ];
  return pins.reduce((left, pin) => {
    // A file that seems to be elsewhere may be this folder under another name.
    const needed = new Set([...pin.files].map((path) => (/^\/|^[\w+.-]+:\//.test(path) ? `/${nameOf(path)}` : path)));
    const free = left.filter(({ path }) => !needed.has(path) && !needed.has(`/${nameOf(path)}`));
    if (free.length < left.length)
      table.warnings.add(`Kept ${plural(left.length - free.length, 'file')} for ${pin.reason}`);
    return free;
  }, files);
}

async function icebergPins({ storage }: Table, { definition }: Snapshot): Promise<Pin[]> {
  const { filesNeededBy, unmovedPointers } = await import('../../iceberg/pointers.js');
  const pins: Pin[] = [];
  for (const { path, isOwn } of await unmovedPointers(storage, definition)) {
    const release = isOwn
      ? `UniForm is off: turn it on again, or delete the ${ICEBERG_FOLDER} folder.`
      : `Once no catalog points at another engine's files in ${ICEBERG_FOLDER}/, delete its metadata.json files.`;
    try {
      pins.push({ files: await filesNeededBy(storage, path), reason: `the Iceberg readers of ${path}. ${release}` });
    } catch (error) {
      if (!hasCode(error, 'corrupt-file', 'missing-file')) throw error;
      const message = `Cannot tell which files the Iceberg readers of ${path} need. ${error.message}`;
      throw new DeltactlError('unsafe', message, `Nothing was deleted. ${release}`);
    }
  }
  return pins;
}

/** Spark records the Delta version in each commit of the Hudi timeline. */
async function hudiPin(table: Table): Promise<Pin> {
  const { storage } = table;
  const newest = (await storage.list(HUDI_FOLDER))
    .filter((name) => /^\d+\.(replace)?commit$/.test(name))
    .sort()
    .at(-1);
  const extra = newest && (await readOptionalObject(storage, `${HUDI_FOLDER}/${newest}`))?.extraMetadata;
  const version = isObject(extra) ? String(extra['delta-version']) : '';
  const release = `Write to the table with Spark, which updates the view, or take hudi out of ${ENABLED_FORMATS}.`;
  const refusal = new DeltactlError(
    'unsafe',
    "Cannot tell which files the table's Hudi view needs, and deltactl cannot update it.",
    `Nothing was deleted. ${release}`,
  );
  if (!/^\d+$/.test(version)) throw refusal;
  const ledger = new Ledger(storage);
  try {
    await table.withLeanSnapshot(Number(version), (viewed) => ledger.noteFiles(viewed, LIVE));
  } catch (error) {
    throw hasCode(error, 'version-unavailable') ? refusal : error;
  }
  return { files: ledger.neededUntil.keys(), reason: `the Hudi view, which is at version ${version}. ${release}` };
}

/** Before any file goes: moves the Iceberg metadata on, and expires the snapshots that would lose files or are old. */
export async function releaseIcebergFiles(table: Table, plan: VacuumPlan, { signal }: Context): Promise<void> {
  if (!(await hasIcebergMetadata(table))) return;
  const { snapshot } = plan;
  try {
    const { prepareForVacuum } = await import('../../iceberg/expire.js');
    await prepareForVacuum(table, snapshot, plan, signal);
  } catch (error) {
    const { code, message, hint } = explained(error);
    const cause = `The Iceberg metadata could not be brought up to date: ${message}`;
    if (plan.files.length > 0 || signal.aborted) throw new DeltactlError(code, cause, `Nothing was deleted. ${hint}`);
    table.warnings.add(cause);
  }
}
