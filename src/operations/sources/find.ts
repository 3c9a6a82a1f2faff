// From the SOURCE arguments to tables and files.
import { basename, join, resolve } from 'node:path';
import { DeltactlError } from '../../errors.js';
import { plural } from '../../figures.js';
import { MAGIC } from '../../parquet/format.js';
import { isStoreUrl } from '../../storage/address.js';
import { magicOf } from '../../storage/blocks.js';
import { copyStream, inputKind, STANDARD_INPUT } from '../../storage/input-files.js';
import { openStorage } from '../../storage/open.js';
import type { ScratchFolder } from '../../storage/scratch-folder.js';
import type { Storage } from '../../storage/storage.js';
import { LOG_FOLDER } from '../../table/log-listing.js';
import { pairsOf } from '../convert/partitioning.js';
import { SOURCE_FORMATS, type SourceOptions } from './options.js';
import { fetchRemoteFiles, isRemoteFile, splitUrl } from './remote-files.js';

const GLOB = /[*?[{]/;
const FORMAT_HINT = `Add --format with one of ${SOURCE_FORMATS.join(', ')}.`;

type Format = 'parquet' | 'csv' | 'json';
const EXTENSIONS = new Map<string, Format>([
  ...['parquet', 'parq', 'pq'].map((name) => [name, 'parquet'] as const),
  ...['csv', 'tsv', 'tab', 'psv'].map((name) => [name, 'csv'] as const),
  ...['json', 'jsonl', 'ndjson'].map((name) => [name, 'json'] as const),
]);

export interface SourceFile {
  /** Absolute, and local once `findSources` returns. */
  path: string;
  /** As messages call it. */
  name: string;
  format: Format;
  /** From the `key=value` folders between the SOURCE and the file. */
  folderValues: [name: string, text: string | null][];
}

export interface Sources {
  tables: Storage[];
  files: SourceFile[];
}

/** Streams and files in object stores are copied to `scratch`, so that a command can read them again after a conflict. */
export async function findSources(
  locations: string[],
  options: SourceOptions,
  scratch: ScratchFolder,
  signal: AbortSignal,
  warnings: Set<string>,
): Promise<Sources> {
  const sources: Sources = { tables: [], files: [] };
  for (const location of locations) {
    if (isStoreUrl(location)) {
      await findInStore(openStorage(location), sources, options, warnings);
      continue;
    }
    const kind = inputKind(location);
    if (kind === 'stream') sources.files.push(await spool(location, options, scratch, signal));
    else if (kind === 'file') sources.files.push(await namedFile(location, location, options));
    else if (kind === null && GLOB.test(location))
      sources.files = sources.files.concat(await matchingFiles(location, options, warnings));
    else {
      const storage = openStorage(location);
      if (await storage.hasFolder(LOG_FOLDER)) sources.tables.push(storage);
      else if (inputKind(storage.location) === 'file')
        sources.files.push(await namedFile(storage.location, location, options));
      else
        sources.files = sources.files.concat(await folderFiles(kind ? location : storage.location, options, warnings));
    }
  }
  assertDistinct([...sources.tables.map(({ location }) => location), ...sources.files.map(({ path }) => path)]);
  await fetchRemoteFiles(sources.files, scratch, signal);
  return sources;
}

async function findInStore(
  storage: Storage,
  sources: Sources,
  options: SourceOptions,
  warnings: Set<string>,
): Promise<void> {
  const { location } = storage;
  if (await storage.hasFolder(LOG_FOLDER)) sources.tables.push(storage);
  else if (await isRemoteFile(storage)) sources.files.push(await namedFile(location, location, options));
  else if (await storage.hasFolder('.'))
    sources.files = sources.files.concat(await folderFiles(location, options, warnings));
  else if (GLOB.test(location)) sources.files = sources.files.concat(await matchingFiles(location, options, warnings));
  else throw absent(location);
}

async function spool(
  location: string,
  options: SourceOptions,
  scratch: ScratchFolder,
  signal: AbortSignal,
): Promise<SourceFile> {
  const name = location === STANDARD_INPUT ? 'standard input' : location;
  const format = formatByName(options.format ? `.${options.format}` : location);
  if (!format) throw badSource(`The format of ${name} is not known.`, FORMAT_HINT);
  const path = scratch.newPath(/\.gz$/i.test(location) ? '.gz' : '');
  await copyStream(location, path, signal);
  return { path, name, format, folderValues: [] };
}

async function namedFile(path: string, name: string, options: SourceOptions): Promise<SourceFile> {
  const format = formatByName(options.format ? `.${options.format}` : path) ?? (await formatByContent(path));
  if (!format) throw badSource(`The name of ${name} does not tell its format.`, FORMAT_HINT);
  return { path: absolute(path), name, format, folderValues: [] };
}

async function matchingFiles(glob: string, options: SourceOptions, warnings: Set<string>): Promise<SourceFile[]> {
  const { default: picomatch } = await import('picomatch');
  const { base, glob: pattern } = picomatch.scan(glob, { nonegate: true });
  const isMatch = picomatch(pattern || '*', { nonegate: true });
  const depth = pattern.includes('**') ? Infinity : pattern.split('/').length;
  const root = base || '.';
  // As in a shell, a match that is a folder stands for all that is in it.
  const paths = await walk(root, [], depth, (steps) => isMatch(steps.join('/')));
  const files = await foundFiles(root, paths, options, warnings);
  if (files.length === 0)
    throw badSource(`No file to read matches ${glob}.`, 'Check the pattern and the current folder.');
  return files;
}

async function folderFiles(folder: string, options: SourceOptions, warnings: Set<string>): Promise<SourceFile[]> {
  if (!isStoreUrl(folder) && !inputKind(folder)) throw absent(folder);
  const files = await foundFiles(folder, await walk(folder, [], 0, () => true), options, warnings);
  if (files.length === 0) throw badSource(`${folder} holds no file to read.`, FORMAT_HINT);
  const formats = new Set(files.map(({ format }) => format));
  if (formats.size === 1) return files;
  const hint = 'Add --format to read only the files of one format, or give a glob.';
  throw badSource(`${folder} holds ${plural(formats.size, 'kind')} of files: ${[...formats].sort().join(', ')}.`, hint);
}

/** The steps to each file that matches or is in a folder that does. Matches are sought `depth` steps deep. */
async function walk(
  root: string,
  steps: string[],
  depth: number,
  matches: (steps: string[]) => boolean,
): Promise<string[][]> {
  const folder = below(root, steps);
  const entries = isStoreUrl(folder) ? await openStorage(folder).entries('.') : null;
  const kinds = entries && new Map(entries.map(({ name, kind }) => [name, kind]));
  const names = kinds ? [...kinds.keys()] : await openStorage('/').list(resolve(folder));
  if (names.includes(LOG_FOLDER) && (steps.length > 0 || depth === 0)) {
    const hint = 'Give that table as a SOURCE of its own: its folder also holds rows that it has removed.';
    throw badSource(`${folder} is a Delta table.`, hint);
  }
  const found: string[][][] = [];
  // Spark's markers and unfinished work start with these.
  for (const name of names.filter((candidate) => !/^(\.|_[^=]*$)/.test(candidate)).sort()) {
    const path = [...steps, name];
    const kind = kinds ? kinds.get(name) : inputKind(join(folder, name));
    if (kind === 'file' && matches(path)) found.push([path]);
    else if (kind === 'folder' && matches(path)) found.push(await walk(root, path, 0, () => true));
    else if (kind === 'folder' && path.length < depth) found.push(await walk(root, path, depth, matches));
  }
  return found.flat();
}

/** A file that is something else is left out, with a warning. */
async function foundFiles(
  root: string,
  paths: string[][],
  options: SourceOptions,
  warnings: Set<string>,
): Promise<SourceFile[]> {
  const wanted = options.format && formatByName(`.${options.format}`);
  const files: SourceFile[] = [];
  for (const steps of paths) {
    const name = below(root, steps);
    const format = formatByName(name) ?? wanted ?? (await formatByContent(name));
    if (format && format === (wanted ?? format))
      files.push({ path: absolute(name), name, format, folderValues: pairsOf(steps.slice(0, -1).join('/')) });
    else warnings.add(`${name} was left out: it is not ${options.format ?? 'Parquet, CSV or JSON'}, by its name.`);
  }
  return files;
}

function formatByName(path: string): Format | undefined {
  return EXTENSIONS.get(/\.(\w+?)(\.gz)?$/.exec(basename(path).toLowerCase())?.[1] ?? '');
}

async function formatByContent(path: string): Promise<Format | undefined> {
  const magic = await (isStoreUrl(path) ? magicOf(...splitUrl(path)) : magicOf(openStorage('/'), resolve(path)));
  return magic === MAGIC.toString('latin1') ? 'parquet' : undefined;
}

function below(root: string, steps: string[]): string {
  return isStoreUrl(root) ? [root, ...steps].join('/') : join(root, ...steps);
}

function absolute(path: string): string {
  return isStoreUrl(path) ? path : resolve(path);
}

function absent(location: string): DeltactlError {
  return badSource(`${location} does not exist.`, 'Give files, a folder, a glob, a Delta table or -.');
}

function assertDistinct(paths: string[]): void {
  const seen = new Set<string>();
  for (const path of paths) {
    if (seen.has(path))
      throw badSource(`${path} is given twice, which would double its rows.`, 'Name each source once.');
    seen.add(path);
  }
}

function badSource(message: string, hint: string): DeltactlError {
  return new DeltactlError('bad-argument', message, hint);
}
