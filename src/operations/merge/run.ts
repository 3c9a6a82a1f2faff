import { DeltactlError } from '../../errors.js';
import type { Engine } from '../../sql/engine.js';
import { hiddenName, quoteName } from '../../sql/quoting.js';
import { sumOf } from '../../sum.js';
import type { Metadata } from '../../table/actions.js';
import { assertSameCount, type Edit } from '../edit/edit.js';
import { FILE, ROW } from '../edit/removals.js';
import { selectList } from '../edit/row-values.js';
import { writeUpdates } from '../edit/update.js';
import { assertTakesValues } from '../new-rows/identity.js';
import { withoutEmptyPartition } from '../new-rows/partition-values.js';
import { explainingRows, PLACE } from '../new-rows/row-errors.js';
import { RowWriter } from '../new-rows/row-writer.js';
import type { Source } from '../sources/source.js';
import type { Side } from './clauses.js';
import type { MergePlan, Step } from './plan.js';
import { assertUsableKeys, describePlace, keyPredicate, keyValue, PLACE_TEXT } from './source-keys.js';

const [SOURCE_ROW, FIRST_ROW, STEP] = ['source row', 'first row', 'step'].map(hiddenName).map(quoteName);

export interface MergeOutcome {
  numSourceRows: number;
  /** The rows that each step applied to. */
  counts: Map<Step, number>;
  /** If identity values were given out. */
  metaData?: Metadata;
}

/** Joins the source with the table once, and then carries out one clause after another on what that found. */
export class MergeRun {
  private readonly sourceTable: string;
  /** Source rows with the key of an earlier one. They stay out of the join, which could else grow quadratically. */
  private readonly repeats: string;
  /** The table's rows that the source matches or a clause changes, each with its source row and its step. */
  private readonly found: string;
  private readonly writer: RowWriter;

  constructor(
    private readonly engine: Engine,
    private readonly edit: Edit,
    private readonly source: Source,
    private readonly plan: MergePlan,
  ) {
    this.sourceTable = engine.newName();
    this.repeats = engine.newName();
    this.found = engine.newName();
    this.writer = new RowWriter(engine, edit.files);
  }

  async execute(): Promise<MergeOutcome> {
    const { engine, edit, source, plan, sourceTable } = this;
    await this.loadSource();
    if (plan.isUpsert) await assertUsableKeys(engine, sourceTable, plan.keys, source.locate);
    await this.join();
    const counts = new Map<Step, number>();
    for (const step of plan.steps) counts.set(step, await this.apply(step));
    const removed = sumOf(plan.steps, (step) => (step.action === 'insert' ? 0 : counts.get(step)!));
    assertSameCount(edit.removals.rowCount, removed);
    const numSourceRows = await this.count(sourceTable);
    return { numSourceRows, counts, metaData: await this.writer.finish() };
  }

  private async loadSource(): Promise<void> {
    const { engine, edit, source, plan, sourceTable, repeats } = this;
    const { sql, columns } = await source.rows(engine);
    const values = columns.map((field) => {
      const name = quoteName(field.name);
      return `${withoutEmptyPartition(edit.definition, field, `given.${name}`)} AS ${name}`;
    });
    const numbered = `${values.join(', ')}, ${PLACE}, row_number() OVER () AS ${SOURCE_ROW}`;
    await explainingRows(source.locate, () =>
      engine.run(`CREATE TABLE ${sourceTable} AS SELECT ${numbered} FROM (${sql}) AS given`),
    );
    const first = `min(${SOURCE_ROW}) OVER (PARTITION BY ${plan.keys.map(keyValue).join(', ')})`;
    await engine.run(`CREATE TABLE ${repeats} AS SELECT ${SOURCE_ROW}, ${first} AS ${FIRST_ROW}
      FROM ${sourceTable} AS s QUALIFY ${SOURCE_ROW} <> ${FIRST_ROW}`);
  }

