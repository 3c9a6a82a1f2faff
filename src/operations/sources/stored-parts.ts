// Parquet files and Delta tables as parts of a source.
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { uriOf } from '../../data/file-names.js';
import { inferSchema } from '../../data/infer-schema.js';
import { DeltactlError, hasCode } from '../../errors.js';
import { type ParquetFile, withParquetFile } from '../../parquet/file-reader.js';
import type { Footer } from '../../parquet/footer-reader.js';
import { dottedName, type Schema } from '../../parquet/schema.js';
import type { Engine } from '../../sql/engine.js';
import { hiddenName, quoteList, quoteName } from '../../sql/quoting.js';
import { type RowFile, tableRows } from '../../sql/table-rows.js';
import { openStorage } from '../../storage/open.js';
import type { Storage } from '../../storage/storage.js';
import type { AddFile } from '../../table/actions.js';
import { Definition } from '../../table/definition.js';
import { stringifyJson } from '../../table/json.js';
import { type DataType, formatType, isStruct, type StructType } from '../../table/schema.js';
import { recordCount } from '../../table/statistics.js';
import { Table } from '../../table/table.js';
import { FILES_PER_TURN, takeTurn } from '../../turns.js';
import { PLACE } from '../new-rows/row-errors.js';
import type { SourceFile } from './find.js';
import { findFinerTime } from './nanoseconds.js';
import type { ParquetGroup, Part, Reading } from './parts.js';

const HIDDEN = { file: hiddenName('file'), rowIndex: hiddenName('row') };

export class ParquetReader {
  private readonly groups: ParquetGroup[] = [];
  private readonly local = openStorage('/');

  constructor(private readonly reading: Reading) {}

  /** `index` is the file's in `places`. */
  async read({ path, name }: SourceFile, index: number): Promise<void> {
    if (index % FILES_PER_TURN === 0) await takeTurn(this.reading.context);
    const place = (this.reading.places[index] = rowPlace(name));
    const readFooter = async (file: ParquetFile): Promise<Footer> => {
      const finer = await findFinerTime(file);
      if (!finer) return file.footer;
      const message = `${place(finer.row, dottedName(finer.leaf))}: the time has nanoseconds, but tables hold microseconds.`;
      throw new DeltactlError(
        'bad-row',
        message,
        'Round that column to microseconds in the source. Nothing was written.',
      );
    };
    const { schema: stored, metadata } = await withParquetFile(this.local, path, readFooter).catch((error: unknown) => {
      if (!hasCode(error, 'corrupt-file')) throw error;
      throw new DeltactlError(
        'bad-row',
        error.message.replace(path, () => name),
        'Fetch the file again, or name its real format with --format.',
      );
    });
    let group = this.groups.findLast((other) => other.stored === stored);
    if (!group) this.groups.push((group = { schema: inferSchema(stored, name), stored, files: [] }));
    group.files.push({ path, index, metadata });
  }

  /** Each group is read as if it were a table, which brings Spark's calendars and older layouts with it. */
  parts(): Part[] {
    return this.groups.map((group) => {
      const { schema, files } = group;
      const definition = new Definition(
        { minReaderVersion: 1, minWriterVersion: 2 },
        { id: '', schemaString: stringifyJson(schema) },
      );
      const logged = files.map(({ path }) => ({ path: uriOf(path) }));
      const indices = files.map(({ index }) => index);
      return {
        stored: schema,
        natural: schema,
        plainFiles: async () => [group],
        sql: (engine) => scan(engine, this.local, definition, logged, indices),
      };
    });
  }
}

/** The live rows of a table's latest version. */
export async function tablePart(storage: Storage, { places, warnings }: Reading): Promise<Part> {
  const table = await Table.open(storage);
  const { definition, files } = await table.withSnapshot(table.listing.latest, async (snapshot) => ({
    definition: snapshot.definition,
    files: await (await snapshot.files()).actions(),
  }));
  for (const warning of table.warnings) warnings.add(warning);
  files.sort((a, b) => a.modificationTime - b.modificationTime || (a.path < b.path ? -1 : 1));
  const indices = files.map(({ path }) => places.push(rowPlace(`${storage.location}, file ${path}`)) - 1);
  const { schema } = definition;
  return {
    stored: schema,
    natural: withoutRules(schema) as StructType,
    tableId: definition.metadata.id,
    plainFiles: () => plainFiles(storage, definition, files, indices),
    sql: (engine) => scan(engine, storage, definition, files, indices),
  };
}

/** Null unless the files alone, as any Parquet reader sees them, are the table's rows. */
async function plainFiles(
  storage: Storage,
  definition: Definition,
  files: AddFile[],
  indices: number[],
): Promise<ParquetGroup[] | null> {
  const { mapping, partitionColumns, schema } = definition;
  if (storage.remote || mapping !== 'none' || partitionColumns.length > 0 || files.some((add) => add.deletionVector))
    return null;
  const groups = new Map<Schema, ParquetGroup>();
  for (const [at, add] of files.entries()) {
    const path = resolve(storage.location, storage.pathOf(add.path));
    const { footer, size } = await withParquetFile(storage, path, ({ footer, size }) => ({ footer, size }));
    const { schema: stored, rowCount, metadata } = footer;
    if (size !== add.size || rowCount !== (recordCount(add) ?? rowCount)) return null;
    if (!groups.has(stored)) {
      if (!storesExactly(stored, schema)) return null;
      groups.set(stored, { schema, stored, files: [] });
    }
    groups.get(stored)!.files.push({ path, index: indices[at], metadata });
  }
  return [...groups.values()];
}

function storesExactly(stored: Schema, schema: StructType): boolean {
  try {
    return formatType(inferSchema(stored, '')) === formatType(schema);
  } catch (error) {
    if (hasCode(error, 'unsupported-feature')) return false;
    throw error;
  }
}

function rowPlace(name: string): Reading['places'][number] {
  return (row, column) => `${name}, row ${row + 1}${column === null ? '' : `, column ${column}`}`;
}

async function scan(
  engine: Engine,
  storage: Storage,
  definition: Definition,
  files: RowFile[],
  indices: number[],
): Promise<string> {
  const { sql } = await tableRows(engine, storage, definition, files, { hidden: HIDDEN, variants: 'stored' });
  const [file, row] = [HIDDEN.file, HIDDEN.rowIndex].map(quoteName);
  const isRun = isDeepStrictEqual(
    indices,
    indices.map((_, at) => indices[0] + at),
  );
  const index = isRun ? `${file} + ${indices[0] ?? 0}` : `${quoteList(indices, 'INTEGER')}[${file} + 1]`;
  return `SELECT * EXCLUDE (${file}, ${row}), {file: ${index}, row: ${row}} AS ${PLACE} FROM ${sql}`;
}

/** The rows are copied with their types and comments. Ids, defaults and rules belong to the table that has them. */
function withoutRules(type: DataType): DataType {
  if (typeof type === 'string') return type;
  if (isStruct(type)) {
    const fields = type.fields.map(({ name, type: inner, metadata: { comment } }) => ({
      name,
      type: withoutRules(inner),
      nullable: true,
      metadata: comment === undefined ? {} : { comment },
    }));
    return { type: 'struct', fields };
  }
  if (type.type === 'array') return { ...type, elementType: withoutRules(type.elementType), containsNull: true };
  return {
    ...type,
    keyType: withoutRules(type.keyType),
    valueType: withoutRules(type.valueType),
    valueContainsNull: true,
  };
}
