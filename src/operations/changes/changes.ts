import { setTimeout } from 'node:timers/promises';
import { DeltactlError } from '../../errors.js';
import type { ResourceOptions } from '../../rewrite/resources.js';
import { changeRows } from '../../sql/change-rows.js';
import { Engine } from '../../sql/engine.js';
import { Translator } from '../../sql/expressions.js';
import { ResultRows } from '../../sql/output/result-rows.js';
import { CHANGE_COLUMNS } from '../../table/change-feed.js';
import { unsupported } from '../../table/features.js';
import { oldestReadableVersion } from '../../table/log-listing.js';
import type { StructField } from '../../table/schema.js';
import type { Table } from '../../table/table.js';
import { Timeline, type When } from '../../table/timeline.js';
import { firstVersion, lastVersion } from '../as-of.js';
import type { Context } from '../context.js';
import { type ChangePlan, planChanges } from './plan.js';

const POLL_MILLIS = 500;
const CHANGE_FIELDS = CHANGE_COLUMNS.map((name, at): StructField => ({
  name,
  type: ['string', 'long', 'timestamp'][at],
  nullable: false,
  metadata: {},
}));

export interface ChangesOptions extends ResourceOptions {
  from?: When;
  to?: When;
  /** A Spark SQL condition, which may name the three columns of a change too. */
  where?: string;
  limit?: number;
  /** Go on until `to`, the limit or an interruption. */
  follow?: boolean;
}

export interface ChangesResult {
  /** Above `toVersion` if no commit is in the range. */
  fromVersion: number;
  toVersion: number;
  /** Those whose rows come from comparing files, since the table kept no feed. */
  derivedVersions: number[];
}

/** Hands `consume` the changed rows in order of version: once, or with `follow` for as long as it returns true. */
export function changes(
  table: Table,
  options: ChangesOptions,
  context: Context,
  consume: (rows: ResultRows) => Promise<boolean>,
): Promise<ChangesResult> {
  return Engine.with(options, context, async (engine) => {
    const fromVersion = await startOf(table, options);
    const result: ChangesResult = { fromVersion, toVersion: fromVersion - 1, derivedVersions: [] };
    for (let { limit } = options; ; await awaitCommit(table, options, context)) {
      const { last, isFinal } = await endOf(table, options, fromVersion);
      const plan = await planChanges(table, result.toVersion + 1, last, context);
      const { fields } = plan.definition.schema;
      const clash = fields.find(({ name }) => CHANGE_COLUMNS.includes(name.toLowerCase()));
      if (clash) throw unsupported('list the changes of', `another name for its column ${clash.name}`);
      const translator = new Translator([{ fields: [...fields, ...CHANGE_FIELDS] }], context);
      const condition = options.where === undefined ? 'true' : translator.condition(options.where);
      const scan = await changeRows(engine, table.storage, plan.definition, plan);
      const rows = await ResultRows.of(engine, `FROM ${scan.sql} WHERE ${condition} ${orderOf(plan)}`, limit);
      const wantsMore = await consume(rows);
      await scan.release();
      if (limit !== undefined) limit -= rows.count;
      result.toVersion = Math.max(last, result.toVersion);
      for (const version of plan.derivedVersions) result.derivedVersions.push(version);
      if (!options.follow) return { ...result, toVersion: last };
      if (isFinal || !wantsMore || limit === 0) return result;
    }
  });
}

/** Within a version, what a row was comes before what it is. One append needs no sorting, however large. */
function orderOf({ feed, whole, compared }: ChangePlan): string {
  const isOneAppend =
    feed.length + compared.length === 0 && whole.every((file) => file.isInsert && file.version === whole[0].version);
  return isOneAppend ? '' : `ORDER BY _commit_version, _change_type IN ('insert', 'update_postimage')`;
}

async function startOf(table: Table, { from, follow }: ChangesOptions): Promise<number> {
  const { commits, latest } = table.listing;
  const oldest = Math.max(oldestReadableVersion(table.listing), commits[0] ?? latest + 1);
  if (!from) return follow ? latest + 1 : oldest;
  const first = await firstVersion(await Timeline.of(table), from);
  if (first < oldest) {
    const message = `The changes before version ${oldest} can no longer be read: their log files have been cleaned up.`;
    throw new DeltactlError('version-unavailable', message, `Give --from ${oldest} or later.`);
  }
  if ('version' in from && first > latest && !follow) throw noSuchVersion(first, latest);
  return first;
}

async function endOf(
  table: Table,
  { from, to, follow }: ChangesOptions,
  first: number,
): Promise<{ last: number; isFinal: boolean }> {
  const { latest } = table.listing;
  if (!to) return { last: latest, isFinal: false };
  if (from && positionOf(to) < positionOf(from) && 'version' in from === 'version' in to)
    throw new DeltactlError('bad-argument', '--to is before --from.', 'Swap them.');
  const last = await lastVersion(await Timeline.of(table), to);
  if (last > latest && !follow) throw noSuchVersion(last, latest);
  const isFinal = 'version' in to ? last <= latest : to.time < Date.now();
  return { last: Math.min(last, latest), isFinal: isFinal || last < first - 1 };
}

function positionOf(when: When): number {
  return 'version' in when ? when.version : when.time;
}

/** Returns when the table has a newer version, or when the time to stop has come. */
async function awaitCommit(table: Table, { to }: ChangesOptions, { signal }: Context): Promise<void> {
  const seen = table.listing.latest;
  const end = to && 'time' in to ? to.time : Infinity;
  do {
    await setTimeout(POLL_MILLIS, null, { signal }).catch(() => signal.throwIfAborted());
    await table.refresh();
  } while (table.listing.latest === seen && Date.now() <= end);
  if (table.listing.latest >= seen) return;
  const message = `The table went back from version ${seen} to ${table.listing.latest}: it was replaced or its log was cut.`;
  throw new DeltactlError('version-unavailable', message, 'Start again with --from.');
}

function noSuchVersion(version: number, latest: number): DeltactlError {
  const message = `The table has no version ${version}; its latest is ${latest}.`;
  return new DeltactlError('version-unavailable', message, '"deltactl history" lists the versions.');
}