  private async join(): Promise<void> {
    const { engine, edit, plan, sourceTable, found } = this;
    const seesAll = plan.steps.some(({ side }) => side === 'not-matched-by-source');
    const { certain, possible } = await edit.reads.select(
      seesAll ? undefined : await keyPredicate(engine, sourceTable, plan.keys),
    );
    const files = [...certain, ...possible];
    const firstRows = `(FROM ${sourceTable} ANTI JOIN ${this.repeats} USING (${SOURCE_ROW}))`;
    const needsValues = plan.steps.some(({ action }) => action === 'update' || (action === 'delete' && edit.hasFeed));
    const step = `if(s.${SOURCE_ROW} IS NULL, ${this.chosenStep('not-matched-by-source')}, ${this.chosenStep('matched')})`;
    await engine.run(`CREATE TABLE ${found} AS FROM (
      SELECT ${needsValues ? 't.*' : `t.${FILE}, t.${ROW}`}, s.${SOURCE_ROW}, CAST(${step} AS INTEGER) AS ${STEP}
      FROM ${await edit.scan(engine, files)} AS t ${seesAll ? 'LEFT' : ''} JOIN ${firstRows} AS s ON ${plan.join}
    ) ${seesAll ? `WHERE ${SOURCE_ROW} IS NOT NULL OR ${STEP} IS NOT NULL` : ''}`);
    if (!plan.isUpsert && !plan.allowsRepeats) await this.assertSingleMatches();
    await edit.removals.addRows(engine, files, `${found} WHERE ${STEP} IS NOT NULL`);
  }

  /** The first clause of a kind whose condition holds; null if none does. */
  private chosenStep(side: Side): string {
    const steps = this.plan.steps.filter((step) => step.side === side);
    const branches = steps.map(({ condition, index }) => `WHEN ${condition} THEN ${index}`);
    return steps.length === 0 ? 'NULL' : `CASE ${branches.join(' ')} END`;
  }

  private async assertSingleMatches(): Promise<void> {
    const pair = `SELECT unnest(min([${FIRST_ROW}, ${SOURCE_ROW}])) FROM ${this.matchedRepeats()}`;
    const places = await this.engine.rows<{ place: string | null }>(
      `SELECT ${PLACE_TEXT} AS place FROM ${this.sourceTable} AS s
       WHERE ${SOURCE_ROW} IN (${pair}) ORDER BY ${SOURCE_ROW}`,
    );
    if (places.length === 0) return;
    const [first, second] = places.map(({ place }) => describePlace(place, this.source.locate));
    const message = `${second}: it matches the same row of the table as ${first}, so the result would depend on their order.`;
    throw new DeltactlError('bad-row', message, 'Keep one source row for each key. Nothing was written.');
  }

  private matchedRepeats(): string {
    return `${this.repeats} SEMI JOIN ${this.found} ON ${FIRST_ROW} = ${this.found}.${SOURCE_ROW}`;
  }

  private async apply(step: Step): Promise<number> {
    const { edit, writer, sourceTable, found } = this;
    if (step.action === 'insert') return this.insert(step);
    const chosen = `WHERE t.${STEP} = ${step.index}`;
    if (step.action === 'update') {
      const isMatched = step.side === 'matched';
      const rows = `${found} AS t ${isMatched ? `JOIN ${sourceTable} AS s USING (${SOURCE_ROW})` : ''} ${chosen}`;
      return writeUpdates(writer, edit, step.row, rows, isMatched ? this.source.locate : undefined);
    }
    const deleted = `FROM ${found} AS t ${chosen}`;
    return edit.hasFeed ? writer.addOldRows(deleted, 'delete') : this.count(`(${deleted})`);
  }

  private async insert({ row, index }: Step): Promise<number> {
    const { edit, sourceTable, found } = this;
    const matched = `SELECT ${SOURCE_ROW} FROM ${found} UNION ALL SELECT ${SOURCE_ROW} FROM ${this.matchedRepeats()}`;
    const unmatched = `(FROM ${sourceTable} ANTI JOIN (${matched}) USING (${SOURCE_ROW})) AS s`;
    const rows = `${unmatched} WHERE ${this.chosenStep('not-matched')} = ${index}`;
    if ((await this.count(rows)) === 0) return 0;
    for (const field of row.keys()) assertTakesValues(edit.definition, field);
    return this.writer.add({
      sql: `SELECT ${[...selectList(row), `s.${PLACE}`].join(', ')} FROM ${rows} ORDER BY s.${SOURCE_ROW}`,
      columns: [...row.keys()],
      changeType: edit.hasFeed ? 'insert' : undefined,
      locate: this.source.locate,
    });
  }

  private async count(rows: string): Promise<number> {
    const [{ count }] = await this.engine.rows<{ count: bigint }>(`SELECT count(*) AS count FROM ${rows}`);
    return Number(count);
  }
}
