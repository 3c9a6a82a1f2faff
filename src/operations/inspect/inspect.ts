import type { AddFile, Protocol, StringMap } from '../../table/actions.js';
import { clusteringColumns } from '../../table/clustering.js';
import { supportedFeatures } from '../../table/features.js';
import type { FileList } from '../../table/file-list.js';
import { parseJson } from '../../table/json.js';
import { logicalPartition } from '../../table/partitions.js';
import { columnNames } from '../../table/schema.js';
import type { Snapshot } from '../../table/snapshot.js';
import { recordCount } from '../../table/statistics.js';
import type { Table } from '../../table/table.js';
import type { When } from '../../table/timeline.js';
import { type Moment, momentOfSnapshot, resolveVersion } from '../as-of.js';
import type { Context } from '../context.js';
import type { ColumnSummary } from './columns.js';
import { type SizeBucket, sizeHistogram } from './histogram.js';
import { figuresOf, type PartitionSummary, partitionTotals, tableTotals, type Totals } from './totals.js';

export interface InspectOptions {
  asOf?: When;
  files?: boolean;
  partitions?: boolean;
  columns?: boolean;
}

export interface FileSummary {
  path: string;
  size: number;
  /** Live rows. */
  numRecords: number | null;
  partitionValues: StringMap;
  deletedRows: number;
}

export interface Inspection extends Moment, Totals {
  location: string;
  id: string;
  name: string | null;
  description: string | null;
  checkpointVersion: number | null;
  protocol: Protocol;
  features: string[];
  schema: unknown;
  partitionColumns: string[];
  clusteringColumns: string[];
  properties: Record<string, string>;
  fileSizeHistogram: SizeBucket[];
  files?: FileSummary[];
  partitions?: PartitionSummary[];
  columns?: ColumnSummary[];
}

export async function inspect(table: Table, options: InspectOptions, context: Context): Promise<Inspection> {
  const version = await resolveVersion(table, options.asOf);
  return table.withLeanSnapshot(version, async (snapshot) => {
    const { definition } = snapshot;
    const { protocol, metadata } = definition;
    const files = await snapshot.files();
    const figures = await figuresOf(files);
    const inspection: Inspection = {
      location: table.storage.location,
      ...(await momentOfSnapshot(table, snapshot)),
      ...tableTotals(figures),
      id: metadata.id,
      name: metadata.name ?? null,
      description: metadata.description ?? null,
      checkpointVersion: snapshot.segment.checkpoint?.version ?? null,
      protocol,
      features: supportedFeatures(protocol),
      schema: parseJson(metadata.schemaString!),
      partitionColumns: metadata.partitionColumns ?? [],
      clusteringColumns: columnNames(clusteringColumns(snapshot)),
      properties: definition.properties,
      fileSizeHistogram: sizeHistogram(figures.sizes),
    };
    if (options.files) inspection.files = await listFiles(snapshot, files);
    if (options.partitions) inspection.partitions = await partitionTotals(definition, files, figures);
    if (options.columns)
      inspection.columns = await (await import('./columns.js')).summarizeColumns(table.storage, snapshot, context);
    return inspection;
  });
}

async function listFiles({ definition }: Snapshot, files: FileList<AddFile>): Promise<FileSummary[]> {
  const summaries: FileSummary[] = [];
  for await (const batch of files.stream(undefined, ['size', 'stats', 'partitionValues', 'deletionVector'])) {
    for (const add of batch) {
      const [records, deletedRows] = [recordCount(add), add.deletionVector?.cardinality ?? 0];
      const partitionValues = logicalPartition(definition, add.partitionValues);
      summaries.push({
        path: add.path,
        size: add.size,
        numRecords: records && records - deletedRows,
        partitionValues,
        deletedRows,
      });
    }
  }
  return summaries;
}
