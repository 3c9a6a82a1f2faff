// Spark SQL expressions as DuckDB SQL that gives Spark's results. What could give others is refused.
import { DeltactlError, hasCode } from '../errors.js';
import { parsePredicate } from '../table/predicate/parser.js';
import { declaredWidth } from '../table/predicate/terms.js';
import type { Expression } from '../table/predicate/tree.js';
import { unknownColumn } from '../table/resolve-column.js';
import { allFields, columnsOf, type DataType, formatPath, samePath, type StructField } from '../table/schema.js';
import { quoteName } from './quoting.js';
import { cast } from './spark/casts.js';
import { choice, comparable, compared, condition, connected, like } from './spark/conditions.js';
import { findFunction } from './spark/functions.js';
import { element } from './spark/nested-functions.js';
import { shifted } from './spark/time-functions.js';
import { literal, type Session, type SqlValue, truth, Untranslatable } from './spark/values.js';

export type { SqlValue };

const MAX_SQL_LENGTH = 20_000_000;
const HINT = 'docs/expressions.md lists the Spark SQL functions and casts that deltactl evaluates.';

/** Columns that expressions may name. DuckDB must have each under its name, as `sqlType` of its type. */
export interface Relation {
  fields: StructField[];
  /** Its name in the statement. Expressions may put it in front of a column, as in `t.id`. */
  alias?: string;
}

export interface Clock {
  timeZone: string;
  /** Milliseconds, for `current_timestamp` (default: when the translator is made). */
  now?: number;
}

export interface TranslatorOptions extends Clock {
  /** For an expression that the table holds, such as "the constraint positive_id". A refusal is then exit 4. */
  storedAs?: string;
}

export class Translator {
  private readonly session: Session;

  constructor(
    private readonly relations: Relation[],
    private readonly options: TranslatorOptions,
  ) {
    this.session = { timeZone: options.timeZone, now: BigInt(options.now ?? Date.now()) * 1000n };
  }

  /** A `BOOLEAN`, which may be null. */
  condition(text: string): string {
    return this.translate(text, (value) => truth(condition(value)), true).sql;
  }

  /** With a `type`, the result is cast to it, as for storing it in a column. */
  value(text: string, type?: DataType): SqlValue {
    return this.translate(text, (value) => (type ? cast(value, type, this.session.timeZone) : value));
  }

  private translate(text: string, finish: (value: SqlValue) => SqlValue, isFilter = false): SqlValue {
    try {
      const root = parsePredicate(text);
      // As in Spark, a filter drops a row at the first part that is not true. DuckDB can also prune by each.
      const parts = isFilter ? conjuncts(root) : [root];
      const values = parts.map((part) => this.walk(part, text, true));
      return explaining(root, text, () =>
        finish(values.length > 1 ? truth(values.map(condition).join(' AND ')) : values[0]),
      );
    } catch (error) {
      const { storedAs } = this.options;
      if (!storedAs || !hasCode(error, 'bad-predicate', 'unknown-column')) throw error;
      const message = `deltactl cannot evaluate ${storedAs}. ${error.message}`;
      throw new DeltactlError('unsupported-feature', message, `Make this change with Spark. ${HINT}`);
    }
  }

  /** A value that is only copied or tested for null may have any collation. */
  private walk(expression: Expression, text: string, isOpaque: boolean): SqlValue {
    return explaining(expression, text, () => {
      if (isOpaque && expression.kind === 'column') return this.column(expression.path, true);
      const isNullTest = expression.kind === 'is-null';
      const value = this.node(expression, (operands) =>
        operands.map((operand) => this.walk(operand, text, isNullTest)),
      );
      if (value.sql.length > MAX_SQL_LENGTH) throw new Untranslatable('it is too complex');
      return value;
    });
  }

