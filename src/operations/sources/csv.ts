import { plural } from '../../figures.js';
import { quoteFiles, quoteName, quoteText } from '../../sql/quoting.js';
import { type DataType, decimalOf } from '../../table/schema.js';
import { PLACE } from '../new-rows/row-errors.js';
import { type CsvHeader, findHeader, LAYOUT_HINT } from './csv-header.js';
import { cellText, CsvParser, type CsvRecord, isBlank, MalformedCsv } from './csv-records.js';
import type { SourceFile } from './find.js';
import { JsonShape, rewrittenType } from './json-shape.js';
import { withParsedJson } from './json.js';
import { nameKey, type Part, type Reading, structOf, TEXT } from './parts.js';
import { badText, readText, RowSpool } from './text-file.js';
import { TypeGuess } from './type-guess.js';

const SAMPLE_LENGTH = 1 << 20;
const LEAST_LINE_BYTES = 1 << 16;
const LEAST_BUFFER_BYTES = 4 << 20;
const NEEDS_QUOTES = /[",]/;

/** Checks the shape of CSV files, and sets their rows aside in one dialect, each with its file and line. */
export class CsvReader {
  private readonly groups = new Map<string, { names: string[]; spool: RowSpool }>();
  private readonly guesses = new Map<string, TypeGuess>();
  /** Of the nested columns, whose cells hold JSON. */
  private readonly shapes = new Map<string, JsonShape>();
  private readonly nulls: Set<string>;

  constructor(private readonly reading: Reading) {
    this.nulls = new Set(reading.options.null?.map((text) => text || '""'));
    const shared = { notation: reading.notation, count: 0, visits: 0 };
    for (const { name, type } of reading.known.fields)
      if (typeof type !== 'string') this.shapes.set(name, new JsonShape(shared, [name], type));
  }

  /** `index` is the file's in `places`. */
  async read(file: SourceFile, index: number): Promise<void> {
    const pieces = readText(file, this.reading);
    try {
      let [start, isWhole] = ['', false];
      while (start.length < SAMPLE_LENGTH && !isWhole) {
        const next = await pieces.next();
        if (next.done) isWhole = true;
        else start += next.value;
      }
      const header = findHeader(file, start, isWhole, this.reading);
      if (!header) return;
      this.reading.places[index] = (line, column) => `${file.name}, line ${line}${columnPlace(header.names, column)}`;
      const { spool, take } = this.rowTaker(file, index, header);
      const parser = new CsvParser(header.delimiter, header.record ? header.lastLine - 1 : header.lastLine);
      for (const record of parser.parse(start, false)) take(record);
      for await (const piece of pieces) for (const record of parser.parse(piece, false)) take(record);
      for (const record of parser.parse('', true)) take(record);
      spool.flush();
    } catch (error) {
      if (!(error instanceof MalformedCsv)) throw error;
      const hint =
        'Inside a quoted cell, write a quote twice. If the cells are parted by something else, give --delimiter.';
      throw badText(file, error.line, `, column ${error.column}: ${error.message}`, hint);
    } finally {
      await pieces.return(undefined);
    }
  }

  parts(): Part[] {
    for (const guess of this.guesses.values()) guess.assertUnambiguous(this.reading.warnings);
    return [...this.groups.values()].map(({ names, spool }) => {
      const columns = ["file: 'INTEGER'", "line: 'BIGINT'", ...names.map((_, at) => `c${at}: 'VARCHAR'`)];
      const lineBytes = Math.max(LEAST_LINE_BYTES, spool.longestRow);
      const table = `read_csv(${quoteFiles([spool.path])}, columns = {${columns.join(', ')}}, auto_detect = false, header = false,
        delim = ',', quote = '"', escape = '"', new_line = ${quoteText('\\n')}, allow_quoted_nulls = false, hive_partitioning = false,
        max_line_size = ${lineBytes}, buffer_size = ${Math.max(LEAST_BUFFER_BYTES, 2 * lineBytes)})`;
      const stored = names.map((name) => this.shapes.get(name)?.type('stored') ?? TEXT);
      const natural = (name: string): DataType =>
        this.shapes.get(name)?.type('natural') ?? this.guesses.get(nameKey(name))?.type() ?? 'void';
      const values = [
        ...stored.map((type, at) =>
          type === TEXT ? `c${at}` : `CAST(CAST(c${at} AS JSON) AS ${rewrittenType(type)})`,
        ),
        '{file: file, row: line}',
      ];
      return {
        sql: () =>
          `FROM (SELECT ${values.join(', ')} FROM ${table}) AS cells(${[...names.map(quoteName), PLACE].join(', ')})`,
        stored: structOf(names.map((name, at) => [name, stored[at]])),
        natural: structOf(names.map((name) => [name, natural(name)])),
      };
    });
  }

  private rowTaker(
    file: SourceFile,
    index: number,
    header: CsvHeader,
  ): { spool: RowSpool; take: (record: CsvRecord) => void } {
    const { names, lastLine } = header;
    const { nulls } = this;
    const named = names.filter(Boolean);
    const key = JSON.stringify(named);
    if (!this.groups.has(key))
      this.groups.set(key, { names: named, spool: new RowSpool(this.reading.scratch.newPath('.csv')) });
    const { spool } = this.groups.get(key)!;
    const guesses = names.map((name) => this.guessFor(name, header.delimiter));
    const shapes = names.map((name) => this.shapes.get(name));
    // The header shows whether a space follows each delimiter.
    const isSpaced = header.record?.cells.slice(1).every((cell) => /^ \S/.test(cell)) ?? false;
    const take = (record: CsvRecord): void => {
      const { line, cells } = record;
      if (line <= lastLine || isBlank(record)) return;
      assertShape(file, header, record);
      let row = `${index},${line}`;
      for (let at = 0; at < cells.length; at++) {
        const cell = isSpaced && at > 0 && cells[at][0] === ' ' ? cells[at].slice(1) : cells[at];
        if (names[at] === '') assertEmpty(file, line, at, cell);
        else if (cell === '' || (nulls.size > 0 && nulls.has(cell))) row += ',';
        else if (shapes[at]) {
          const json = withParsedJson(file, line, cellText(cell).trim() || 'null', names[at], (value) =>
            shapes[at]!.rewrite(value),
          );
          row += json === 'null' ? ',' : `,${quoted(json)}`;
        } else {
          guesses[at]?.addCell(cellText(cell), file, line);
          row += cell[0] !== '"' && NEEDS_QUOTES.test(cell) ? `,${quoted(cell)}` : `,${cell}`;
        }
      }
      spool.add(row);
    };
    return { spool, take };
  }

  /** A column of a known type is watched only where a point may part thousands. */
  private guessFor(name: string, delimiter: string): TypeGuess | undefined {
    const { known, notation } = this.reading;
    const type = known.fields.find((field) => field.name === name)?.type;
    const isFraction = type === 'float' || type === 'double' || (type !== undefined && decimalOf(type) !== null);
    if (name === '' || (type !== undefined && !(isFraction && delimiter === ';'))) return undefined;
    if (!this.guesses.has(nameKey(name)))
      this.guesses.set(nameKey(name), new TypeGuess(notation, { name, delimiter, isKnown: isFraction }));
    return this.guesses.get(nameKey(name));
  }
}

function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

function columnPlace(names: string[], column: string | null): string {
  if (column === null) return '';
  const at = names.findIndex((name) => nameKey(name) === nameKey(column));
  return at < 0 ? `, column ${column}` : `, column ${at + 1} (${column})`;
}

function assertShape(file: SourceFile, { names, record: header }: CsvHeader, { line, cells }: CsvRecord): void {
  if (cells.length !== names.length) {
    const expected = header ? `the header on line ${header.line} has` : 'the columns number';
    const problem = `, column ${Math.min(cells.length, names.length) + 1}: the row has ${plural(cells.length, 'cell')}, but ${expected} ${names.length}`;
    throw badText(
      file,
      line,
      problem,
      `Correct the row, and quote a cell that holds the delimiter. If the header is wrong: ${LAYOUT_HINT}`,
    );
  }
  if (
    header &&
    cells.length > 1 &&
    cells[1] === header.cells[1] &&
    cells.every((cell, at) => cell.replace('\ufeff', '') === header.cells[at])
  )
    throw badText(
      file,
      line,
      ': the header is repeated',
      'Remove that line, or give the files that were joined one by one.',
    );
}

function assertEmpty(file: SourceFile, line: number, at: number, cell: string): void {
  if (cellText(cell).trim() === '') return;
  const hint = `Name that column in the header, or remove it. If the header is wrong: ${LAYOUT_HINT}`;
  throw badText(file, line, `, column ${at + 1}: the cell has a value, but the header gives its column no name`, hint);
}
