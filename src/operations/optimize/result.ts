import { type AddFile, totalSize } from '../../table/actions.js';
import type { Definition } from '../../table/definition.js';
import { partitionKey } from '../../table/partitions.js';
import { columnNames } from '../../table/schema.js';
import type { ChangeResult } from '../context.js';
import type { KeyLayout } from './layout-tags.js';

export interface OptimizeResult extends ChangeResult {
  numFilesRemoved: number;
  numFilesAdded: number;
  bytesRemoved: number;
  /** An estimate in a dry run. */
  bytesAdded: number;
  numDeletionVectorsRemoved: number;
  partitionsOptimized: number;
  numCommits: number;
  /** Files that were due, but left for the next run because time ran out. */
  numFilesDeferred: number;
  /** The columns that rows were ordered by, if any. */
  orderedBy: string[];
}

/** Adds up what a run has done, over all its commits and attempts. */
export class Tally {
  readonly result: OptimizeResult;
  private readonly partitions = new Set<string>();

  constructor(dryRun: boolean, readVersion: number) {
    this.result = {
      dryRun,
      readVersion,
      version: null,
      numFilesRemoved: 0,
      numFilesAdded: 0,
      bytesRemoved: 0,
      bytesAdded: 0,
      numDeletionVectorsRemoved: 0,
      partitionsOptimized: 0,
      numCommits: 0,
      numFilesDeferred: 0,
      orderedBy: [],
    };
  }

  /** The first order counts. */
  noteLayout(layout: KeyLayout | null): void {
    if (layout && this.result.orderedBy.length === 0) this.result.orderedBy = columnNames(layout.columns);
  }

  defer(fileCount: number): void {
    this.result.numFilesDeferred += fileCount;
  }

  /** `removed` is from one partition. */
  addSwap(definition: Definition, removed: AddFile[], added: { size: number }[]): void {
    const { result } = this;
    result.numFilesRemoved += removed.length;
    result.numFilesAdded += added.length;
    result.bytesRemoved += totalSize(removed);
    result.bytesAdded += totalSize(added);
    result.numDeletionVectorsRemoved += removed.filter(({ deletionVector }) => deletionVector).length;
    result.partitionsOptimized = this.partitions.add(partitionKey(definition, removed[0].partitionValues)).size;
  }

  addCommit(version: number): void {
    this.result.version = version;
    this.result.numCommits++;
  }
}
