// Brings the Iceberg metadata up to a version of the Delta table.
import { hasCode } from '../errors.js';
import type { Definition } from '../table/definition.js';
import { logPath } from '../table/log-listing.js';
import type { Table } from '../table/table.js';
import { changesBetween, fingerprintOf } from './delta-log.js';
import { addDroppedNames } from './dropped-names.js';
import { MetadataFolder, metadataPath } from './folder.js';
import {
  DELTA_VERSION,
  describeTable,
  FINGERPRINT,
  isSameTable,
  keepsTypes,
  mappedNames,
  NAME_MAPPING,
  succeeding,
  TABLE_ID,
  type TableMetadata,
  trimmed,
} from './metadata.js';
import { deleteExpiredFiles, MAX_ATTEMPTS, outrun, publish } from './publish.js';
import { SnapshotWriter } from './snapshot-writer.js';
import { readState, type State } from './state.js';

export interface Conversion {
  /** The current metadata file, relative to the table. */
  path: string;
  /** The Delta version that it describes, which is later than the one asked for if another process was quicker. */
  deltaVersion: number;
}

export interface Target {
  version: number;
  definition: Definition;
  /** Write the manifests afresh if they still list a deleted file, and with it the values of its partition. */
  forgetsDeleted?: boolean;
}

/** Safe beside other processes that do the same: each version is published only if its name is free. */
export async function convert(table: Table, target: Target, signal?: AbortSignal): Promise<Conversion> {
  const folder = await MetadataFolder.open(table.storage);
  warnOfCatalogs(table, folder);
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const state = await readState(folder, target.definition);
    if (state.sound && state.sound.deltaVersion >= target.version && !mustForget(state, target)) {
      if (!(await folder.hintIsCurrent())) await folder.moveHint();
      return { path: metadataPath(state.version), deltaVersion: state.sound.deltaVersion };
    }
    try {
      if (await new Attempt(table, folder, state, target, signal).run())
        return { path: metadataPath(state.version + 1), deltaVersion: target.version };
    } catch (error) {
      await folder.refresh();
      if (!hasCode(error, 'missing-file') || folder.latest === state.version) throw error;
    }
    await folder.refresh();
  }
  throw outrun();
}

function mustForget({ sound }: State, { version, forgetsDeleted = false }: Target): boolean {
  return (
    forgetsDeleted && sound?.deltaVersion === version && sound.manifests.some((file) => file.deleted_files_count > 0)
  );
}

function warnOfCatalogs({ warnings }: Table, folder: MetadataFolder): void {
  const [pointer] = folder.catalogPointers();
  if (pointer) {
    warnings.add(
      `A catalog may still point at ${pointer}, and deltactl cannot move it. Its readers see no change until the catalog's own engine converts the table, or you register the file that "deltactl uniform" names.`,
    );
  }
}

class Attempt {
  /** The metadata whose history goes on. */
  private readonly before: TableMetadata | undefined;
  private readonly described: TableMetadata;
  /** Whether earlier metadata has passed on the names of the columns that were dropped. */
  private readonly remembersNames: boolean;
  private writer: SnapshotWriter | undefined;

  constructor(
    private readonly table: Table,
    private readonly folder: MetadataFolder,
    private readonly state: State,
    private readonly target: Target,
    private readonly signal: AbortSignal | undefined,
  ) {
    const [{ metadata }, { definition }] = [state, target];
    this.before = metadata && isSameTable(metadata, folder.location, definition) ? metadata : undefined;
    const names = metadata?.properties[TABLE_ID] === String(definition.metadata.id) ? mappedNames(metadata) : [];
    this.remembersNames = names.length > 0;
    const described = describeTable(folder.location, definition, this.before, names);
    this.described = this.before ? succeeding(described, this.before) : described;
    if (state.isDamaged) this.described.snapshots = [];
  }

  /** True if its metadata is now the newest. */
  async run(): Promise<boolean> {
    const { folder, state } = this;
    const next = await this.prepare().catch(async (error: unknown) => {
      await this.writer?.discard();
      throw error;
    });
    // If this throws, the metadata may have landed, so its manifests stay.
    const published = await publish(folder, state, next);
    if (!published) {
      await this.writer?.discard();
      return false;
    }
    await folder.moveHint();
    // Expiry frees old names, so a slow process can publish a version that has long been passed.
    if (folder.latest !== state.version + 1) return false;
    await this.writer?.saveIndex();
    await deleteExpiredFiles(folder, published);
    return true;
  }

  private async prepare(): Promise<TableMetadata> {
    const { described, table } = this;
    const { version } = this.target;
    const origin = {
      [DELTA_VERSION]: String(version),
      'delta-timestamp': String((await table.storage.stat(logPath(version)))?.modifiedAt ?? Date.now()),
      [FINGERPRINT]: String(await fingerprintOf(table.storage, version)),
    };
    if (!(await this.writeChanges())) await this.writeAll();
    const snapshots = this.writer ? [...described.snapshots, await this.writer.finish(version)] : described.snapshots;
    return trimmed({ ...described, properties: { ...described.properties, ...origin }, snapshots });
  }

  /** False if the manifests cannot be built upon. */
  private async writeChanges(): Promise<boolean> {
    const { before, state, table, target } = this;
    if (!before || !state.sound || mustForget(state, target) || !keepsTypes(before, this.described)) return false;
    const changes = await changesBetween(table.storage, state.sound.deltaVersion, target.version);
    try {
      if (changes && changes.adds.length + changes.removes.length > 0)
        await (await this.newWriter()).writeChanges(state.sound.manifests, changes);
      return changes !== null;
    } catch (error) {
      if (!hasCode(error, 'missing-file', 'corrupt-file')) throw error;
      // Earlier snapshots are likely to share the damaged manifest.
      this.described.snapshots = [];
      return false;
    }
  }

  private async writeAll(): Promise<void> {
    const { table, target, described } = this;
    if (table.listing.latest < target.version) await table.refresh();
    await table.withSnapshot(target.version, async (snapshot) => {
      const files = (await snapshot.files()).stream(undefined, ['partitionValues', 'size', 'stats', 'deletionVector']);
      await (await this.newWriter()).writeAll(files);
      if (this.remembersNames) return;
      const mapping = mappedNames(described);
      await addDroppedNames(snapshot, mapping);
      described.properties[NAME_MAPPING] = JSON.stringify(mapping);
    });
  }

  private async newWriter(): Promise<SnapshotWriter> {
    const { folder, target, described, state, signal } = this;
    await this.writer?.discard();
    return (this.writer = new SnapshotWriter(folder, target.definition, described, state.version + 1, signal));
  }
}
