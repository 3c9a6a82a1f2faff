// Proves that no file of a table holds the rows that a predicate describes, or says where they still are.
import { isUtf8 } from 'node:buffer';
import { DeltactlError, hasCode, messageOf } from '../../../errors.js';
import { uriOf } from '../../../data/file-names.js';
import { plural } from '../../../figures.js';
import type { ResourceOptions } from '../../../rewrite/resources.js';
import { Engine } from '../../../sql/engine.js';
import type { AddFile } from '../../../table/actions.js';
import { LOG_FOLDER } from '../../../table/log-listing.js';
import type { Table } from '../../../table/table.js';
import { ICEBERG_FOLDER } from '../../../table/uniform.js';
import { takeTurn } from '../../../turns.js';
import type { Context } from '../../context.js';
import { type Content, contentsOf, listEverything } from './inventory.js';
import { checkpointRecords, icebergRecords, jsonRecords } from './metadata-records.js';
import { MetadataSearch, type MetadataTraces, partitionInPath, storedPath } from './metadata-search.js';
import { found, inOrderOfFixes, notSearched, type Remnant } from './problems.js';
import { type RowOutcome, RowSearch } from './row-search.js';
import { soughtUnderEachSchema } from './schemas.js';
import type { Sought } from './sought.js';
import { UnusedEntrySearch } from './unused-entries.js';

const MAX_TEXT_BYTES = 32 << 20;

export interface Absence {
  findings: Remnant[];
  numFilesSearched: number;
}

export async function proveAbsence(
  table: Table,
  predicate: string,
  resources: ResourceOptions,
  context: Context,
): Promise<Absence> {
  const sought = await soughtUnderEachSchema(table, predicate, context);
  return Engine.with(resources, context, (engine) => new Search(table, sought, engine, context).run());
}

class Search {
  private readonly findings: Remnant[] = [];
  private readonly metadata: MetadataSearch;
  private readonly rowSearches: RowSearch[];

  constructor(
    private readonly table: Table,
    private readonly sought: Sought[],
    engine: Engine,
    private readonly context: Context,
  ) {
    this.metadata = new MetadataSearch(table.storage, sought);
    this.rowSearches = sought.map((one) => new RowSearch(engine, table.storage, one));
  }

  async run(): Promise<Absence> {
    const { table, context, findings } = this;
    const { files, folders, otherTables } = await listEverything(table.storage, context);
    for (const folder of otherTables) table.warnings.add(`${folder} is a table of its own, and was not searched.`);
    const dataFiles: string[] = [];
    const traced = new Map<string, MetadataTraces>();
    const visit = async (paths: string[]): Promise<void> => {
      context.progress.start('Searching metadata', paths.length, 'files');
      for await (const [path, content] of contentsOf(table.storage, paths)) {
        await takeTurn(context);
        context.progress.advance(1);
        if (content instanceof Error) findings.push(notSearched(path, content.message));
        else if (content === 'parquet' && !isInLog(path)) dataFiles.push(path);
        else if (content !== 'valueless') await this.searchMetadata(path, content, traced);
      }
    };
    await visit(files);
    // The log can name files elsewhere, as that of a shallow clone does.
    const listed = new Set(files);
    const elsewhere = [...this.metadata.namedFiles.keys()].filter((path) => !listed.has(path));
    await visit(elsewhere);

    const innocent = await this.searchRows(dataFiles);
    for (const [path, traces] of traced) this.judge(path, traces, innocent);
    for (const folder of folders) this.searchName(folder);
    return { findings: inOrderOfFixes(findings), numFilesSearched: new Set([...files, ...dataFiles]).size };
  }

  private async searchMetadata(path: string, content: Content, traced: Map<string, MetadataTraces>): Promise<void> {
    const { metadata, table } = this;
    const traces: MetadataTraces = { places: new Set(), doubts: new Map() };
    try {
      if (content === 'parquet')
        for await (const records of checkpointRecords(table.storage, path)) metadata.search(records, traces);
      else if (content === 'avro' && isInIceberg(path))
        for (const { definition } of this.sought)
          metadata.search(await icebergRecords(table.storage, path, definition), traces, 'iceberg');
      else if (isInLog(path) || (isInIceberg(path) && /\.(json|text)$/.test(path)))
        for (const record of jsonRecords(await table.storage.read(path))) metadata.search(record, traces);
      else await this.searchText(path);
    } catch (error) {
      this.context.signal.throwIfAborted();
      this.findings.push(
        notSearched(path, error instanceof SyntaxError ? 'it is not complete JSON' : messageOf(error)),
      );
    }
    if (traces.places.size + traces.doubts.size > 0) traced.set(path, traces);
  }

