// Partition columns and values, from folder names such as `day=2026-03-01`.
import { isUtf8 } from 'node:buffer';
import { NULL_FOLDER } from '../../data/file-names.js';
import { DeltactlError } from '../../errors.js';
import { fitsInteger } from '../../table/predicate/casts.js';
import { formatDecimal, isIntegerType, parseScalar } from '../../table/scalars.js';
import {
  decimalOf,
  DECLARED_TYPE,
  formatType,
  parseColumnList,
  samePath,
  type StructField,
  type StructType,
} from '../../table/schema.js';
import { formatMicros, MICROS_PER_DAY, parseDateTime } from '../../table/times.js';
import { parseColumns, withDeclaredTypes } from '../../table/type-text.js';

type Pair = [name: string, text: string | null];

/** A column of `--partition-by` that is given no type. */
const NAME = /^\s*([\p{L}\p{M}\p{N}_]+|`[^`]+`)\s*$/u;

export interface Partitioning {
  fields: StructField[];
  /** As the log spells them, in the order of `fields`, by `folderOf` a file. */
  values: Map<string, (string | null)[]>;
}

export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}

/** `given` is `--partition-by`. Without a type there, a column has the one in the files, if they store it too. */
export function readPartitioning(
  paths: string[],
  stored: StructType,
  given: string | undefined,
  timeZone: string,
  warnings: Set<string>,
): Partitioning {
  const folders = new Map(paths.map((path) => [folderOf(path), path]));
  const pairs = new Map([...folders.keys()].map((folder) => [folder, pairsOf(folder)]));
  const isBare = given !== undefined && given.split(',').every((name) => NAME.test(name));
  const declared = given === undefined || isBare ? null : parseColumns(given).fields;
  const [[firstFolder, firstPairs]] = pairs;
  const names =
    declared?.map(({ name }) => name) ?? parseColumnList(given ?? '')?.flat() ?? firstPairs.map(([name]) => name);
  for (const [folder, own] of pairs) {
    const found = own.map(([name]) => name);
    if (samePath(found, names)) continue;
    const other = given === undefined ? folders.get(firstFolder) : '--partition-by';
    const list = (columns: string[]): string => columns.join(', ') || 'no column';
    throw new DeltactlError(
      given === undefined ? 'unsafe' : 'bad-argument',
      `The folders of ${folders.get(folder)} name ${list(found)}, but ${other} names ${list(names)}.`,
      'Every file must be below NAME=VALUE folders for the same columns, in the same order.',
    );
  }
  const fields = names.map((name, index): StructField => {
    const twin = stored.fields.find((field) => samePath([field.name], [name]) && field.type !== 'void');
    const texts = (): string[] => [...pairs.values()].flatMap((own) => own[index][1] || []);
    return declared?.[index] ?? twin ?? { name, type: inferType(texts()), nullable: true, metadata: {} };
  });
  const spell = (folder: string, field: StructField, text: string | null): string | null => {
    if (text === '') warnings.add(`${field.name} is empty in some folder names. Delta reads that as null.`);
    if (text === 'NULL' && field.type === 'string')
      warnings.add(
        `${field.name}=NULL was taken as text. If it means null, rename the folder to ${field.name}=${NULL_FOLDER}.`,
      );
    const value = !text || (text === 'NULL' && field.type !== 'string') ? null : spelling(text, field, timeZone);
    if (value !== undefined && (value !== null || field.nullable)) return value;
    const type = value === null ? 'NOT NULL' : formatType(withDeclaredTypes(field).type);
    throw new DeltactlError(
      'bad-value',
      `The folder ${folder} does not hold a value of ${field.name}, which is ${type}.`,
      'Give --partition-by a type that holds every value exactly, such as STRING.',
    );
  };
  const values = [...pairs].map(
    ([folder, own]) => [folder, own.map(([, text], at) => spell(folder, fields[at], text))] as const,
  );
  return { fields, values: new Map(values) };
}

/** Folders without `=` only group files. */
export function pairsOf(folder: string): Pair[] {
  return folder.split('/').flatMap((step): Pair[] => {
    const at = step.indexOf('=');
    const text = step.slice(at + 1);
    return at > 0 ? [[unescapeName(step.slice(0, at)), text === NULL_FOLDER ? null : unescapeName(text)]] : [];
  });
}

/** Arrow and DuckDB escape the bytes of UTF-8, and Hive single characters. A stray `%` stands for itself. */
function unescapeName(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    const bytes = Buffer.from(escapes.replaceAll('%', ''), 'hex');
    return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
  });
}

/** A type other than text only if it gives every value back letter for letter, so that `007` stays `007`. */
function inferType(texts: string[]): string {
  const fits = (type: string): boolean => texts.every((text) => spelling(text, { type, metadata: {} }, 'UTC') === text);
  return (texts.length > 0 && ['integer', 'long', 'date'].find(fits)) || 'string';
}

/** Undefined unless the type holds the value exactly. */
function spelling(
  text: string,
  { type, metadata }: Pick<StructField, 'type' | 'metadata'>,
  timeZone: string,
): string | undefined {
  const value = parseScalar(text, type, timeZone);
  if (typeof value === 'string') {
    const limit = /\d+/.exec(String(metadata[DECLARED_TYPE]));
    return limit && [...value].length > Number(limit[0]) ? undefined : value;
  }
  if (typeof value === 'number')
    return /^\s*0[box]/i.test(text)
      ? undefined
      : Object.is(value, -0)
        ? '-0.0'
        : String(Number.isFinite(value) ? Number(text) : value);
  if (typeof value !== 'bigint') return value?.toString();
  if (isIntegerType(type)) return fitsInteger(value, type as string) ? String(value) : undefined;
  const decimal = decimalOf(type);
  if (decimal)
    return String(value).replace('-', '').length <= decimal.precision ? formatDecimal(value, decimal.scale) : undefined;
  const { wallMicros, offsetMinutes } = parseDateTime(text)!;
  if (/[.,]\d{6}0*[1-9]/.test(text) || (offsetMinutes !== null && type !== 'timestamp')) return undefined;
  if (type === 'date')
    return wallMicros === value * MICROS_PER_DAY ? formatMicros(wallMicros)?.slice(0, 10) : undefined;
  const time = formatMicros(value)?.padEnd(26, '0');
  return type === 'timestamp' ? time && `${time}Z` : time?.replace('T', ' ');
}