  private node(expression: Expression, walk: (operands: Expression[]) => SqlValue[]): SqlValue {
    const { session } = this;
    const { operands } = expression;
    switch (expression.kind) {
      case 'literal':
        return literal(expression.value, expression.type);
      case 'interval':
        throw new Untranslatable('an interval can only be added to or subtracted from a date or a timestamp');
      case 'column':
        return this.column(expression.path, false);
      case 'compare':
        return compared(expression.comparator, walk(operands), session);
      case 'and':
      case 'or':
        return connected(expression.kind, walk(operands));
      case 'not':
        return truth(`NOT ${condition(walk(operands)[0])}`);
      case 'is-null':
        return truth(`${walk(operands)[0].sql} IS NULL`);
      case 'in': {
        const [tested, ...items] = comparable(walk(operands), session);
        return truth(`${tested} IN (${items.join(', ')})`);
      }
      case 'between': {
        const [tested, low, high] = comparable(walk(operands), session);
        return truth(`${tested} BETWEEN ${low} AND ${high}`);
      }
      case 'like':
        return like(walk(operands), expression.escape, expression.ignoreCase, session);
      case 'cast':
        return cast(walk(operands)[0], expression.type, session.timeZone, expression.nullOnFailure);
      case 'case': {
        const values = walk(operands);
        const subject = expression.hasSubject ? values.shift() : undefined;
        const otherwise = values.pop()!;
        const [tests, results] = [0, 1].map((side) => values.filter((_, index) => index % 2 === side));
        const conditions = subject ? tests.map((test) => compared('=', [subject, test], session)) : tests;
        return choice(conditions, [...results, otherwise], session);
      }
      case 'call': {
        const { name } = expression;
        const [first, last] = name === '+' && operands[0].kind === 'interval' ? operands.toReversed() : operands;
        if ((name === '+' || name === '-') && last?.kind === 'interval')
          return shifted(walk([first])[0], last.interval, name === '+' ? 1 : -1, session);
        return findFunction(name, operands.length)(walk(operands), session);
      }
    }
  }

  private column(path: string[], isOpaque: boolean): SqlValue {
    const found = locateColumn(this.relations, path);
    if (!found) {
      if (path.length === 1 && /^current_(date|timestamp)$/i.test(path[0]))
        return findFunction(path[0].toLowerCase(), 0)([], this.session);
      throw unknownColumn(this.columnsLike(path), path);
    }
    const { relation, field, rest } = found;
    const fields = [field, ...allFields(field.type)];
    const named = rest.length > 0 ? fields.filter(({ name }) => samePath([name], rest.slice(-1))) : [];
    if (!isOpaque && (named.length > 0 ? named : fields).some(({ metadata }) => metadata.__COLLATIONS)) {
      const message = `${formatPath(path)} has a collation, and deltactl compares text only by its bytes.`;
      throw new DeltactlError('unsupported-feature', message, 'Use other columns, or make this change with Spark.');
    }
    const sql = (relation.alias ? `${quoteName(relation.alias)}.` : '') + quoteName(field.name);
    const top: SqlValue = { sql, type: field.type, paddedWidth: declaredWidth(field) };
    return rest.reduce((value, name) => element(value, literal(name, 'string'), this.session), top);
  }

  /** The columns as they could be meant by this path, with or without a relation's name. */
  private columnsLike(path: string[]): { path: string[] }[] {
    return this.relations.flatMap(({ fields, alias }) => {
      const prefix = alias && path.length > 1 && this.relations.length > 1 ? [alias] : [];
      return columnsOf({ type: 'struct', fields }, 'none').map((column) => ({ path: [...prefix, ...column.path] }));
    });
  }
}

/** The top-level column that a path starts with. As in Spark, a relation's name wins over a struct of that name. */
export function locateColumn(
  relations: Relation[],
  path: string[],
): { relation: Relation; field: StructField; rest: string[] } | undefined {
  const within = (candidates: Relation[], [name, ...rest]: string[]): ReturnType<typeof locateColumn>[] =>
    candidates.flatMap((relation) => {
      const field = relation.fields.find((candidate) => name !== undefined && samePath([candidate.name], [name]));
      return field ? [{ relation, field, rest }] : [];
    });
  const named = relations.filter(({ alias }) => alias === path[0].toLowerCase());
  const [qualified] = within(named, path.slice(1));
  const matches = qualified ? [qualified] : within(relations, path);
  if (matches.length <= 1) return matches[0];
  const spellings = matches.map((match) => formatPath([match!.relation.alias!, ...path])).join(' or ');
  throw new DeltactlError('bad-predicate', `The column ${formatPath(path)} is ambiguous.`, `Write ${spellings}.`);
}

function conjuncts(expression: Expression): Expression[] {
  return expression.kind === 'and' ? expression.operands.flatMap(conjuncts) : [expression];
}

function explaining(expression: Expression, text: string, translate: () => SqlValue): SqlValue {
  try {
    return translate();
  } catch (error) {
    if (!(error instanceof Untranslatable)) throw error;
    const source = text.slice(expression.start, expression.end);
    const shown = source.length > 80 ? `${source.slice(0, 80)}…` : source;
    throw new DeltactlError('bad-predicate', `In ${shown}: ${error.message}.`, HINT);
  }
}
