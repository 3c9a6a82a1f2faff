// The rows that must be absent, under one schema, and the traces that they leave in what the log says of a file.
import type { StringMap } from '../../../table/actions.js';
import { Definition } from '../../../table/definition.js';
import { stringifyJson } from '../../../table/json.js';
import { bindPredicate } from '../../../table/predicate/bind.js';
import { conversion } from '../../../table/predicate/casts.js';
import { constantOf, type Term } from '../../../table/predicate/terms.js';
import { parseScalar, type Scalar } from '../../../table/scalars.js';
import type { Column } from '../../../table/schema.js';
import { ALWAYS, judge, SKIPPED } from '../../../table/skipping/conditions.js';
import { LogBounds } from '../../../table/skipping/log-bounds.js';
import { SkippingPlan } from '../../../table/skipping/skipping-plan.js';
import { withoutCutMarks } from '../../../table/skipping/stated-bounds.js';
import { parseStatistics } from '../../../table/statistics.js';
import { floorDivide } from '../../../table/times.js';
import { statisticAt } from '../statistics-check.js';

/** Writers cut text at 32 characters or bytes. */
const SHORTEST_CUT = 16;

/**
 * `value`: it states the value. `bound`: it states a bound that a matching row may have set, which is harmless if the
 * file is there and has no such row. `unknown`: the same, but we cannot tell whether the bound matches.
 */
export type Trace = 'value' | 'bound' | 'unknown';

/** What the log, or Iceberg metadata, says of one data file. */
export interface FileClaim {
  partitionValues: StringMap | null;
  stats?: string | null;
}

export class Sought {
  readonly root: Term;
  /** With only the columns that the predicate reads, so that no other can keep a file from being searched. */
  readonly narrowed: Definition;
  private readonly plan: SkippingPlan;
  private readonly bounds: LogBounds;
  private readonly parts: Part[];

  constructor(
    readonly text: string,
    readonly definition: Definition,
    private readonly timeZone: string,
  ) {
    this.root = bindPredicate(text, definition, timeZone).root;
    this.plan = new SkippingPlan(text, definition, timeZone);
    this.bounds = new LogBounds(definition, this.plan.columns);
    this.parts = partsOf(this.root, true);
    const isRead = (name: string): boolean => this.root.columns.some(({ path }) => path[0] === name);
    this.narrowed = new Definition(definition.protocol, {
      ...definition.metadata,
      schemaString: stringifyJson({
        type: 'struct',
        fields: definition.schema.fields.filter(({ name }) => isRead(name)),
      }),
      partitionColumns: definition.partitionColumns.map(({ field }) => field.name).filter(isRead),
    });
  }

  traceIn({ partitionValues, stats }: FileClaim): Trace | null {
    const readsPartition = this.narrowed.partitionColumns.length > 0;
    const condition = partitionValues || !readsPartition ? this.plan.within(partitionValues ?? {}) : null;
    if (condition === ALWAYS && readsPartition) return 'value';
    const bytes = Buffer.from(typeof stats === 'string' ? stats : '');
    this.bounds.load(bytes, 0, bytes.length);
    if (condition && judge(condition, this.bounds.boundsOf) === SKIPPED) return null;
    const { minValues, maxValues } = parseStatistics(stats);
    const traces = this.parts.flatMap((part) => {
      const { columns, evaluate } = part.term;
      const stated = columns.flatMap((column) => [minValues, maxValues].flatMap((side) => statedIn(side, column)));
      if (evaluate && columns.length === 1) return stated.map((text) => this.traceOf(part, text));
      const statesPartition =
        !evaluate && partitionValues && columns.some((column) => this.definition.partitionColumns.includes(column));
      return stated.length > 0 || statesPartition ? (['unknown'] as const) : [];
    });
    return strongest(traces);
  }

  /** For a value of a column that belongs to no row, spelled as statistics would but never cut short. */
  traceOfValue(column: Column, text: string): Trace | null {
    const parts = this.parts.filter(({ term }) => term.columns.includes(column));
    return strongest(
      parts.map((part) =>
        part.term.evaluate && part.term.columns.length === 1 ? this.traceOf(part, text, Infinity) : 'unknown',
      ),
    );
  }

  private traceOf({ term, isEnough }: Part, text: string, shortestCut = SHORTEST_CUT): Trace | null {
    const { type } = term.columns[0].field;
    const bound = parseScalar(text, type, 'UTC');
    if (bound === undefined) return 'unknown';
    const mayBeRounded = typeof bound === 'string' ? Buffer.byteLength(bound) >= shortestCut : isTimestamp(type);
    const equals = this.valuesEqualTo(term);
    try {
      if (term.evaluate!(() => bound)) return isEnough && !mayBeRounded && equals.length > 0 ? 'value' : 'bound';
    } catch {
      return 'unknown';
    }
    return mayBeRounded && equals.some((value) => isRoundedFrom(bound, value)) ? 'bound' : null;
  }

  private valuesEqualTo(term: Term): Scalar[] {
    const { type } = term.columns[0].field;
    return equalConstants(term).flatMap((constant) => {
      const convert = typeof type === 'string' ? conversion(constant.type!, type, this.timeZone) : null;
      return convert?.(constantOf(constant)!) ?? [];
    });
  }
}

function strongest(traces: (Trace | null)[]): Trace | null {
  return (['value', 'bound', 'unknown'] as const).find((trace) => traces.includes(trace)) ?? null;
}

/** A condition that is no AND or OR. `isEnough` if it makes the whole predicate true. */
interface Part {
  term: Term;
  isEnough: boolean;
}

function partsOf(term: Term, isEnough: boolean): Part[] {
  const { kind } = term.expression;
  // Two conditions on one column, as in a range, only mean something together.
  if (kind !== 'or' && (kind !== 'and' || term.columns.length === 1)) return [{ term, isEnough }];
  return term.operands.flatMap((operand) => partsOf(operand, isEnough && kind === 'or'));
}

/** The constants of `x = 1` or `x IN (1, 2)`. */
export function equalConstants({ expression, operands }: Term): Term[] {
  const isEquality =
    expression.kind === 'compare' && (expression.comparator === '=' || expression.comparator === '<=>');
  return isEquality || expression.kind === 'in' ? operands.filter((operand) => constantOf(operand) != null) : [];
}

function statedIn(section: unknown, column: Column): string[] {
  const value = statisticAt(section, column);
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? [String(value)] : [];
}

function isTimestamp(type: unknown): boolean {
  return type === 'timestamp' || type === 'timestamp_ntz';
}

/** A cut maximum has its last character raised, or a mark added. A time is rounded to the millisecond, either way. */
function isRoundedFrom(bound: Scalar, value: Scalar): boolean {
  if (typeof bound === 'string') return String(value).startsWith([...withoutCutMarks(bound)].slice(0, -1).join(''));
  const gap = floorDivide(bound as bigint, 1000n) - floorDivide(value as bigint, 1000n);
  return gap === 0n || gap === 1n;
}
