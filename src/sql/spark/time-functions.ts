import type { Interval } from '../../table/predicate/tree.js';
import { isIntegerType } from '../../table/scalars.js';
import { MICROS_PER_DAY } from '../../table/times.js';
import { quoteText } from '../quoting.js';
import { argument, cast, isTime, plain } from './casts.js';
import { clockOf, floorDivided, fromClock } from './clock.js';
import { timeFormat } from './patterns.js';
import { withPlainYear } from './text-casts.js';
import {
  constantText,
  failure,
  type Functions,
  literal,
  reusing,
  type Session,
  type SqlValue,
  typed,
  Untranslatable,
  wrongType,
} from './values.js';

const DATE_PARTS: Record<string, (date: string) => string> = {
  year: (date) => `year(${date})`,
  quarter: (date) => `quarter(${date})`,
  month: (date) => `month(${date})`,
  day: (date) => `day(${date})`,
  dayofmonth: (date) => `day(${date})`,
  dayofweek: (date) => `dayofweek(${date}) + 1`,
  weekday: (date) => `isodow(${date}) - 1`,
  dayofyear: (date) => `dayofyear(${date})`,
  weekofyear: (date) => `week(${date})`,
};
const FIELD_NAMES = new Map(Object.entries({ week: 'weekofyear', dow: 'dayofweek', doy: 'dayofyear' }));
const UNIT_NAMES = new Map(Object.entries({ yyyy: 'year', yy: 'year', mm: 'month', mon: 'month', dd: 'day' }));
const DATE_UNITS = ['year', 'quarter', 'month', 'week'];
const TIME_UNITS = [...DATE_UNITS, 'day', 'hour', 'minute', 'second', 'millisecond', 'microsecond'];

function clock(value: SqlValue, { timeZone }: Session): string {
  return clockOf(isTime(value.type) ? value : argument(value, 'timestamp', timeZone), timeZone);
}

/** A date or time plus an interval. Months and whole days follow the calendar; the rest is elapsed time. */
export function shifted(value: SqlValue, interval: Interval, sign: 1 | -1, { timeZone }: Session): SqlValue {
  if (!isTime(value.type)) throw wrongType(value, 'a date or a timestamp');
  const type = value.type === 'date' && interval.hasTime ? 'timestamp' : value.type;
  const micros = interval.micros * BigInt(sign);
  const [months, days, rest] = [interval.months * sign, micros / MICROS_PER_DAY, micros % MICROS_PER_DAY];
  const moved =
    months || days
      ? fromClock(`(${clockOf(value, timeZone)} + to_months(${months}) + to_days(${days}))`, type, timeZone)
      : cast(value, type, timeZone);
  if (!rest) return moved;
  return typed(`make_${type === 'timestamp' ? 'timestamptz' : 'timestamp'}(epoch_us(${moved.sql}) + ${rest})`, type);
}

export function daysAdded(operator: string, [date, days]: SqlValue[], { timeZone }: Session): SqlValue {
  if (days.type === 'long' || !(isIntegerType(days.type) || days.type === 'void')) throw wrongType(days, 'integer');
  return typed(`${argument(date, 'date', timeZone).sql} ${operator} ${cast(days, 'integer', timeZone).sql}`, 'date');
}

function unitOf(value: SqlValue, known: string[]): string {
  const given = constantText(value, 'the unit').toLowerCase();
  const unit = UNIT_NAMES.get(given) ?? given;
  if (!known.includes(unit)) throw new Untranslatable(`the unit must be one of ${known.join(', ')}`);
  return `'${unit}'`;
}

function truncated([given, value]: SqlValue[], session: Session): SqlValue {
  const [unit, { timeZone }] = [unitOf(given, TIME_UNITS), session];
  const instant = argument(value, 'timestamp', timeZone);
  const wall = clockOf(instant, timeZone);
  const start = `date_trunc(${unit}, ${wall})`;
  if (!/hour|minute|second/.test(unit)) return fromClock(start, 'timestamp', timeZone);
  // In an hour that the clocks repeat, the instant stays in its own.
  return typed(`make_timestamptz(epoch_us(${instant.sql}) - epoch_us(${wall}) + epoch_us(${start}))`, 'timestamp');
}

function datePart([field, value]: SqlValue[], session: Session): SqlValue {
  const given = constantText(field, 'the field').toLowerCase();
  const name = FIELD_NAMES.get(given) ?? given;
  if (!Object.hasOwn(DATE_PARTS, name) && name !== 'hour' && name !== 'minute')
    throw new Untranslatable(`the field ${given} is not supported`);
  return TIME_FUNCTIONS[name][2]([value], session);
}

function formatted([value, pattern]: SqlValue[], session: Session): SqlValue {
  const format = quoteText(timeFormat(constantText(pattern, 'the pattern')));
  const wall = clock(argument(value, 'timestamp', session.timeZone), session);
  return typed(
    withPlainYear(wall, (time) => `strftime(${time}, ${format})`),
    'string',
  );
}