  /** A file that someone has left in the folder, such as notes or an export. */
  private async searchText(path: string): Promise<void> {
    const { storage } = this.table;
    const bytes = ((await storage.stat(path))?.size ?? 0) <= MAX_TEXT_BYTES && (await storage.read(path));
    if (!bytes || !isUtf8(bytes) || bytes.includes(0)) throw new Error('it is neither Parquet nor a short text');
    if (!this.metadata.namesValues) throw new Error('it is text, and the predicate names no value to look for');
    if (this.metadata.mentions(String(bytes), true))
      this.findings.push(found('other-file', path, 'mentions the value'));
  }

  /** Returns the files that were searched and hold no matching row. */
  private async searchRows(paths: string[]): Promise<Set<string>> {
    const { context, metadata } = this;
    const outcomes = new Map<string, RowOutcome>();
    const unusedEntries = new Map<string, Remnant>();
    context.progress.start('Searching rows', paths.length * this.sought.length, 'files');
    for (const [index, { narrowed }] of this.sought.entries()) {
      const files = paths.flatMap((path) => {
        const partitionValues = metadata.namedFiles.get(path) ?? partitionInPath(path, narrowed);
        return partitionValues ? { stored: path, path: uriOf(path), partitionValues } : [];
      });
      const counts = await this.rowSearches[index].count(files, (done) => context.progress.advance(done));
      files.forEach(({ stored }, at) => outcomes.set(stored, combined(outcomes.get(stored), counts[at])));
      const entrySearch = new UnusedEntrySearch(this.table.storage, this.sought[index]);
      const clean = files.filter((_, at) => counts[at] === 0);
      for (const { stored } of clean) {
        await takeTurn(context);
        const remnant = await entrySearch.remnantIn(stored);
        if (remnant) unusedEntries.set(stored, remnant);
      }
    }
    const matching = paths.filter((path) => typeof outcomes.get(path) === 'number' && outcomes.get(path) !== 0);
    const live = await this.liveFilesAmong(new Set(matching));
    for (const path of paths) {
      const outcome = outcomes.get(path);
      if (outcome === undefined) this.findings.push(notSearched(path, 'nothing says which partition it belongs to'));
      else if (typeof outcome !== 'number') this.findings.push(notSearched(path, outcome.message));
      else if (outcome > 0) this.findings.push(await this.describeRows(path, outcome, live.get(path)));
      else if (unusedEntries.has(path)) this.findings.push(unusedEntries.get(path)!);
    }
    return new Set(paths.filter((path) => outcomes.get(path) === 0));
  }

  private async liveFilesAmong(paths: Set<string>): Promise<Map<string, AddFile>> {
    const { table } = this;
    const live = new Map<string, AddFile>();
    if (paths.size === 0) return live;
    await table.withSnapshot(table.listing.latest, async (snapshot) => {
      for await (const batch of (await snapshot.files()).stream())
        for (const add of batch) {
          const path = storedPath(table.storage, add.path);
          if (paths.has(path)) live.set(path, add);
        }
    });
    return live;
  }

  private async describeRows(path: string, count: number, add: AddFile | undefined): Promise<Remnant> {
    const holds = `holds ${plural(count, 'matching row')}`;
    if (path.startsWith('_change_data/')) return found('change-file', path, holds);
    if (!add) return found(this.metadata.namedFiles.has(path) ? 'removed-file' : 'orphaned-file', path, holds);
    const [visible] = await this.rowSearches[0].count([add]);
    return found(visible === 0 ? 'hidden-rows' : 'live-file', path, holds);
  }

  private judge(path: string, { places, doubts }: MetadataTraces, innocent: Set<string>): void {
    const traces = [...doubts].flatMap(([file, trace]) => (innocent.has(file) ? [] : trace));
    const all = [...new Set([...places, ...(traces.includes('bound') ? ['statistics or partition values'] : [])])];
    if (all.length > 0)
      this.findings.push(
        found(isInLog(path) ? 'log' : 'iceberg-metadata', path, `has the value in its ${all.join(' and ')}`),
      );
    else if (traces.length > 0)
      this.findings.push(
        notSearched(path, 'this predicate cannot be held against the statistics of files that are gone'),
      );
  }

  private searchName(folder: string): void {
    const isNamed = (one: Sought): boolean => {
      const partitionValues = partitionInPath(folder, one.narrowed);
      return partitionValues !== null && one.traceIn({ partitionValues }) === 'value';
    };
    if (this.sought.some(isNamed)) this.findings.push(found('folder-name', folder, 'has the value in its name'));
  }
}

function isInLog(path: string): boolean {
  return path.startsWith(`${LOG_FOLDER}/`);
}

function isInIceberg(path: string): boolean {
  return path.startsWith(`${ICEBERG_FOLDER}/`);
}

/** A file fits only some of the schemas that the table has had. Any other failure leaves it in doubt. */
function combined(earlier: RowOutcome | undefined, later: RowOutcome): RowOutcome {
  const rank = (outcome: RowOutcome | undefined): number => {
    if (outcome === undefined) return -2;
    if (outcome instanceof DeltactlError) return hasCode(outcome, 'unsafe') ? -1 : 0.5;
    return outcome;
  };
  return rank(later) > rank(earlier) ? later : earlier!;
}
