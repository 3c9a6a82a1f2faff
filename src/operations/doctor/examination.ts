import { type DeltactlError, hasCode } from '../../errors.js';
import { commandLine } from '../../shell.js';
import type { AddFile } from '../../table/actions.js';
import type { Definition } from '../../table/definition.js';
import type { Engine } from '../../table/engines/engines.js';
import { assertWritable } from '../../table/features.js';
import type { FileList } from '../../table/file-list.js';
import { formatPath } from '../../table/schema.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import type { Context } from '../context.js';
import { type Figures, figuresOf, tableTotals, type Totals } from '../inspect/totals.js';
import type { KeyRequest } from '../optimize/key-layout.js';
import { type OptimizePlan, planOptimize } from '../optimize/plan.js';
import type { OptimizeOptions } from '../optimize/settings.js';
import type { ProfileName } from '../profiles.js';
import type { FindingCode } from './findings.js';
import type { Guardrails } from './guardrails.js';

/** What the user wants of every table. */
export interface Expectations {
  profile?: ProfileName;
  guardrails?: Guardrails;
  readers: Engine[];
  ignore: FindingCode[];
}

/** One table at one version, with what several checks need of it. */
export class Examination {
  readonly definition: Definition;
  readonly totals: Totals;
  /** Why deltactl cannot change the table, if it cannot. */
  readonly refusal: DeltactlError | null;
  private keys: KeyRequest | undefined;
  private usual: Promise<OptimizePlan> | undefined;

  private constructor(
    readonly table: Table,
    readonly snapshot: Snapshot,
    readonly expectations: Expectations,
    readonly context: Context,
    readonly files: FileList<AddFile>,
    readonly figures: Figures,
  ) {
    this.definition = snapshot.definition;
    this.refusal = refusalOf(snapshot.definition);
    this.totals = tableTotals(figures);
  }

  static async of(table: Table, snapshot: Snapshot, wanted: Expectations, context: Context): Promise<Examination> {
    const files = await snapshot.files();
    return new Examination(table, snapshot, wanted, context, files, await figuresOf(files));
  }

  command(name: string, ...flags: string[]): string {
    return commandLine(name, this.table.storage.location, ...flags);
  }

  /** An `optimize` or `zorder` command under the user's profile. */
  rewriteCommand(name: string, ...flags: string[]): string {
    return this.command(name, ...flags, ...profileFlags(this.expectations.profile));
  }

  /** A plain `optimize`, or the `zorder` that stands in for it after `keepOrder`. */
  optimizeCommand(flags: string[] = [], profile = this.expectations.profile): string {
    const by = this.keys ? ['--by', this.keys.paths.map(formatPath).join(',')] : [];
    return this.command(this.keys ? 'zorder' : 'optimize', ...by, ...flags, ...profileFlags(profile));
  }

  /** Makes later plans and fixes order rows by these columns. */
  keepOrder(paths: string[][]): void {
    this.keys = { paths, curve: 'hilbert' };
    this.usual = undefined;
  }

  /** What an `optimizeCommand` with these options would do. */
  plan(options?: OptimizeOptions): Promise<OptimizePlan> {
    const { snapshot, expectations, context, keys } = this;
    const plan = (): Promise<OptimizePlan> =>
      planOptimize(snapshot, { profile: expectations.profile, keys, ...options }, context);
    return options ? plan() : (this.usual ??= plan());
  }
}

function profileFlags(profile: ProfileName | undefined): string[] {
  return profile ? ['--profile', profile] : [];
}

function refusalOf({ protocol }: Definition): DeltactlError | null {
  try {
    assertWritable(protocol);
    return null;
  } catch (error) {
    if (hasCode(error, 'unsupported-feature')) return error;
    throw error;
  }
}
