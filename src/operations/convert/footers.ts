// The first look at a folder's files: which are Parquet, and the one schema that they share.
import { inferSchema } from '../../data/infer-schema.js';
import { DeltactlError, hasCode } from '../../errors.js';
import { withParquetFile } from '../../parquet/file-reader.js';
import { dottedName, type Schema } from '../../parquet/schema.js';
import { magicOf } from '../../storage/blocks.js';
import { overlapped } from '../../storage/bulk.js';
import type { FileInfo, Storage } from '../../storage/storage.js';
import { mergeSchemas } from '../../table/schema-merge.js';
import { type DataType, formatPath, formatType, innerTypes, isStruct, type StructType } from '../../table/schema.js';
import { FILES_PER_TURN, takeTurn } from '../../turns.js';
import type { Context } from '../context.js';

/** How Parquet, encrypted Parquet, ORC and Avro files begin. */
// eslint-disable-next-line no-control-regex
const HOLDS_ROWS = /^(PAR[1E]|ORC|Obj\x01)/;
export const REWRITE_HINT =
  'Nothing was changed. "deltactl write NEW_TABLE FILES" copies the rows into a table instead.';

export interface ParquetInfo extends FileInfo {
  path: string;
  rowCount: number;
}

export interface Footers {
  files: ParquetInfo[];
  /** Empty files, and those that are plainly no data. */
  others: string[];
  schema: StructType;
}

export async function readFooters(storage: Storage, paths: string[], context: Context): Promise<Footers> {
  const footers: Footers = { files: [], others: [], schema: { type: 'struct', fields: [] } };
  const seen = new WeakSet<Schema>();
  context.progress.start('Reading footers', paths.length, 'files');
  let count = 0;
  for await (const { path, found } of overlapped(storage, paths, async (path) => ({
    path,
    found: await look(storage, path),
  }))) {
    if (count++ % FILES_PER_TURN === 0) await takeTurn(context);
    context.progress.advance(1);
    if (!found) {
      footers.others.push(path);
      continue;
    }
    footers.files.push(found.info);
    if (!seen.has(found.schema)) footers.schema = including(footers.schema, found.schema, path);
    seen.add(found.schema);
  }
  return footers;
}

async function look(storage: Storage, path: string): Promise<{ info: ParquetInfo; schema: Schema } | null> {
  const stat = await storage.stat(path);
  if (stat?.size === 0) return null;
  try {
    return await withParquetFile(storage, path, ({ size, footer: { schema, rowCount } }) => ({
      info: { path, size, modifiedAt: stat?.modifiedAt ?? Date.now(), rowCount },
      schema,
    }));
  } catch (error) {
    if (!hasCode(error, 'corrupt-file')) throw error;
    if (!/\.(parquet|parq|pq)$/i.test(path) && !HOLDS_ROWS.test(await magicOf(storage, path))) return null;
    const hint = 'Nothing was changed. Mend the file, or move it out of the folder if its rows are not wanted.';
    throw new DeltactlError(error.code, error.message, hint);
  }
}

/** The files stay as they are, so every engine must be able to read each of them under the merged schema. */
function including(merged: StructType, stored: Schema, path: string): StructType {
  const refusal = (reason: string): DeltactlError => new DeltactlError('unsafe', `${path} ${reason}.`, REWRITE_HINT);
  for (const leaf of stored.leaves) {
    const { annotation } = leaf.type;
    if (annotation.kind === 'timestamp' && annotation.unit === 'nanos')
      throw refusal(`stores ${dottedName(leaf)} in nanoseconds, but Delta's timestamps are microseconds`);
    if (annotation.kind === 'integer' && !annotation.signed)
      throw refusal(`stores ${dottedName(leaf)} as an unsigned integer, which Delta lacks`);
  }
  const own = inferSchema(stored, path);
  const clash = (kept: DataType, offered: DataType, column: string[]): never => {
    throw refusal(`stores ${formatPath(column)} as ${formatType(offered)}, but earlier files as ${formatType(kept)}`);
  };
  const result = mergeSchemas(merged, own, clash);
  const spellings = new Set(pathsIn(result));
  const respelled = pathsIn(own).find((name) => !spellings.has(name));
  if (respelled) throw refusal(`has the column ${respelled}, which earlier files spell in another case`);
  return result;
}

function pathsIn(type: DataType, prefix = ''): string[] {
  if (typeof type === 'string') return [];
  const children = isStruct(type)
    ? type.fields.map(({ name, type: inner }) => [name, inner] as const)
    : innerTypes(type);
  return children.flatMap(([name, inner]) => [prefix + name, ...pathsIn(inner, `${prefix}${name}.`)]);
}
