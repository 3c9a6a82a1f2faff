import type { FieldSpec } from '../../parquet/schema.js';
import type { FileInfo, Storage } from '../../storage/storage.js';
import { type AddFile, completeMetadata } from '../actions.js';
import { assertBaseIsComplete, type CheckpointSummary } from '../checkpoint-check.js';
import type { Definition } from '../definition.js';
import { assertWritable } from '../features.js';
import { readOptionalObject } from '../log-file.js';
import { LAST_CHECKPOINT, logPath, SIDECAR_FOLDER } from '../log-listing.js';
import { fileRetention, transactionRetention } from '../properties.js';
import type { Snapshot } from '../snapshot.js';
import type { Table } from '../table.js';
import { ActionFile } from './action-file.js';
import { canCopy, copiedBatches } from './column-copy.js';
import { ParsedColumns } from './parsed-columns.js';
import { fileActions, leaf, TABLE_ACTIONS, V2_ACTIONS } from './schema.js';
import { tombstonesSince } from './tombstones.js';

const SMALL_GROUP_ROWS = 2000;

export interface CheckpointSettings {
  isV2: boolean;
  hasJsonStatistics: boolean;
  hasStructStatistics: boolean;
  fileRetention: number;
  transactionRetention: number | undefined;
}

/** Hears of the actions that have been written since its last call, and may throw to stop the writing. */
export type CheckpointProgress = (actionCount: number) => void;

/** Refuses a table whose properties do not say how to checkpoint it. */
export function checkpointSettings(definition: Definition): CheckpointSettings {
  assertWritable(definition.protocol);
  const parsePolicy = (text: string): string | null => (/^(classic|v2)$/i.test(text) ? text.toLowerCase() : null);
  const policy = definition.parsed('delta.checkpointPolicy', parsePolicy, 'classic or v2');
  const asJson = definition.flag('delta.checkpoint.writeStatsAsJson', true);
  // Spark's default is true, so a table that turns only the JSON off expects the struct.
  const asStruct = definition.flag('delta.checkpoint.writeStatsAsStruct', !asJson);
  const needsRowCounts = definition.supports('deletionVectors') || definition.supports('rowTracking');
  return {
    isV2: policy === 'v2' && definition.supports('v2Checkpoint'),
    hasJsonStatistics: asJson || (!asStruct && needsRowCounts),
    hasStructStatistics: asStruct,
    fileRetention: fileRetention(definition),
    transactionRetention: transactionRetention(definition),
  };
}

/**
 * Checkpoints a snapshot and returns the checkpoint's path. One under the same name is replaced only if it is corrupt,
 * or if some tombstones, given by `fileKey`, are to be `forgotten`. A draft that fails is removed, so this may run inside `withSnapshot`.
 */
export async function writeCheckpoint(
  table: Table,
  snapshot: Snapshot,
  onProgress: CheckpointProgress = () => {},
  forgotten = new Set<string>(),
): Promise<string> {
  if (snapshot.isLean) throw new Error('A checkpoint would have lost the statistics.');
  await assertBaseIsComplete(snapshot);
  const { path, summary } = await new CheckpointWriter(snapshot, onProgress, forgotten).write(table.corruptCheckpoints);
  table.corruptCheckpoints.delete(path);
  if (summary) await pointAt(table.storage, summary);
  return path;
}

/** Updates `_last_checkpoint`, unless it names a later version and `force` is not set. */
export async function pointAt(storage: Storage, summary: CheckpointSummary, force = false): Promise<void> {
  const hinted = (await readOptionalObject(storage, LAST_CHECKPOINT))?.version;
  if (!force && typeof hinted === 'number' && hinted > summary.version) return;
  const file = await storage.stage(LAST_CHECKPOINT);
  try {
    await file.append([Buffer.from(`${JSON.stringify(summary)}\n`)]);
    await file.publish(true);
  } finally {
    await file.close();
  }
}

class CheckpointWriter {
  private readonly settings: CheckpointSettings;
  private readonly parsed: ParsedColumns | null;
  private readonly totals = { size: 0, sizeInBytes: 0 };

  constructor(
    private readonly snapshot: Snapshot,
    private readonly onProgress: CheckpointProgress,
    private readonly forgotten: Set<string>,
  ) {
    this.settings = checkpointSettings(snapshot.definition);
    this.parsed = this.settings.hasStructStatistics ? new ParsedColumns(snapshot) : null;
  }

