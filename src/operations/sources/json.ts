import { parse } from 'lossless-json';
import { quoteFiles, quoteText } from '../../sql/quoting.js';
import type { StructType } from '../../table/schema.js';
import { PLACE } from '../new-rows/row-errors.js';
import type { SourceFile } from './find.js';
import { type JsonRecord, JsonSplitter, MalformedJson } from './json-records.js';
import { JsonShape, rewrittenType, WrongShape } from './json-shape.js';
import { nameKey, type Part, type Reading } from './parts.js';
import { badText, countLineEnds, readText, RowSpool } from './text-file.js';

const SYNTAX_HINT = 'Give JSON objects, one on each line or in an array.';
const FILLED_IN = ['CURRENT_DEFAULT', 'delta.generationExpression', 'delta.identity.start'];
/** Rows that leave out different columns are read apart, up to this many ways. */
const MAX_GROUPS = 256;
const LEAST_OBJECT_BYTES = 2 << 20;

/** Checks the shape of JSON files, and sets their rows aside in one form, each with its file and line. */
export class JsonReader {
  private readonly shape: JsonShape;
  /** The columns for which a missing key means something else than null. */
  private readonly fillable: string[];
  private readonly groups = new Map<string, { omitted: string[]; spool: RowSpool }>();

  constructor(private readonly reading: Reading) {
    const { known, notation } = reading;
    this.shape = new JsonShape({ notation, count: 0, visits: 0 }, [], known);
    this.fillable = known.fields
      .filter(({ metadata }) => FILLED_IN.some((key) => key in metadata))
      .map(({ name }) => nameKey(name));
  }

  /** `index` is the file's in `places`. */
  async read(file: SourceFile, index: number): Promise<void> {
    this.reading.places[index] = (line, column) =>
      `${file.name}, line ${line}${column === null ? '' : `, column ${column}`}`;
    const splitter = new JsonSplitter();
    try {
      for await (const piece of readText(file, this.reading))
        for (const record of splitter.split(piece, false)) this.take(file, index, record);
      for (const record of splitter.split('', true)) this.take(file, index, record);
    } catch (error) {
      throw error instanceof MalformedJson ? badText(file, error.line, `: ${error.message}`, SYNTAX_HINT) : error;
    }
  }

  parts(): Part[] {
    return [...this.groups.values()].map(({ omitted, spool }) => {
      spool.flush();
      const [all, natural] = (['stored', 'natural'] as const).map((which) => this.shape.type(which) as StructType);
      const without = ({ fields }: StructType): StructType => ({
        type: 'struct',
        fields: fields.filter(({ name }) => !omitted.includes(nameKey(name))),
      });
      const stored = without(all);
      const place = `{file: file, row: line} AS ${PLACE}`;
      const row = quoteText(rewrittenType(stored));
      const table = `read_json(${quoteFiles([spool.path])}, columns = {file: 'INTEGER', line: 'BIGINT', item: ${row}},
        format = 'newline_delimited', hive_partitioning = false, maximum_object_size = ${Math.max(LEAST_OBJECT_BYTES, spool.longestRow)})`;
      return {
        sql: () => `SELECT ${stored.fields.length > 0 ? 'item.*, ' : ''}${place} FROM ${table}`,
        stored,
        natural: without(natural),
      };
    });
  }

  private take(file: SourceFile, index: number, { line, text }: JsonRecord): void {
    withParsedJson(file, line, text, null, (value) => {
      const row = this.shape.rewrite(value);
      this.spoolFor(value as object).add(`{"file":${index},"line":${line},"item":${row}}`);
    });
  }

  private spoolFor(object: object): RowSpool {
    const keys = this.fillable.length > 0 ? Object.keys(object).map(nameKey) : [];
    const omitted = this.fillable.filter((name) => !keys.includes(name));
    const key = omitted.join('\0');
    if (this.groups.has(key)) return this.groups.get(key)!.spool;
    if (this.groups.size === MAX_GROUPS)
      throw new WrongShape(
        omitted[0],
        `the rows leave out columns with defaults in more than ${MAX_GROUPS} ways`,
        'Write fewer rows at a time.',
      );
    const spool = new RowSpool(this.reading.scratch.newPath('.jsonl'));
    this.groups.set(key, { omitted, spool });
    return spool;
  }
}

/** Explains faults in the text, and those that `use` finds in the value. `column` is that of a CSV cell. */
export function withParsedJson<T>(
  file: SourceFile,
  line: number,
  text: string,
  column: string | null,
  use: (value: unknown) => T,
): T {
  const [place, hint] = column === null ? ['', SYNTAX_HINT] : [`, column ${column}`, 'Write the value as JSON.'];
  try {
    return use(parse(text));
  } catch (error) {
    if (error instanceof WrongShape)
      throw badText(file, line, `, column ${error.column}: ${error.message}`, error.hint);
    // The parser recurses, and runs out of stack.
    if (error instanceof RangeError) throw badText(file, line, `${place}: the value is nested too deeply`, hint);
    if (!(error instanceof SyntaxError)) throw error;
    const [, reason, position] = /^(.*?)(?: at position (\d+))?$/s.exec(error.message)!;
    const before = text.slice(0, Number(position ?? 0));
    const bare = /^-?(NaN|Infinity)/.exec(text.slice(before.replace(/-$/, '').length))?.[0];
    if (bare) {
      const advice = `Write null for a missing value, or "${bare}" in quotes for a float column.`;
      throw badText(
        file,
        line + countLineEnds(before),
        `${place}: JSON has no ${bare}, though Python writes it`,
        advice,
      );
    }
    const problem = `${place}, character ${before.length - before.lastIndexOf('\n')}: ${reason.slice(0, 200)}`;
    throw badText(file, line + countLineEnds(before), problem, hint);
  }
}
