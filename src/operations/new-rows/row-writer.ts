import { CHANGE_TYPE } from '../../data/layout.js';
import type { Engine } from '../../sql/engine.js';
import { hiddenName, quoteName, quoteText } from '../../sql/quoting.js';
import { sqlType } from '../../sql/types.js';
import type { Metadata } from '../../table/actions.js';
import type { Definition } from '../../table/definition.js';
import { materializedColumns } from '../../table/row-tracking.js';
import type { StructField } from '../../table/schema.js';
import { IdentityValues, isIdentity } from './identity.js';
import type { NewFiles, ReadyFile } from './new-files.js';
import { withoutEmptyPartition } from './partition-values.js';
import { explainingRows, type Locate, PLACE } from './row-errors.js';
import {
  contentRules,
  defaultOf,
  enforcing,
  generationOf,
  nullRules,
  partitionRules,
  type RowRule,
} from './row-rules.js';
import { Staging } from './staging.js';
import { translatorFor } from './table-expressions.js';

const ROW_ID = quoteName(hiddenName('row id'));

export type ChangeType = 'insert' | 'delete' | 'update_preimage' | 'update_postimage';

export interface NewRows {
  /**
   * A SELECT with top-level columns under their logical names, already of the table's types, and with variants in their
   * stored form. Other columns are ignored.
   */
  sql: string;
  /** Those to take from it (default: all). Each of the rest gets its generated value, identity or default, or null. */
  columns?: StructField[];
  /** SQL over its columns for the row id to keep. Only where rows are tracked. */
  rowId?: string;
  /** Also writes them, as they are stored, to change data files. */
  changeType?: ChangeType;
  /** Beyond the table's own. */
  rules?: RowRule[];
  /** Only if the query has the column `PLACE`. */
  locate?: Locate;
}

/**
 * The one path from rows in SQL to files of a table. Each call checks its rows and sets them aside in temporary
 * Parquet files; `finish` joins those by partition into the `NewFiles`.
 */
export class RowWriter {
  private readonly definition: Definition;
  private readonly identities: IdentityValues;
  private readonly staging: Staging;
  private data: ReadyFile[] = [];
  private changes: ReadyFile[] = [];
  private keepsRowIds = false;
  private hasOldRows = false;

  constructor(
    private readonly engine: Engine,
    private readonly files: NewFiles,
  ) {
    this.definition = files.target.definition;
    this.identities = new IdentityValues(engine, this.definition);
    this.staging = new Staging(engine, this.definition);
  }

  /** Returns the number of rows. One that breaks a rule is a `bad-row` error. */
  async add(rows: NewRows): Promise<number> {
    const { definition } = this;
    const rules = [
      ...nullRules(definition),
      ...contentRules(definition, rows.columns ?? definition.schema.fields, this.files.clock),
      ...partitionRules(definition),
      ...(rows.rules ?? []),
    ];
    const { files, rowCount } = await this.stage({ ...rows, rules });
    this.keepsRowIds ||= rows.rowId !== undefined;
    this.data = this.data.concat(files);
    if (rows.changeType) this.changes = this.changes.concat(files);
    return rowCount;
  }

  /** Rows as the table had them, for change data alone. They are not checked. */
  async addOldRows(sql: string, changeType: 'delete' | 'update_preimage'): Promise<number> {
    const { files, rowCount } = await this.stage({ sql, changeType });
    this.hasOldRows = true;
    this.changes = this.changes.concat(files);
    return rowCount;
  }

  /** No statement can run after it. Returns the metadata to commit with the files if identity values were given out. */
  async finish(): Promise<Metadata | undefined> {
    const metadata = await this.identities.metadata();
    this.engine.endStatements();
    await this.files.takeIn(this.data, { keepsRowIds: this.keepsRowIds });
    await this.files.takeIn(this.changes, { isChangeData: true, hasCopies: this.hasOldRows });
    return metadata;
  }

  private async stage(rows: NewRows): ReturnType<Staging['stage']> {
    const { definition } = this;
    const { rowId, changeType, locate, rules = [] } = rows;
    const hidden = [`${locate ? PLACE : 'NULL'} AS ${PLACE}`, ...(rowId ? [`${rowId} AS ${ROW_ID}`] : [])];
    const stored = [
      ...definition.schema.fields.map(({ name }) => quoteName(name)),
      ...(rowId ? trackingColumns(definition) : []),
      ...(changeType ? [`${quoteText(changeType)} AS ${CHANGE_TYPE}`] : []),
    ];
    const query = `SELECT ${stored.join(', ')} FROM (${await this.complete(rows, hidden)}) WHERE ${enforcing(rules)}`;
    return explainingRows(locate, () => this.staging.stage(query));
  }

  /** The rows with every column. Generated ones come last, since they may use any of the others. */
  private async complete({ sql, columns }: NewRows, hidden: string[]): Promise<string> {
    const { definition } = this;
    const evaluate = ({ type }: StructField, what: string, text: string): string =>
      translatorFor(definition, this.files.clock, what).value(text, type).sql;
    const [plain, generated]: string[][] = [[], []];
    for (const field of definition.schema.fields) {
      const { name, type } = field;
      const [generation, fallback] = [generationOf(definition, field), defaultOf(definition, field)];
      const column = (value: string): string =>
        `${withoutEmptyPartition(definition, field, `CAST(${value} AS ${sqlType(type, 'stored')})`)} AS ${quoteName(name)}`;
      if (!columns || columns.some((given) => given.name === name)) plain.push(column(quoteName(name)));
      else if (generation) generated.push(column(evaluate(field, `the generated column ${name}`, generation)));
      else if (isIdentity(definition, field)) plain.push(column(await this.identities.next(field)));
      else plain.push(column(fallback ? evaluate(field, `the default of ${name}`, fallback) : 'NULL'));
    }
    return `SELECT ${['*', ...generated].join(', ')} FROM (SELECT ${[...plain, ...hidden].join(', ')} FROM (${sql}))`;
  }
}

/** A changed row keeps its id. Its commit version is left to default to the new commit's. */
function trackingColumns(definition: Definition): string[] {
  const { rowId, commitVersion } = materializedColumns(definition);
  return [`CAST(${ROW_ID} AS BIGINT) AS ${quoteName(rowId)}`, `CAST(NULL AS BIGINT) AS ${quoteName(commitVersion)}`];
}
