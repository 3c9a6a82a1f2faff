import { isDeepStrictEqual } from 'node:util';
import { hasCode } from '../../errors.js';
import { Partitioning } from '../../iceberg/partitioning.js';
import { divideResources, type ResourceOptions } from '../../rewrite/resources.js';
import { withReadAhead } from '../../storage/bulk.js';
import { fileKey, type Protocol } from '../../table/actions.js';
import { assertMayChange, Committer } from '../../table/commit.js';
import { conflict } from '../../table/conflicts.js';
import type { Definition } from '../../table/definition.js';
import { changedProperties, type PropertyChanges } from '../../table/properties.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Table } from '../../table/table.js';
import { FILES_PER_TURN, takeTurn } from '../../turns.js';
import { agreedUpgrade, type ConsentOptions, type Upgrade } from '../alter/consent.js';
import type { ChangeOptions, Context } from '../context.js';
import { optimize } from '../optimize/optimize.js';
import { compatibleDefinition, withIcebergEnabled } from './compatible-definition.js';
import { type Fault, FileJudge } from './file-rules.js';

/** A plan holds for one version only, so a table that is being written to may need several. */
const MAX_PLANS = 20;

export type EnableOptions = ChangeOptions & ConsentOptions & ResourceOptions;

/** What turning UniForm on changes. */
export interface Enablement extends Upgrade {
  protocol: Protocol;
  propertiesChanged: PropertyChanges;
  numFilesRewritten: number;
  bytesRewritten: number;
  /** How many files have each fault. A file counts once. */
  rewriteReasons: Partial<Record<Fault, number>>;
}

interface Plan {
  snapshot: Snapshot;
  compatible: Definition;
  /** By `fileKey`. */
  unfit: Set<string>;
  result: Enablement;
}

/**
 * Three steps, of which a later run skips those that are done: bind writers to Iceberg's rules, rewrite the files that
 * break them, and turn UniForm on. So no version claims UniForm with files that Iceberg readers would misread.
 */
export class Enabler {
  /** The last that it committed. */
  version: number | null = null;
  private readonly faults = new Map<string, Fault | null>();
  private judgedSchema: string | null | undefined;

  constructor(
    private readonly table: Table,
    private options: EnableOptions,
    private readonly context: Context,
  ) {}

  /** Null if there is nothing to do. */
  async run(): Promise<Enablement | null> {
    const { table } = this;
    divideResources(this.options);
    let first: Enablement | null = null;
    for (let plans = 0; plans < MAX_PLANS; plans++) {
      const plan = await table.withSnapshot(table.listing.latest, (snapshot) => this.plan(snapshot));
      if (this.version === null) first = isDone(plan) ? null : plan.result;
      try {
        if (this.options.dryRun || (await this.takeStep(plan))) return first;
      } catch (error) {
        if (!hasCode(error, 'conflict')) throw error;
      }
      await table.refresh();
    }
    throw conflict(`it changed the table ${MAX_PLANS} times while UniForm was being turned on`);
  }

  /** True after the last. */
  private async takeStep({ snapshot, compatible, unfit }: Plan): Promise<boolean> {
    const next = unfit.size > 0 ? compatible : withIcebergEnabled(compatible);
    if (!isSame(snapshot.definition, next)) this.committed(await this.commit(snapshot, next));
    else if (unfit.size > 0) {
      const options = { ...this.options, purge: true, only: unfit };
      this.committed((await optimize(this.table, options, this.context)).version);
    }
    return unfit.size === 0;
  }

  private committed(version: number | null): void {
    if (version === null) return;
    this.version = version;
    this.options = { ...this.options, ifVersion: undefined };
  }

  private async commit(snapshot: Snapshot, next: Definition): Promise<number> {
    const before = snapshot.definition;
    const properties = Object.entries(changedProperties(before, next)).map(([key, { to }]) => [key, to]);
    await takeTurn(this.context);
    const { version } = await new Committer(this.table, snapshot, this.options).commit({
      operation: 'SET TBLPROPERTIES',
      parameters: { properties: JSON.stringify(Object.fromEntries(properties)) },
      metrics: {},
      actions: { protocol: next.protocol === before.protocol ? undefined : next.protocol, metaData: next.metadata },
      dependence: 'whole-table',
    });
    return version;
  }

  /** Everything that can refuse the table happens here, before the first commit. */
  private async plan(snapshot: Snapshot): Promise<Plan> {
    const { options, table } = this;
    await assertMayChange(snapshot, options);
    const before = snapshot.definition;
    const compatible = compatibleDefinition(before, options.reader ?? [], table.warnings);
    const after = withIcebergEnabled(compatible);
    const result: Enablement = {
      protocol: after.protocol,
      ...agreedUpgrade(before, after, options, table.warnings),
      propertiesChanged: changedProperties(before, after),
      numFilesRewritten: 0,
      bytesRewritten: 0,
      rewriteReasons: {},
    };
    return { snapshot, compatible, unfit: await this.findUnfit(snapshot, compatible, result), result };
  }

  private async findUnfit(snapshot: Snapshot, compatible: Definition, result: Enablement): Promise<Set<string>> {
    const { faults, context } = this;
    if (this.judgedSchema !== compatible.metadata.schemaString) faults.clear();
    this.judgedSchema = compatible.metadata.schemaString;
    const [judge, partitioning] = [new FileJudge(this.table.storage, compatible), new Partitioning(compatible)];
    const unfit = new Set<string>();
    const files = await snapshot.files();
    context.progress.start('Checking', files.count, 'files');
    for await (const batch of files.stream()) {
      const unjudged = batch.filter((add) => !faults.has(fileKey(add)));
      context.progress.advance(batch.length - unjudged.length);
      for await (const add of withReadAhead(this.table.storage, unjudged)) {
        if (faults.size % FILES_PER_TURN === 0) await takeTurn(context);
        partitioning.tupleOf(add);
        faults.set(fileKey(add), await judge.faultOf(add));
        context.progress.advance(1);
      }
      for (const add of batch) {
        const key = fileKey(add);
        const fault = faults.get(key);
        if (!fault) continue;
        unfit.add(key);
        result.numFilesRewritten++;
        result.bytesRewritten += add.size;
        result.rewriteReasons[fault] = (result.rewriteReasons[fault] ?? 0) + 1;
      }
    }
    return unfit;
  }
}

function isDone({ snapshot, compatible, unfit }: Plan): boolean {
  return unfit.size === 0 && isSame(snapshot.definition, withIcebergEnabled(compatible));
}

function isSame(a: Definition, b: Definition): boolean {
  return a.protocol === b.protocol && isDeepStrictEqual([a.schema, a.properties], [b.schema, b.properties]);
}
