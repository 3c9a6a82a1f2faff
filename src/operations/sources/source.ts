// The rows of any SOURCE, under the table's names and types.
import { DeltactlError } from '../../errors.js';
import { MemoryGuard } from '../../rewrite/memory-guard.js';
import { divideResources, type ResourceOptions } from '../../rewrite/resources.js';
import type { Engine } from '../../sql/engine.js';
import { quoteName, unionAll } from '../../sql/quoting.js';
import { isNumber, isTime, widerType } from '../../sql/spark/casts.js';
import type { ScratchFolder } from '../../storage/scratch-folder.js';
import { mergeSchemas } from '../../table/schema-merge.js';
import {
  type DataType,
  formatPath,
  formatType,
  leafTypes,
  mapLeafTypes,
  type StructField,
  type StructType,
} from '../../table/schema.js';
import type { Context } from '../context.js';
import { type Locate, PLACE } from '../new-rows/row-errors.js';
import { Converter } from './converter.js';
import { CsvReader } from './csv.js';
import type { Sources } from './find.js';
import { withFolderColumns } from './folder-columns.js';
import { JsonReader } from './json.js';
import { Notation } from './notation.js';
import type { SourceOptions } from './options.js';
import { JSON_TEXT, nameKey, type ParquetGroup, type Part, type Reading, structOf, TEXT } from './parts.js';
import { ParquetReader, tablePart } from './stored-parts.js';

export interface SourceRows {
  /** A SELECT with `columns`, and `PLACE`. Variants are in their stored form. Run it inside `explainingRows`. */
  sql: string;
  columns: StructField[];
}

export class Source {
  /**
   * The columns that the rows bring. One that the table has is the table's field, with any nested fields that only the
   * source has added to it.
   */
  readonly schema: StructType;
  /** As the files have them, so without the nested fields that only the table has. */
  readonly ownSchemas: StructType[];
  readonly locate: Locate;
  /** Of the Delta tables that it reads. */
  readonly tableIds: string[];

  private constructor(
    private readonly reading: Reading,
    private readonly parts: Part[],
    tableSchema: StructType | null,
  ) {
    this.schema = schemaOf(parts, reading, tableSchema);
    this.ownSchemas = parts.map(({ natural }) => natural);
    this.tableIds = parts.flatMap(({ tableId }) => tableId ?? []);
    this.locate = ({ file, row }, column) => reading.places[file](row, column);
  }

  /** Reads footers and logs, and checks the shape of text files. */
  static async open(
    { files, tables }: Sources,
    tableSchema: StructType | null,
    options: SourceOptions & ResourceOptions,
    { scratch, context, warnings }: { scratch: ScratchFolder; context: Context; warnings: Set<string> },
  ): Promise<Source> {
    const notation = new Notation(options.decimal, options.dateFormat, options.null);
    const known = knownColumns(tableSchema, options.schema);
    // What reading text leaves behind must not crowd out the SQL that follows.
    const memoryGuard = new MemoryGuard(divideResources(options).memoryLimit / 2);
    const reading: Reading = { scratch, context, options, notation, memoryGuard, known, warnings, places: [] };
    const readers = { parquet: new ParquetReader(reading), csv: new CsvReader(reading), json: new JsonReader(reading) };
    context.progress.start('Reading', files.length, 'files');
    for (const [index, file] of files.entries()) {
      await readers[file.format].read(file, index);
      context.progress.advance(1);
    }
    reading.places.length = files.length;
    const parts = withFolderColumns(
      Object.values(readers).flatMap((reader) => reader.parts()),
      files,
      reading,
    );
    for (const table of tables) parts.push(await tablePart(table, reading));
    return new Source(reading, parts, tableSchema);
  }

  /** Null unless the source is nothing but local Parquet files that store all its columns. */
  async plainFiles(): Promise<ParquetGroup[] | null> {
    const groups: ParquetGroup[][] = [];
    for (const part of this.parts) {
      const own = await part.plainFiles?.();
      if (!own) return null;
      groups.push(own);
    }
    return groups.flat();
  }

