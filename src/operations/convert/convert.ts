import { isDeepStrictEqual } from 'node:util';
import { uriOf } from '../../data/file-names.js';
import { DeltactlError, hasCode } from '../../errors.js';
import { plural } from '../../figures.js';
import type { ResourceOptions } from '../../rewrite/resources.js';
import { sumOf } from '../../sum.js';
import { type AddFile, type Protocol, totalSize } from '../../table/actions.js';
import { assertMayChange, assertVersion, Committer } from '../../table/commit.js';
import { conflict } from '../../table/conflicts.js';
import {
  allFields,
  mapLeafTypes,
  PHYSICAL_NAME,
  samePath,
  type StructField,
  type StructType,
} from '../../table/schema.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { MAPPING_MODE } from '../alter/known-properties.js';
import { planNewTable } from '../alter/new-table.js';
import type { Assignment } from '../alter/properties.js';
import type { ChangeOptions, Context } from '../context.js';
import { findFiles, type FoundFiles } from './find-files.js';
import { type Footers, readFooters, REWRITE_HINT } from './footers.js';
import { folderOf, readPartitioning } from './partitioning.js';
import { withStatistics } from './statistics.js';

export interface ConvertOptions extends ChangeOptions, ResourceOptions {
  partitionBy?: string;
  property?: Assignment[];
}

export interface ConvertResult {
  dryRun: boolean;
  /** Null unless the folder was a table already. */
  readVersion: number | null;
  version: number | null;
  numConvertedFiles: number;
  sizeInBytes: number;
  numRecords: number;
  schema: StructType;
  partitionColumns: string[];
  protocol: Protocol;
}

/** Makes a table of the Parquet files in `table`'s folder by writing a log. No file of theirs changes. */
export async function convert(table: Table, options: ConvertOptions, context: Context): Promise<ConvertResult> {
  const { storage, warnings } = table;
  const { dryRun = false } = options;
  if (table.listing.latest >= 0) return alreadyConverted(table, options);
  const found = await findFiles(storage, context);
  const footers = await readFooters(storage, found.paths, context);
  if (footers.files.length === 0) {
    const reason = (await storage.hasFolder('.')) ? 'holds no Parquet files' : 'is not a folder';
    throw new DeltactlError('not-a-table', `${storage.location} ${reason}.`, 'Give the folder that holds the files.');
  }
  const { snapshot, adds } = planTable(table, footers, options, context);
  await assertMayChange(snapshot, options);
  warnOfLeftFiles(found, footers, warnings);
  const add = await withStatistics(snapshot, footers.schema, adds, options, context);
  const result: ConvertResult = {
    dryRun,
    readVersion: null,
    version: null,
    numConvertedFiles: add.length,
    sizeInBytes: totalSize(add),
    numRecords: sumOf(footers.files, ({ rowCount }) => rowCount),
    ...shapeOf(snapshot),
  };
  if (dryRun) return result;
  // A file that arrived meanwhile would be no part of the table, and a vacuum would delete it.
  if (!isDeepStrictEqual((await findFiles(storage, context)).paths, found.paths))
    throw conflict('the files in the folder changed while they were being read');
  try {
    const { version } = await new Committer(table, snapshot, options).commit({
      operation: 'CONVERT',
      parameters: {
        numFiles: add.length,
        partitionedBy: result.partitionColumns,
        collectStats: true,
        sourceFormat: 'parquet',
      },
      metrics: { numConvertedFiles: add.length },
      actions: { add },
      dependence: 'whole-table',
    });
    return { ...result, version };
  } catch (error) {
    if (!hasCode(error, 'conflict')) throw error;
    await table.refresh();
    return alreadyConverted(table, options);
  }
}

function alreadyConverted(table: Table, options: ConvertOptions): Promise<ConvertResult> {
  return table.withSnapshot(table.listing.latest, (snapshot) => {
    assertVersion(snapshot.version, options);
    const nothing = { version: null, numConvertedFiles: 0, sizeInBytes: 0, numRecords: 0 };
    return { dryRun: options.dryRun ?? false, readVersion: snapshot.version, ...nothing, ...shapeOf(snapshot) };
  });
}

function shapeOf({ definition }: Snapshot): Pick<ConvertResult, 'schema' | 'partitionColumns' | 'protocol'> {
  const { schema, protocol, partitionColumns } = definition;
  return { schema, partitionColumns: partitionColumns.map(({ field }) => field.name), protocol };
}

function planTable(
  { storage, warnings }: Table,
  { files, schema: stored }: Footers,
  { partitionBy, property: properties = [] }: ConvertOptions,
  { timeZone }: Context,
): { snapshot: Snapshot; adds: AddFile[] } {
  const paths = files.map(({ path }) => path);
  const { fields, values } = readPartitioning(paths, stored, partitionBy, timeZone, warnings);
  const twinIn = (others: StructField[], { name }: StructField): StructField | undefined =>
    others.find((other) => samePath([other.name], [name]));
  const merged: StructType = structuredClone({
    type: 'struct',
    fields: [
      ...stored.fields.map((field) => twinIn(fields, field) ?? field),
      ...fields.filter((field) => !twinIn(stored.fields, field)),
    ],
  });
  // Few engines open a table with the type void, and Parquet stores such a column as integers.
  const schema = mapLeafTypes(merged, (type) => {
    if (type === 'void')
      warnings.add('A column that has no type and only nulls in every file became an integer column.');
    return type === 'void' ? 'integer' : type;
  }) as StructType;
  const mode = properties
    .find(([key]) => samePath([key], [MAPPING_MODE]))?.[1]
    .trim()
    .toLowerCase();
  if (mode === 'id')
    throw new DeltactlError('unsafe', 'Columns cannot be mapped by id, since the files lack those ids.', REWRITE_HINT);
  if (mode === 'name') for (const field of allFields(schema)) field.metadata[PHYSICAL_NAME] = field.name;
  const snapshot = planNewTable(
    storage,
    { schema, partitionBy: fields.map(({ name }) => [name]), properties },
    warnings,
  );
  const adds = files.map(({ path, size, modifiedAt }): AddFile => ({
    path: uriOf(path),
    partitionValues: Object.fromEntries(values.get(folderOf(path))!.map((text, index) => [fields[index].name, text])),
    size,
    modificationTime: modifiedAt,
    dataChange: true,
  }));
  return { snapshot, adds };
}

function warnOfLeftFiles({ passedOver }: FoundFiles, { others }: Footers, warnings: Set<string>): void {
  const some = (paths: string[]): string => `${plural(paths.length, 'file')}, such as ${paths.toSorted()[0]}`;
  if (passedOver.length > 0) warnings.add(`Left out ${some(passedOver)}, that Spark would not read either.`);
  if (others.length > 0)
    warnings.add(`Left out ${some(others)}, without Parquet data. Move them away, or a vacuum will delete them.`);
}
