// --simulate-by and --recommend.
import { Layout } from '../../../data/layout.js';
import { DeltactlError } from '../../../errors.js';
import { meanOf } from '../../../sum.js';
import { clusteringColumns } from '../../../table/clustering.js';
import type { Definition } from '../../../table/definition.js';
import { type Column, columnNames, formatPath } from '../../../table/schema.js';
import { SkippingPlan } from '../../../table/skipping/skipping-plan.js';
import type { Snapshot } from '../../../table/snapshot.js';
import { hasMinMax, statisticsColumns } from '../../../table/statistics-columns.js';
import type { Table } from '../../../table/table.js';
import { takeTurn } from '../../../turns.js';
import { resolveClusteringColumns } from '../../alter/cluster-by.js';
import type { Context } from '../../context.js';
import { Candidates } from '../../optimize/candidates.js';
import { orderColumns } from '../../optimize/key-layout.js';
import { isLaidOut } from '../../optimize/layout-tags.js';
import { chosenTargetSize } from '../../optimize/settings.js';
import { type QueryReport, reportQueries } from '../queries.js';
import { pointLookups } from './lookups.js';
import { candidateColumns, commandFor, isWorthwhile, type Recommendation, searchKeys } from './recommend.js';
import { Sampler } from './sample.js';
import { type Simulation, Simulator } from './simulator.js';

export interface ForecastOptions {
  /** Each is a list of column paths. */
  simulateBy?: string[][][];
  recommend?: boolean;
  targetSize?: number;
}

export interface Forecast {
  forecast: {
    /** What the queries skip today, as a mean. */
    presentSkippedRatio: number;
    /** Where no query was given: the columns whose values were looked up instead. */
    lookupColumns?: string[];
    sampledRows: number;
  };
  /** Best first. */
  simulations: (Omit<Simulation, 'estimatedSkippedRatios'> & Partial<Simulation>)[];
  recommendation?: Recommendation;
}

/** `asked` has the user's queries, if any, with what they skip today. */
export async function forecast(
  table: Table,
  snapshot: Snapshot,
  asked: { plans: SkippingPlan[]; reports: QueryReport[] },
  options: ForecastOptions,
  context: Context,
): Promise<Forecast> {
  const { definition } = snapshot;
  const clustering = clusteringColumns(snapshot);
  const isLiquid = clustering.length > 0;
  const named = (options.simulateBy ?? []).map((paths) =>
    isLiquid ? resolveClusteringColumns(definition, paths) : orderColumns(definition, { paths, curve: 'hilbert' }),
  );
  const namedColumns = [...new Set(named.flat())];
  const files = await Candidates.of(snapshot, {}, context.timeZone, Infinity);
  const partitions = await files.whole(files.groups);
  const sampler = new Sampler(table.storage, new Layout(definition), context);

  let { plans, reports } = asked;
  const looksUp = plans.length === 0;
  if (looksUp) {
    assertCanLookUp(namedColumns);
    plans = (await pointLookups(sampler, partitions.flat(), namedColumns)).map(
      (text) => new SkippingPlan(text, definition, context.timeZone),
    );
    reports = await reportQueries(table, snapshot, plans, {}, context.progress);
  }

  const candidates = options.recommend ? candidateColumns(plans, usableKeys(definition)) : [];
  const keyColumns = [...new Set([...namedColumns, ...candidates])];
  const targetSize = chosenTargetSize(definition, options);
  const tried = new Map<string, Simulation>();
  let sampledRows = 0;
  if (keyColumns.length > 0) {
    const simulator = await Simulator.prepare(sampler, { partitions, plans, keyColumns, clustering, targetSize });
    const ratioOf = async (columns: Column[]): Promise<number> => {
      await takeTurn(context);
      const name = columnNames(columns).join();
      if (!tried.has(name))
        tried.set(name, simulator.simulate({ columns, curve: columns.length === 1 ? 'linear' : 'hilbert', isLiquid }));
      return tried.get(name)!.estimatedSkippedRatio;
    };
    for (const columns of named) await ratioOf(columns);
    await searchKeys(candidates, ratioOf);
    sampledRows = simulator.sampledRows;
  }

  const simulations = [...tried.values()].sort(
    (a, b) =>
      b.estimatedSkippedRatio - a.estimatedSkippedRatio ||
      a.bytesToRewrite - b.bytesToRewrite ||
      a.by.length - b.by.length,
  );
  const presentSkippedRatio = meanOf(reports.map(({ skippedRatio }) => skippedRatio));
  const best = simulations.length > 0 && isWorthwhile(simulations[0], presentSkippedRatio) ? simulations[0].by : null;
  const facts = {
    location: table.storage.location,
    clusteredBy: columnNames(clustering),
    hasOrderedFiles: partitions.some((files) => files.some(isLaidOut)),
    targetSize: options.targetSize,
  };
  return {
    forecast: { presentSkippedRatio, lookupColumns: looksUp ? columnNames(namedColumns) : undefined, sampledRows },
    simulations: looksUp
      ? simulations.map((simulation) => ({ ...simulation, estimatedSkippedRatios: undefined }))
      : simulations,
    recommendation: options.recommend ? { by: best, command: best && commandFor(best, facts) } : undefined,
  };
}

function usableKeys(definition: Definition): Column[] {
  return statisticsColumns(definition).filter(({ field }) => hasMinMax(field.type));
}

function assertCanLookUp(columns: Column[]): void {
  const unfit = columns.find(({ field }) => !hasMinMax(field.type));
  if (columns.length > 0 && !unfit) return;
  throw new DeltactlError(
    'bad-argument',
    unfit
      ? `A look-up of ${formatPath(unfit.path)} skips nothing, as its type has no minimum and maximum.`
      : '--recommend needs queries, or columns to look up.',
    'Give queries with --where or --queries, or name numbers, dates, timestamps or strings in --simulate-by.',
  );
}