  /** There is no summary if another writer published the same checkpoint first. */
  async write(corrupt: ReadonlyMap<string, unknown>): Promise<{ path: string; summary: CheckpointSummary | null }> {
    const { version } = this.snapshot;
    const { isV2, hasJsonStatistics } = this.settings;
    const fileFields = fileActions([
      ...(hasJsonStatistics ? [leaf('stats', 'string')] : []),
      ...(this.parsed?.specs ?? []),
    ]);
    const path = logPath(version, isV2 ? `checkpoint.${crypto.randomUUID()}.parquet` : 'checkpoint.parquet');
    const sidecar = isV2 ? await this.writeSidecar(fileFields) : null;
    const fields = [...TABLE_ACTIONS, ...fileFields, ...(isV2 ? V2_ACTIONS : [])];
    const info = await this.publish(path, fields, corrupt.has(path) || this.forgotten.size > 0, async (file) => {
      await this.addTableActions(file);
      if (!sidecar) return this.addFileActions(file);
      await file.addRecords('checkpointMetadata', [{ version }]);
      await file.addRecords('sidecar', [sidecar]);
    });
    return { path, summary: info && { version, ...this.totals, numOfAddFiles: (await this.snapshot.files()).count } };
  }

  private async writeSidecar(fields: FieldSpec[]): Promise<object> {
    const path = `${crypto.randomUUID()}.parquet`;
    const info = await this.publish(`${SIDECAR_FOLDER}/${path}`, fields, false, (file) => this.addFileActions(file));
    return { path, sizeInBytes: info!.size, modificationTime: info!.modifiedAt };
  }

  private async publish(
    path: string,
    fields: FieldSpec[],
    replace: boolean,
    fill: (file: ActionFile) => Promise<void>,
  ): Promise<FileInfo | null> {
    const staged = await this.snapshot.storage.stage(path);
    try {
      const file = new ActionFile(staged, fields, this.onProgress);
      await fill(file);
      await file.finish();
      const info = await staged.publish(replace);
      this.totals.size += file.rowCount;
      this.totals.sizeInBytes += info?.size ?? 0;
      return info;
    } finally {
      await staged.close();
    }
  }

  private async addTableActions(file: ActionFile): Promise<void> {
    const { definition, appTransactions, domains } = this.snapshot;
    const cutoff = Date.now() - (this.settings.transactionRetention ?? Infinity);
    await file.addRecords('protocol', [definition.protocol]);
    await file.addRecords('metaData', [completeMetadata(definition.metadata)]);
    await file.addRecords(
      'txn',
      [...appTransactions.values()].filter(({ lastUpdated }) => (lastUpdated ?? 0) > cutoff),
    );
    await file.addRecords(
      'domainMetadata',
      [...domains.values()].map((domain) => ({ ...domain, removed: false })),
    );
  }

  private async addFileActions(file: ActionFile): Promise<void> {
    const { snapshot, parsed } = this;
    const files = await snapshot.files();
    const before = file.rowCount;
    function* asRecords(adds: AddFile[]): Generator<object> {
      for (const add of adds)
        yield { ...add, modificationTime: add.modificationTime ?? 0, dataChange: false, ...parsed?.of(add) };
    }
    const groups = files.stored.filter(({ count }) => count > 0);
    // A copy stays a row group of its own, so copying all would add one to the footer with every checkpoint.
    const joinsSmallGroups = groups.filter(({ count }) => count < SMALL_GROUP_ROWS).length > 1;
    for (const stored of groups) {
      const isJoined = joinsSmallGroups && stored.count < SMALL_GROUP_ROWS;
      if (!isJoined && (await canCopy(stored, file.field('add'))))
        await file.addColumns('add', stored.count, (column) => copiedBatches(stored, column));
      else for await (const adds of stored.actions<AddFile>()) await file.addRecords('add', asRecords(adds));
    }
    await file.addRecords('add', asRecords(files.recent));
    if (file.rowCount - before !== files.count)
      throw new Error(`A checkpoint got ${file.rowCount - before} files in place of ${files.count}.`);

    const cutoff = Date.now() - this.settings.fileRetention;
    for await (const removes of tombstonesSince(snapshot, cutoff, this.forgotten))
      await file.addRecords('remove', removes);
  }
}
