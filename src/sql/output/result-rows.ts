import { type DuckDBType, DuckDBTypeId } from '@duckdb/node-api';
import { blocksOf } from '../../storage/blocks.js';
import type { Engine } from '../engine.js';
import { quoteName, quoteText } from '../quoting.js';
import { joinedBytes } from './chunk-bytes.js';
import { hasPlainText, isNumber, jsonObject, textOf } from './value-text.js';

/** A spreadsheet takes a cell that starts so for a formula. */
const FORMULA = String.raw`^(\s*[-+=@]|[\t\r])`;
const NEEDS_QUOTES = String.raw`^$|[",;\t\r\n]`;

const GROUP_ROWS = 122_880;
const MOST_HELD_ROWS = 2048;
/** So few take little memory, however wide they are. */
const FEW_ROWS = 100;
/** A streamed chunk is held by DuckDB's buffer and by our side too. */
const STREAMED_COLUMN_BYTES = 1 << 20;

/** `stream` gives whole rows as they come. `bulk` goes through a temporary file, and is quicker on several threads. */
export type Delivery = 'stream' | 'bulk';

/** The rows of a statement, which runs when one of their forms is read. Each takes constant memory. */
export class ResultRows {
  /** So far. */
  count = 0;
  private readonly values: string[];
  private readonly source: string;

  private constructor(
    private readonly engine: Engine,
    sql: string,
    private readonly limit: number | undefined,
    /** Distinct, whatever the statement calls them. */
    readonly names: string[],
    private readonly types: readonly DuckDBType[],
  ) {
    this.values = names.map((_, at) => `c${at}`);
    const rows = `FROM query(${quoteText(sql)}) AS result(${this.values.join(', ')})`;
    this.source = limit === undefined ? rows : `FROM (${rows} ${limitClause(limit)})`;
  }

  static async of(engine: Engine, sql: string, limit?: number): Promise<ResultRows> {
    const { entryNames, entryTypes } = await engine.columnsOf(sql);
    await engine.fitWidth(entryNames.length);
    return new ResultRows(engine, sql, limit, distinct(entryNames), entryTypes);
  }

  get areNumbers(): boolean[] {
    return this.types.map(isNumber);
  }

  /** Batches of rows of text. */
  async *cells(): AsyncGenerator<(string | null)[][]> {
    const texts = this.values.map((value, at) => textOf(value, this.types[at]));
    for await (const chunk of this.chunks(texts)) yield chunk.getRows() as (string | null)[][];
  }

  /** An object for each row, followed by a comma. */
  jsonItems(): AsyncGenerator<Buffer> {
    return this.streamed(`concat(${jsonObject(this.names, this.values, this.types)}, ',')`, this.source);
  }

  jsonLines(delivery: Delivery): AsyncGenerator<Buffer> {
    return this.lines(jsonObject(this.names, this.values, this.types), this.source, delivery);
  }

  /** Null is an empty field and empty text is `""`. Unless `raw`, text that looks like a formula gets an apostrophe. */
  async *csv(delimiter: ',' | '\t', raw: boolean, delivery: Delivery): AsyncGenerator<Buffer> {
    const line = (fields: string[]): string => `concat(${fields.join(`, '${delimiter}', `)})`;
    const field = (text: string): string => {
      const safe = raw ? text : `regexp_replace(${text}, '${FORMULA}', '''\\0')`;
      const quoted = `if(regexp_matches(${text}, '${NEEDS_QUOTES}'), '"' || replace(${safe}, '"', '""') || '"', ${safe})`;
      return `if(regexp_matches(${text}, '${FORMULA}|${NEEDS_QUOTES}'), ${quoted}, ${text})`;
    };
    const heading = line(this.names.map((name) => field(quoteText(name))));
    const [{ header }] = await this.engine.rows<{ header: string }>(`SELECT ${heading} AS header`);
    const texts = this.values.map((value, at) => `${textOf(value, this.types[at])} AS ${value}`);
    const fields = this.values.map((value, at) => (hasPlainText(this.types[at]) ? value : field(value)));
    const lines = this.lines(line(fields), `FROM (SELECT ${texts.join(', ')} ${this.source})`, delivery);
    // A statement that fails at once leaves no header behind.
    const first = await lines.next();
    try {
      yield Buffer.from(`${header}\n`);
      if (!first.done) yield first.value;
      yield* lines;
    } finally {
      await lines.return(undefined);
    }
  }

  parquet(): AsyncGenerator<Buffer> {
    const columns = this.values.map(
      (value, at) => `${storable(value, this.types[at])} AS ${quoteName(this.names[at])}`,
    );
    const options = `FORMAT parquet, ROW_GROUP_SIZE ${GROUP_ROWS}, ROW_GROUP_SIZE_BYTES ${this.engine.rowGroupBytes}`;
    return this.copied(`SELECT ${columns.join(', ')} ${this.source}`, options);
  }

  private lines(line: string, source: string, delivery: Delivery): AsyncGenerator<Buffer> {
    if (delivery === 'stream') return this.streamed(`concat(${line}, chr(10))`, source);
    return this.copied(`SELECT ${line} ${source}`, `FORMAT csv, HEADER false, QUOTE '', ESCAPE ''`);
  }

  private async *streamed(text: string, source: string): AsyncGenerator<Buffer> {
    for await (const chunk of this.chunks([text], source)) yield joinedBytes(chunk);
  }

  private async *copied(select: string, options: string): AsyncGenerator<Buffer> {
    const { scratch, context } = this.engine;
    const path = scratch.newPath();
    await this.engine.boundWaitingRows(select, this.names.length);
    this.count = await this.engine.run(`COPY (${select}) TO ${quoteText(path)} (${options})`);
    for await (const block of blocksOf(scratch.storage, path)) {
      context.signal.throwIfAborted();
      yield block;
    }
  }

  private async *chunks(values: string[], source = this.source): ReturnType<Engine['chunks']> {
    if ((this.limit ?? Infinity) > FEW_ROWS) this.engine.assertRoomForText(this.names.length, STREAMED_COLUMN_BYTES);
    for await (const chunk of this.engine.chunks(`SELECT ${values.join(', ')} ${source}`)) {
      this.count += chunk.rowCount;
      yield chunk;
    }
  }
}

/** DuckDB would store a sum of integers as a double, and cannot store a variant inside another value. */
function storable(value: string, type: DuckDBType): string {
  if ([DuckDBTypeId.HUGEINT, DuckDBTypeId.UHUGEINT].includes(type.typeId)) return `CAST(${value} AS DECIMAL(38, 0))`;
  return holdsVariant(type) ? textOf(value, type) : value;
}

function holdsVariant(type: DuckDBType): boolean {
  const children = 'entryTypes' in type ? type.entryTypes : 'valueType' in type ? [type.valueType] : [];
  return children.some((child) => child.typeId === DuckDBTypeId.VARIANT || holdsVariant(child));
}

/** Under a constant limit, DuckDB holds all the rows until it has enough. Under a subquery's, it passes them on. */
function limitClause(limit: number): string {
  return `LIMIT ${limit <= MOST_HELD_ROWS ? limit : `(SELECT ${limit})`}`;
}

function distinct(names: readonly string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let free = name;
    for (let suffix = 1; taken.has(free.toLowerCase()); suffix++) free = `${name}_${suffix}`;
    taken.add(free.toLowerCase());
    return free;
  });
}
