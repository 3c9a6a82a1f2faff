// Finds the delimiter and the header in the first lines of a CSV file.
import { DeltactlError } from '../../errors.js';
import { cellText, CsvParser, type CsvRecord, isBlank, MalformedCsv } from './csv-records.js';
import type { SourceFile } from './find.js';
import { nameKey, type Reading } from './parts.js';
import { badText, MAX_COLUMNS } from './text-file.js';

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLE_RECORDS = 100;
const LABELS = '_c0';
/** A number or a date, which is hardly a column's name. */
const DATA = /^[+-]?\d[\d\s.,:/TZ+-]*$/;

export const LAYOUT_HINT = 'Give --delimiter, or --skip-lines with the number of lines above the header.';

export interface CsvHeader {
  delimiter: string;
  /** Known columns as the table spells them; empty for a column without a name. */
  names: string[];
  /** Null with `--no-header`. */
  record: CsvRecord | null;
  /** Rows start after this line. */
  lastLine: number;
}

interface Candidate {
  delimiter: string;
  records: CsvRecord[];
  /** The header's place among the records. */
  index: number;
  /** Compared in order. */
  merits: number[];
}

/** Null for a file without any text. */
export function findHeader(file: SourceFile, start: string, isWhole: boolean, reading: Reading): CsvHeader | null {
  const { options, known, warnings } = reading;
  // Excel's way of naming the delimiter.
  const declared = /^"?sep=(.)"?[\r\n]/i.exec(start)?.[1];
  const given = options.delimiter ?? declared ?? (options.format === 'tsv' ? '\t' : undefined);
  const skipped = options.skipLines ?? (declared ? 1 : 0);
  const spellings = new Map(known.fields.map(({ name }) => [nameKey(name), name]));
  const spelling = (cell: string): string | undefined =>
    spellings.get(nameKey(cellText(cell))) ?? spellings.get(nameKey(cellText(cell).trim()));
  const isFixed = options.skipLines !== undefined || options.header === false;
  const [best] = (given ? [given] : DELIMITERS)
    .map((delimiter) => judge(delimiter, sample(start, isWhole, delimiter, skipped), isFixed, spelling))
    .sort((a, b) => a.merits.reduce((order, merit, at) => order || b.merits[at] - merit, 0));
  const { delimiter, records, index } = best;
  if (options.header === false) return { delimiter, names: declaredNames(reading), record: null, lastLine: skipped };
  const record = records.at(index);
  if (!record) {
    if (
      isWhole &&
      start
        .split(/\r\n?|\n/)
        .slice(skipped)
        .every((line) => /^[\s,;|]*$/.test(line))
    )
      return null;
    throw badText(file, skipped + 1, ': no header starts here, or its quotes are not closed', LAYOUT_HINT);
  }
  const names = record.cells.map((cell) => spelling(cell) ?? cellText(cell).trim());
  // pandas and R leave the column of row labels without a name. Spark calls it so.
  const hasLabels = records.slice(index + 1).some(({ cells }) => cellText(cells[0]).trim() !== '');
  if (names.length > 1 && names.lastIndexOf('') === 0 && hasLabels && (spellings.size === 0 || spellings.has(LABELS))) {
    names[0] = LABELS;
    if (spellings.size === 0) warnings.add(`The first column of ${file.name} has no name, so it is called ${LABELS}.`);
  }
  assertNames(file, record, names, isFixed || best.merits[0] > 0);
  if (index > 0)
    warnings.add(`The text above the header, line ${record.line} of ${file.name}, was left out as a title.`);
  return { delimiter, names, record, lastLine: record.line };
}

/** The first records that are not blank, as far as they can be read with this delimiter. */
function sample(start: string, isWhole: boolean, delimiter: string, skipped: number): CsvRecord[] {
  const records: CsvRecord[] = [];
  try {
    for (const record of new CsvParser(delimiter, skipped).parse(start, isWhole))
      if (!isBlank(record) && records.push(record) === SAMPLE_RECORDS) break;
  } catch (error) {
    if (!(error instanceof MalformedCsv)) throw error;
  }
  return records;
}

/** The header is the first line that names a known column, else the first that is more than a title. */
function judge(
  delimiter: string,
  records: CsvRecord[],
  isFixed: boolean,
  spelling: (cell: string) => string | undefined,
): Candidate {
  const knownCount = (record?: CsvRecord): number => record?.cells.filter(spelling).length ?? 0;
  const filled = ({ cells }: CsvRecord): number => cells.filter((cell) => cellText(cell).trim() !== '').length;
  const agreement = (at: number): number =>
    records.slice(at).filter(({ cells }) => cells.length === records[at].cells.length).length /
    (records.length - at || 1);
  // Lines as full as the header may be rows, and must never be dropped.
  const isBelowTitle = (at: number): boolean =>
    filled(records[at]) === 1 ? at <= 1 : records.slice(0, at).every((above) => filled(above) < filled(records[at]));
  const named = records.findIndex(
    (record, at) => knownCount(record) > 0 && isBelowTitle(at) && (knownCount(record) > 1 || agreement(at) >= 0.5),
  );
  const wide = records.findIndex(
    (record) => filled(record) > 1 || (record.cells.length > 1 && cellText(record.cells[0]).trim() === ''),
  );
  const isTitled = wide > 0 && wide < records.length - 1 && agreement(wide) > 0.5;
  const index = isFixed ? 0 : named >= 0 ? named : isTitled ? wide : 0;
  const width = records.at(index)?.cells.length ?? 0;
  return {
    delimiter,
    records,
    index,
    merits: [knownCount(records.at(index)), Number(width > 1), agreement(index), -index, width],
  };
}

function declaredNames({ options, known }: Reading): string[] {
  const { fields } = options.schema ?? known;
  if (fields.length > 0) return fields.map(({ name }) => name);
  throw new DeltactlError(
    'bad-argument',
    'With --no-header, nothing names the columns.',
    'Add --schema with all of them, in order.',
  );
}

function assertNames(file: SourceFile, { line }: CsvRecord, names: string[], isCertain: boolean): void {
  if (names.length > MAX_COLUMNS)
    throw badText(file, line, `: the header has more than ${MAX_COLUMNS} columns`, LAYOUT_HINT);
  const seen = new Set<string>();
  for (const [at, name] of names.entries()) {
    if (!isCertain && DATA.test(name)) {
      const hint = `If the file has no header, add --no-header and --schema. If these are the names, add --skip-lines ${line - 1}.`;
      throw badText(file, line, `, column ${at + 1}: "${name}" looks like a value, not like a column's name`, hint);
    }
    if (name !== '' && seen.has(nameKey(name)))
      throw badText(file, line, `, column ${at + 1}: the header names ${name} twice`, 'Rename one of the columns.');
    seen.add(nameKey(name));
  }
}
