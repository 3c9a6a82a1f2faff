import { type AddFile, removalOf, totalSize } from '../../table/actions.js';
import type { Transaction } from '../../table/commit.js';
import { columnNames } from '../../table/schema.js';
import type { KeyLayout } from './layout-tags.js';
import type { OptimizeOptions } from './settings.js';

/** Swaps files for others that hold the same rows, under the names that Spark's history uses. */
export function optimizeTransaction(
  removed: AddFile[],
  added: AddFile[],
  layout: KeyLayout | null,
  options: OptimizeOptions,
): Transaction {
  const now = Date.now();
  const predicate = options.where === undefined ? [] : [options.where];
  const isPurge = options.purge === true && !layout;
  const sizes = added.map(({ size }) => size).sort((a, b) => a - b);
  const percentile = (share: number): number =>
    sizes[Math.min(sizes.length - 1, Math.floor(sizes.length * share))] ?? 0;
  return {
    operation: isPurge ? 'REORG' : 'OPTIMIZE',
    parameters: isPurge
      ? { predicate, applyPurge: true }
      : { predicate, ...orderParameters(layout, options), auto: options.auto ?? false },
    metrics: {
      numAddedFiles: added.length,
      numRemovedFiles: removed.length,
      numAddedBytes: totalSize(added),
      numRemovedBytes: totalSize(removed),
      minFileSize: percentile(0),
      p25FileSize: percentile(0.25),
      p50FileSize: percentile(0.5),
      p75FileSize: percentile(0.75),
      maxFileSize: percentile(1),
      numDeletionVectorsRemoved: removed.filter(({ deletionVector }) => deletionVector).length,
    },
    actions: { add: added, remove: removed.map((add) => removalOf(add, now, false)) },
    dependence: 'own-files',
  };
}

function orderParameters(layout: KeyLayout | null, { keys, full = false }: OptimizeOptions): Transaction['parameters'] {
  const names = columnNames(layout?.columns ?? []);
  if (layout?.isLiquid) return { zOrderBy: [], clusterBy: names, isFull: full };
  return (keys ?? layout)?.curve === 'linear'
    ? { zOrderBy: [], clusterBy: [], sortBy: names }
    : { zOrderBy: names, clusterBy: [] };
}
