import { DeltactlError, explained, hasCode } from '../../errors.js';
import { divideResources } from '../../rewrite/resources.js';
import { tryLockFolder } from '../../storage/folder-lock.js';
import { openStorage } from '../../storage/open.js';
import { Table } from '../../table/table.js';
import { SECOND } from '../../table/units.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';
import { assess } from './assess.js';
import type { MaintainResult, TableResult } from './result.js';
import { type MaintainOptions, optionsFor } from './settings.js';

/** However small the budget, this much time goes into finding the neediest table. */
const LEAST_SURVEY_TIME = 5 * SECOND;

/** Looks at every table, and then does what is due, in the neediest first. Only one table is in memory at a time. */
export async function maintain(
  locations: string[],
  options: MaintainOptions,
  context: Context,
  warnings: Set<string>,
): Promise<MaintainResult> {
  divideResources(options);
  if (options.ifVersion !== undefined && locations.length > 1) {
    const message = `--if-version is for one table, but ${locations.length} were found.`;
    throw new DeltactlError('bad-argument', message, 'Name one table, or leave the flag out.');
  }
  for (const { glob, matches } of options.config?.overrides ?? []) {
    if (!locations.some((location) => matches(location)))
      warnings.add(`"${glob}" in the config file matches no table.`);
  }
  const tables = locations.filter(options.isOurs ?? (() => true)).map((path): TableResult => ({
    path,
    status: 'deferred',
    error: null,
    steps: [],
    readVersion: null,
    version: null,
  }));
  const run = new Run(options, context, warnings);
  await run.work(await run.survey(tables));
  const only = tables.length === 1 ? tables[0] : undefined;
  return {
    dryRun: options.dryRun ?? false,
    readVersion: only?.readVersion ?? null,
    version: only?.version ?? null,
    tables,
  };
}

/** A table stays `deferred` until it is given another status. */
class Run {
  private readonly startedAt = Date.now();
  private readonly deadline: number;

  constructor(
    private readonly options: MaintainOptions,
    private readonly context: Context,
    private readonly warnings: Set<string>,
  ) {
    this.deadline = this.startedAt + (options.maxDuration ?? Infinity);
  }

  /** Returns the tables that may have something to do, the neediest first. */
  async survey(tables: TableResult[]): Promise<TableResult[]> {
    const { options, context } = this;
    const end = Math.max(this.deadline, this.startedAt + LEAST_SURVEY_TIME);
    const waiting: { outcome: TableResult; need: number }[] = [];
    context.progress.start('Looking', tables.length, 'tables');
    // In a fixed order, a budget that is too small would leave out the same tables every time.
    for (const outcome of end === Infinity ? tables : shuffled(tables)) {
      if (Date.now() >= end) break;
      await this.withTable(outcome, async (table) => {
        const { need } = await assess(table, optionsFor(outcome.path, options), context);
        // Only the vacuum itself can tell whether it has work.
        if (need > 0 || options.clean) waiting.push({ outcome, need });
        else outcome.status = 'idle';
      });
      context.progress.advance(1);
    }
    return waiting.sort((a, b) => b.need - a.need).map(({ outcome }) => outcome);
  }

  /** Unless the budget is zero, one table is always started, so that every run makes progress. */
  async work(queue: TableResult[]): Promise<void> {
    let isFirst = this.options.maxDuration !== 0;
    for (const outcome of queue) {
      if (!isFirst && Date.now() >= this.deadline) return;
      await this.withTable(outcome, (table) => this.runSteps(table, outcome));
      isFirst &&= outcome.status === 'busy' || outcome.error !== null;
    }
  }

  private async runSteps(table: Table, outcome: TableResult): Promise<void> {
    const { Steps } = await import('./steps.js');
    // A dry run must not make a real one skip the table.
    const release = this.options.dryRun ? undefined : await tryLockFolder(outcome.path);
    if (release === null) return void (outcome.status = 'busy');
    try {
      // Another run may have finished since the table was opened.
      await table.refresh();
      outcome.readVersion = table.listing.latest;
      const steps = new Steps(table, optionsFor(outcome.path, this.options), this.context, outcome);
      if (await steps.run(this.deadline)) outcome.status = outcome.steps.length > 0 ? 'done' : 'idle';
    } finally {
      release?.();
    }
  }

  /** A failure becomes the table's status, so that it stops no other table. */
  private async withTable(outcome: TableResult, use: (table: Table) => Promise<void>): Promise<void> {
    await takeTurn(this.context);
    let table: Table | undefined;
    try {
      table = await Table.open(openStorage(outcome.path));
      outcome.readVersion = table.listing.latest;
      await use(table);
    } catch (error) {
      if (hasCode(error, 'interrupted', 'terminated', 'version-mismatch')) throw error;
      const { code, message, hint } = explained(error);
      outcome.status = code === 'unsupported-feature' ? 'unsupported' : 'failed';
      // The steps name flags of their own commands, which are keys of the config file here.
      outcome.error = {
        code,
        message,
        hint: hint.replace('--unsafe-short-retention', '"unsafeShortRetention: true" to the config file'),
      };
    }
    for (const warning of table?.warnings ?? []) this.warnings.add(`${outcome.path}: ${warning}`);
  }
}

function shuffled<T>(items: T[]): T[] {
  return items
    .map((item) => ({ item, place: Math.random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}
