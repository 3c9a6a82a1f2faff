import { DeltactlError, explained, messageOf } from '../../errors.js';
import { DELETIONS_AT_ONCE } from '../../storage/bulk.js';
import type { FileCrew } from '../../storage/file-crew.js';
import { type Actions, totalSize } from '../../table/actions.js';
import { Committer } from '../../table/commit.js';
import { conflict } from '../../table/conflicts.js';
import { Definition } from '../../table/definition.js';
import { fileRetention } from '../../table/properties.js';
import type { Table } from '../../table/table.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';
import { Ledger, nameOf } from './ledger.js';
import { VACUUM_END, VACUUM_START } from './operation-names.js';
import type { VacuumOptions, VacuumPlan } from './plan.js';

/**
 * The deletions, between two commits. A restore that lands before the first is seen here, and its files are spared; one
 * that is planned after it sees that a vacuum is running.
 */
export class Sweep {
  readonly deleted: VacuumPlan['files'] = [];
  private readonly committer: Committer;
  /** Of the files that other writers have named since the plan. */
  private readonly sparedNames = new Set<string>();
  private isEnding = false;

  constructor(
    private readonly table: Table,
    private readonly plan: VacuumPlan,
    private readonly options: VacuumOptions,
    private readonly context: Context,
    private readonly crew: FileCrew,
  ) {
    this.committer = new Committer(table, plan.snapshot, options, (actions, version) =>
      this.noteWinner(actions, version),
    );
  }

  /** Returns the last version that it committed. */
  async run(): Promise<number> {
    const { files, snapshot } = this.plan;
    const { retain, unsafeShortRetention } = this.options;
    await takeTurn(this.context);
    const { version: startVersion } = await this.committer.commit({
      operation: VACUUM_START,
      parameters: {
        retentionCheckEnabled: !unsafeShortRetention,
        defaultRetentionMillis: fileRetention(snapshot.definition),
        ...(retain !== undefined && { specifiedRetentionMillis: retain }),
      },
      metrics: { numFilesToDelete: files.length, sizeOfDataToDelete: totalSize(files) },
      actions: {},
      dependence: 'nothing',
    });
    try {
      await this.deleteFiles();
    } catch (error) {
      await this.end('FAILED', startVersion);
      const { code, message, hint } = explained(error);
      throw new DeltactlError(
        code,
        `${message} ${this.deleted.length} of ${files.length} files had been deleted.`,
        hint,
      );
    }
    return this.end('COMPLETED', startVersion);
  }

  private async deleteFiles(): Promise<void> {
    const { context, plan, sparedNames } = this;
    context.progress.start('Deleting', plan.files.length, 'files');
    for (let first = 0; first < plan.files.length; first += DELETIONS_AT_ONCE) {
      await takeTurn(context);
      // Other engines restore without regard for a running vacuum.
      await this.committer.catchUp();
      const batch = plan.files
        .slice(first, first + DELETIONS_AT_ONCE)
        .filter(({ path }) => sparedNames.size === 0 || !sparedNames.has(nameOf(path)));
      const gone = new Set<string>();
      await this.crew
        .deleteAll(
          batch.map(({ path }) => path),
          (path) => gone.add(path),
        )
        .finally(() => this.deleted.push(...batch.filter(({ path }) => gone.has(path))));
      context.progress.advance(Math.min(DELETIONS_AT_ONCE, plan.files.length - first));
    }
  }

  private noteWinner({ add, remove, cdc, metaData }: Actions, version: number): void {
    if (this.isEnding) return;
    const { definition } = this.plan.snapshot;
    if (metaData && fileRetention(new Definition(definition.protocol, metaData)) > fileRetention(definition))
      throw conflict(`version ${version} raised the table's retention`);
    const ledger = new Ledger(this.table.storage);
    for (const file of [...add, ...remove, ...cdc])
      for (const path of ledger.pathsOf(file)) this.sparedNames.add(nameOf(path));
  }

  /** The files are gone whether or not this can be recorded. */
  private async end(status: 'COMPLETED' | 'FAILED', startVersion: number): Promise<number> {
    this.isEnding = true;
    try {
      const { version } = await this.committer.commit({
        operation: VACUUM_END,
        parameters: { status, startVersion },
        metrics: { numDeletedFiles: this.deleted.length, numVacuumedDirectories: this.plan.folderCount },
        actions: {},
        dependence: 'nothing',
      });
      return version;
    } catch (error) {
      this.table.warnings.add(`The end of the vacuum could not be recorded in the log: ${messageOf(error)}`);
      return startVersion;
    }
  }
}