function parsing(type: string): Functions[string] {
  const translate = ([value, pattern]: SqlValue[], { timeZone }: Session): SqlValue => {
    if (!pattern || isTime(value.type)) return cast(value, type, timeZone);
    const given = constantText(pattern, 'the pattern');
    const format = timeFormat(given);
    if (!format.includes('%Y')) throw new Untranslatable('the pattern must have the year as yyyy');
    // DuckDB forgives more than Spark does, so the text must be just what the pattern prints.
    const wall = reusing(argument(value, 'string', timeZone).sql, (text) => {
      const time = `try_strptime(${text}, ${quoteText(format)})`;
      const isExact = `${text} IS NULL OR lower(strftime(${time}, ${quoteText(format)})) = lower(${text})`;
      return `if(${isExact}, ${time}, ${failure(`does not match the pattern ${given}.`, text)})`;
    });
    return fromClock(wall, type, timeZone);
  };
  return [1, 2, translate];
}

function now(_: SqlValue[], session: Session): SqlValue {
  return literal(session.now, 'timestamp');
}

function epochSeconds(values: SqlValue[], session: Session): SqlValue {
  const [value = now([], session), pattern = literal('yyyy-MM-dd HH:mm:ss', 'string')] = values;
  // Unlike a cast, this rounds towards zero.
  return typed(`epoch_us(${parsing('timestamp')[2]([value, pattern], session).sql}) // 1000000`, 'long');
}

function fromEpochSeconds([value, pattern]: SqlValue[], session: Session): SqlValue {
  const instant = cast(argument(value, 'long', session.timeZone), 'timestamp', session.timeZone);
  return formatted([instant, pattern ?? literal('yyyy-MM-dd HH:mm:ss', 'string')], session);
}

const timePart = (name: string): Functions[string] => [
  1,
  1,
  ([value], session) => typed(`${name}(${clock(value, session)})`, 'integer'),
];
const sinceEpoch = (micros: number): Functions[string] =>
  plain(['timestamp'], 'long', (instant) => floorDivided(`epoch_us(${instant})`, micros));
const fromEpoch = (micros: number): Functions[string] => [
  1,
  1,
  ([value]) => {
    if (!isIntegerType(value.type)) throw wrongType(value, 'a whole number');
    return typed(`make_timestamptz(CAST(${value.sql} AS BIGINT) * ${micros})`, 'timestamp');
  },
];
const today: Functions[string] = [0, 0, (_, session) => cast(now([], session), 'date', session.timeZone)];
const daysBetween = plain(['date', 'date'], 'integer', (end, start) => `${end} - ${start}`);

export const TIME_FUNCTIONS: Functions = {
  ...Object.fromEntries(Object.entries(DATE_PARTS).map(([name, part]) => [name, plain(['date'], 'integer', part)])),
  hour: timePart('hour'),
  minute: timePart('minute'),
  second: timePart('second'),
  date_part: [2, 2, datePart],
  now: [0, 0, now],
  current_timestamp: [0, 0, now],
  current_date: today,
  curdate: today,
  date_add: [2, 2, (values, session) => daysAdded('+', values, session)],
  dateadd: [2, 2, (values, session) => daysAdded('+', values, session)],
  date_sub: [2, 2, (values, session) => daysAdded('-', values, session)],
  datediff: daysBetween,
  date_diff: daysBetween,
  add_months: plain(['date', 'integer'], 'date', (date, months) => `${date} + to_months(${months})`),
  last_day: plain(['date'], 'date', (date) => `last_day(${date})`),
  make_date: plain(['integer', 'integer', 'integer'], 'date', (...parts) => `make_date(${parts.join(', ')})`),
  trunc: [
    2,
    2,
    ([date, unit], { timeZone }) =>
      typed(`date_trunc(${unitOf(unit, DATE_UNITS)}, ${argument(date, 'date', timeZone).sql})`, 'date'),
  ],
  date_trunc: [2, 2, truncated],
  date_format: [2, 2, formatted],
  to_date: parsing('date'),
  to_timestamp: parsing('timestamp'),
  to_timestamp_ntz: parsing('timestamp_ntz'),
  unix_timestamp: [0, 2, epochSeconds],
  to_unix_timestamp: [1, 2, epochSeconds],
  from_unixtime: [1, 2, fromEpochSeconds],
  unix_date: plain(['date'], 'integer', (date) => `${date} - DATE '1970-01-01'`),
  unix_seconds: sinceEpoch(1e6),
  unix_millis: sinceEpoch(1e3),
  unix_micros: sinceEpoch(1),
  timestamp_seconds: fromEpoch(1e6),
  timestamp_millis: fromEpoch(1e3),
  timestamp_micros: fromEpoch(1),
};