  /** In sets that bring the same columns, so that a column which a file leaves out can get its default. */
  async rowSets(engine: Engine): Promise<SourceRows[]> {
    const sets = new Map<string, { selects: string[]; columns: StructField[] }>();
    for (const part of this.parts) {
      const names = new Set(part.stored.fields.map(({ name }) => nameKey(name)));
      const columns = this.schema.fields.filter(({ name }) => names.has(nameKey(name)));
      const key = JSON.stringify(columns.map(({ name }) => name));
      if (!sets.has(key)) sets.set(key, { selects: [], columns });
      sets.get(key)!.selects.push(await this.select(engine, part, columns));
    }
    return [...sets.values()].map(({ selects, columns }) => ({ sql: unionAll(selects), columns }));
  }

  /** All at once, with nulls where a file leaves a column out. */
  async rows(engine: Engine): Promise<SourceRows> {
    const columns = this.schema.fields;
    const selects: string[] = [];
    for (const part of this.parts) selects.push(await this.select(engine, part, columns));
    return { sql: selects.length > 0 ? unionAll(selects) : `SELECT NULL AS ${PLACE} WHERE false`, columns };
  }

  private async select(engine: Engine, { stored, sql }: Part, columns: StructField[]): Promise<string> {
    engine.assertRoomForText(leafTypes(stored).filter((type) => type === TEXT || type === JSON_TEXT).length);
    const converter = new Converter(this.reading.notation, engine.context.timeZone);
    const offered = new Map(stored.fields.map((field) => [nameKey(field.name), field]));
    const values = columns.map(({ name, type }) => {
      const twin = offered.get(nameKey(name));
      return `${converter.convert(`part.${quoteName(twin?.name ?? name)}`, twin?.type ?? 'void', type, [name])} AS ${quoteName(name)}`;
    });
    return `SELECT ${[...values, PLACE].join(', ')} FROM (${await sql(engine)}) AS part`;
  }
}

function knownColumns(table: StructType | null, declared: StructType | undefined): StructType {
  if (!table || !declared) return table ?? declared ?? structOf([]);
  return mergeSchemas(table, declared, (kept, offered, path) => {
    const message = `--schema has ${formatPath(path)} as ${formatType(offered)}, but the table has it as ${formatType(kept)}.`;
    throw new DeltactlError(
      'schema-mismatch',
      message,
      "Leave that column out of --schema: text is read as the table's types.",
    );
  });
}

function schemaOf(parts: Part[], { known, warnings }: Reading, table: StructType | null): StructType {
  const settled = new Map(known.fields.map((field) => [nameKey(field.name), field]));
  const naturals = parts.map(({ natural }): StructType => {
    const fields = natural.fields.map((field) => {
      const twin = settled.get(nameKey(field.name));
      if (!twin) return field;
      const isVoid = twin.type === 'void' && table !== null;
      const merged = mergeSchemas(structOf([['', twin.type]]), structOf([['', field.type]]), (kept) => kept);
      return isVoid ? twin : { ...twin, type: merged.fields[0].type };
    });
    return { type: 'struct', fields };
  });
  const merged = naturals.reduce((base, other) => mergeSchemas(base, other, commonType), naturals[0] ?? structOf([]));
  const fields = merged.fields.map((field) => {
    if (settled.get(nameKey(field.name))?.type === 'void') return field;
    const type = mapLeafTypes(field.type, (leaf) => {
      if (leaf !== 'void') return leaf;
      if (!settled.has(nameKey(field.name)) && field.type === 'void')
        warnings.add(
          `${formatPath([field.name])} has no value to tell its type, so it is a string. --schema gives another.`,
        );
      return 'string';
    });
    return { ...field, type };
  });
  return { type: 'struct', fields };
}

/** For a new column that files store differently. Each value is then checked as it is converted. */
function commonType(a: DataType, b: DataType, path: string[]): DataType {
  if ((isNumber(a) && isNumber(b)) || (isTime(a) && isTime(b))) return widerType(a, b);
  const message = `The sources disagree on ${formatPath(path)}: one has ${formatType(a)}, another ${formatType(b)}.`;
  throw new DeltactlError(
    'schema-mismatch',
    message,
    'Cast that column in one of them, or write them to different tables.',
  );
}
