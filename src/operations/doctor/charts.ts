// The figures behind the charts of the HTML page.
import { hasCode } from '../../errors.js';
import { type AddFile, fileKey } from '../../table/actions.js';
import { readActions } from '../../table/log-file.js';
import { logPath, oldestReadableVersion } from '../../table/log-listing.js';
import { compareScalars, type Scalar } from '../../table/scalars.js';
import { type Column, formatPath } from '../../table/schema.js';
import { LogBounds } from '../../table/skipping/log-bounds.js';
import { parseStatistics } from '../../table/statistics.js';
import { type SizeBucket, sizeHistogram } from '../inspect/histogram.js';
import { reportColumns } from '../skip-stats/columns.js';
import { evenSample } from '../spread.js';
import { statisticAt } from '../verify/statistics-check.js';
import type { Examination } from './examination.js';
import { boundedColumns } from './statistics.js';

const VERSIONS_SHOWN = 200;
const FILES_SHOWN = 100;
const COLUMNS_SHOWN = 4;

export interface VersionSize {
  version: number;
  numFiles: number;
  sizeInBytes: number;
}

export interface ColumnRanges {
  name: string;
  isKey: boolean;
  expectedSkippedRatio: number;
  /** As the statistics spell them. */
  min: string;
  max: string;
  /** For each file with bounds, lowest first: where it starts and ends, from 0 to 1. */
  files: [from: number, to: number][];
}

export interface Charts {
  fileSizes: SizeBucket[];
  growth: VersionSize[];
  ranges: ColumnRanges[];
}

/** Without `keys`, the ranges are those of the columns that skip best. */
export async function chartsOf(exam: Examination, keys: Column[]): Promise<Charts> {
  return {
    fileSizes: sizeHistogram(exam.figures.sizes),
    growth: await growthOf(exam).catch(noneIfUnreadable),
    ranges: await rangesOf(exam, keys).catch(noneIfUnreadable),
  };
}

/** An old version may be damaged or unsupported although the latest is not. */
function noneIfUnreadable(error: unknown): never[] {
  if (hasCode(error, 'corrupt-log', 'version-unavailable', 'unsupported-feature', 'missing-file')) return [];
  throw error;
}

async function growthOf({ table, snapshot }: Examination): Promise<VersionSize[]> {
  const first = Math.max(oldestReadableVersion(table.listing), snapshot.version - VERSIONS_SHOWN + 1);
  const sizes = new Map<string, number>();
  let sizeInBytes = 0;
  const drop = (key: string): void => {
    sizeInBytes -= sizes.get(key) ?? 0;
    sizes.delete(key);
  };
  const put = (add: AddFile): void => {
    const key = fileKey(add);
    drop(key);
    sizes.set(key, add.size);
    sizeInBytes += add.size;
  };
  await table.withSnapshot(first, async (old) => {
    for await (const batch of (await old.files()).stream(undefined, ['size', 'deletionVector'])) batch.forEach(put);
  });
  const points = [{ version: first, numFiles: sizes.size, sizeInBytes }];
  for (let version = first + 1; version <= snapshot.version; version++) {
    const { add, remove } = await readActions(table.storage, logPath(version));
    remove.map(fileKey).forEach(drop);
    add.forEach(put);
    points.push({ version, numFiles: sizes.size, sizeInBytes });
  }
  return points;
}

async function rangesOf(exam: Examination, keys: Column[]): Promise<ColumnRanges[]> {
  const ratios = new Map((await reportColumns(exam.snapshot)).map((found) => [found.name, found.expectedSkippedRatio]));
  const ratioOf = ({ path }: Column): number => ratios.get(formatPath(path)) ?? 0;
  const columns =
    keys.length > 0
      ? keys
      : boundedColumns(exam)
          .sort((a, b) => ratioOf(b) - ratioOf(a))
          .slice(0, COLUMNS_SHOWN);
  const adds = await exam.files.actions(evenSample(exam.files.count, FILES_SHOWN), ['stats']);
  const log = new LogBounds(exam.definition, columns);
  return columns.flatMap((column) => {
    const files = adds.flatMap(({ stats }) => {
      const bytes = Buffer.from(stats ?? '{}');
      log.load(bytes, 0, bytes.length);
      const { min, max } = log.boundsOf(column);
      return min === undefined || max === undefined ? [] : [{ min, max, stats }];
    });
    if (files.length === 0) return [];
    const highest = files.toSorted((a, b) => compareScalars(a.max, b.max)).at(-1)!;
    const [lowest] = files.sort((a, b) => compareScalars(a.min, b.min) || compareScalars(a.max, b.max));
    const place = scaleOf(files.flatMap(({ min, max }) => [min, max]));
    return {
      name: formatPath(column.path),
      isKey: keys.length > 0,
      expectedSkippedRatio: ratioOf(column),
      min: String(statisticAt(parseStatistics(lowest.stats).minValues, column)),
      max: String(statisticAt(parseStatistics(highest.stats).maxValues, column)),
      files: files.map(({ min, max }): [number, number] => [place(min), place(max)]),
    };
  });
}

/** Numbers and times are placed by value; text, and numbers with no finite span, by rank. */
function scaleOf(values: Scalar[]): (value: Scalar) => number {
  const sorted = [...new Set(values)].sort(compareScalars);
  const [low, span] = [Number(sorted[0]), Number(sorted.at(-1)) - Number(sorted[0])];
  if (typeof sorted[0] !== 'string' && span > 0 && span < Infinity) return (value) => (Number(value) - low) / span;
  return (value) => sorted.findIndex((other) => compareScalars(other, value) === 0) / Math.max(1, sorted.length - 1);
}
