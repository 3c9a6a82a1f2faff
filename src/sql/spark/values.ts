// A Spark SQL value as DuckDB computes it, and the small parts that every translation is built from.
import { formatDecimal, type Scalar } from '../../table/scalars.js';
import { type DataType, decimalOf, formatType } from '../../table/schema.js';
import { newVariable } from '../nested-values.js';
import { quoteBytes, quoteText } from '../quoting.js';
import { sqlType } from '../types.js';

export interface SqlValue {
  /** Of exactly the type `sqlType(type, 'stored')`, and safe to use as an operand without brackets. */
  sql: string;
  type: DataType;
  /** Set for a literal. */
  constant?: Scalar | null;
  /** The n of a CHAR(n) column. */
  paddedWidth?: number;
}

export interface Session {
  timeZone: string;
  /** Microseconds. Every reading of the clock in one command is the same. */
  now: bigint;
}

/** Functions by their names in lower case, each with its least and greatest number of arguments. */
export type Functions = Record<
  string,
  [least: number, most: number, translate: (values: SqlValue[], session: Session) => SqlValue]
>;

/** Holds the reason alone. The walk over the tree adds the place. */
export class Untranslatable extends Error {}

const INLINED_LENGTH = 80;

/** Lets `body` use a value many times. A long one is named once, or nested calls would grow exponentially. */
export function reusing(sql: string, body: (value: string) => string): string {
  if (sql.length <= INLINED_LENGTH) return body(sql);
  const name = newVariable();
  return `list_transform([${sql}], lambda ${name}: ${body(name)})[1]`;
}

/** Stops the statement. `shown` is SQL for a text that the message starts with. */
export function failure(message: string, shown?: string): string {
  return `error(${shown ? `'''' || left(${shown}, 100) || ''' ' || ` : ''}${quoteText(message)})`;
}

/** Whether it may hold a `failure`. */
export function hasFailure(sql: string): boolean {
  return sql.includes('error(');
}

export function typed(sql: string, type: DataType): SqlValue {
  return { sql: `CAST(${sql} AS ${sqlType(type, 'stored')})`, type };
}

export function truth(sql: string): SqlValue {
  return { sql: `(${sql})`, type: 'boolean' };
}

export function literal(constant: Scalar | null, type: DataType): SqlValue {
  return { ...typed(constant === null ? 'NULL' : literalText(constant, type), type), constant };
}

function literalText(value: Scalar, type: DataType): string {
  if (type === 'binary') return quoteBytes(Buffer.from(value as string));
  if (type === 'date') return `make_date(${value})`;
  if (type === 'timestamp') return `make_timestamptz(${value})`;
  if (type === 'timestamp_ntz') return `make_timestamp(${value})`;
  if (typeof value === 'bigint') return `'${formatDecimal(value, decimalOf(type)?.scale ?? 0)}'`;
  return quoteText(Object.is(value, -0) ? '-0.0' : String(value));
}

export function constantText({ constant, type }: SqlValue, role: string): string {
  if (type !== 'string' || typeof constant !== 'string') throw new Untranslatable(`${role} must be a text in quotes`);
  return constant;
}

export function wrongType({ type }: SqlValue, expected: string): Untranslatable {
  return new Untranslatable(`expected ${expected}, not ${formatType(type)}`);
}

export function listOf(values: SqlValue[]): string {
  return values.map(({ sql }) => sql).join(', ');
}
