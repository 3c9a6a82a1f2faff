// From text to a type, exactly or not at all. DuckDB's casts alone would round, cut, and take 01-02-03 for a date.
import { quoteText } from '../../sql/quoting.js';
import { fromClock } from '../../sql/spark/clock.js';
import { sqlType } from '../../sql/types.js';
import { decimalOf } from '../../table/schema.js';
import { ISO_DATE, ISO_TIME, NOT_FINITE, type Notation, NUMBER, ZONE } from './notation.js';

const BASE64 = '(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?';
const [TRUE, FALSE] = [`('true', 't', 'yes', 'y', '1')`, `('false', 'f', 'no', 'n', '0')`];
const NUMBER_HINT =
  'Correct it. --decimal gives the mark that starts a fraction, and --null the text for a missing value.';
const TIME_HINT =
  'Write it as 2026-03-01 or 2026-03-01T08:00:00, to the microsecond at most, or add --date-format, such as dd/MM/yyyy or MM/dd/yyyy.';

export interface TextRules {
  notation: Notation;
  timeZone: string;
  /** JSON has one way of writing numbers. */
  isJson: boolean;
}

export interface Parsed {
  /** Null where the text is no exact value of the type. */
  sql: string;
  hint: string;
}

/** For every primitive type but string. Spaces around the text do not count. */
export function parsedText(text: string, type: string, rules: TextRules): Parsed {
  const hint = 'Correct it, or give --null the text that stands for a missing value.';
  switch (type) {
    case 'void':
      return { sql: 'CAST(NULL AS INTEGER)', hint: 'Give the column a type with "deltactl alter --widen-column".' };
    case 'boolean':
      return {
        sql: `CASE WHEN lower(trim(${text})) IN ${TRUE} THEN true WHEN lower(trim(${text})) IN ${FALSE} THEN false END`,
        hint,
      };
    case 'binary':
      return {
        sql: `CASE WHEN ${matches(text, BASE64)} THEN from_base64(trim(${text})) END`,
        hint: 'Write it in Base64.',
      };
    case 'variant':
      return {
        sql: `CASE WHEN json_valid(${text}) THEN ${storedVariant(text)} END`,
        hint: 'Write it as JSON.',
      };
    case 'date':
    case 'timestamp':
    case 'timestamp_ntz':
      return {
        sql: time(text, type, rules),
        hint: type === 'timestamp_ntz' ? `${TIME_HINT} It takes no zone.` : TIME_HINT,
      };
    default:
      return { sql: number(text, type, rules), hint: rules.isJson ? 'Correct it.' : NUMBER_HINT };
  }
}

function storedVariant(json: string): string {
  return `CAST(variant_to_parquet_variant(CAST(CAST(${json} AS JSON) AS VARIANT)) AS ${sqlType('variant', 'stored')})`;
}

function matches(text: string, pattern: string): string {
  return `regexp_full_match(${text}, ${quoteText(` *(?:${pattern}) *`)})`;
}

function number(spelled: string, type: string, { notation, isJson }: TextRules): string {
  const numbers = isJson ? null : notation.numbers;
  const text = numbers
    ? `CASE WHEN ${matches(spelled, numbers.pattern)} THEN replace(regexp_replace(${spelled}, ${quoteText(numbers.grouping)}, '', 'g'), ',', '.') END`
    : spelled;
  const cast = `try_cast(${text} AS ${sqlType(type)})`;
  if (type === 'float' || type === 'double') {
    const fits = `isfinite(${cast}) AND (${cast} <> 0 OR ${matches(text, '[+-]?[0.]+(?:[eE].*)?')})`;
    return `CASE WHEN ${matches(text, NUMBER)} THEN if(${fits}, ${cast}, NULL) WHEN ${matches(text, NOT_FINITE)} THEN ${cast} END`;
  }
  if (decimalOf(type)) return exactDecimal(text, type);
  // In a spreadsheet's text, 1.000 may be a thousand, and 1.23457E+11 is what is left of a long id.
  const whole = isJson || numbers ? '[+-]?\\d+(?:\\.0*)?' : '[+-]?\\d+(?:\\.0{1,2}|\\.0{4,})?';
  const scientific = isJson ? `ELSE try_cast(${exactDecimal(text, 'decimal(38,0)')} AS ${sqlType(type)})` : '';
  return `CASE WHEN ${matches(text, whole)} THEN ${cast} ${scientific} END`;
}

/** Null unless the number needs no rounding. */
export function exactDecimal(text: string, type: string): string {
  const { scale } = decimalOf(type)!;
  const cast = `try_cast(${text} AS ${sqlType(type)})`;
  const plain = `[+-]?(?:\\d+\\.?|\\d*\\.${scale > 0 ? `\\d{1,${scale}}0*` : '0+'})`;
  const digits = `length(rtrim(regexp_extract(${text}, '\\.(\\d*)', 1), '0'))`;
  const exponent = `try_cast(regexp_extract(${text}, '[eE](.+)', 1) AS INTEGER)`;
  return `CASE WHEN ${matches(text, plain)} THEN ${cast} WHEN ${matches(text, NUMBER)} AND ${digits} - ${exponent} <= ${scale} THEN ${cast} END`;
}

function time(text: string, type: string, { notation: { times }, timeZone }: TextRules): string {
  const ofClock = (clock: string): string =>
    type === 'date' ? exactDate(clock) : fromClock(clock, type, timeZone).sql;
  const cases: [pattern: string, value: string][] = [];
  if (times) {
    const parsed = `try_strptime(trim(${text}), [${times.formats.map(quoteText).join(', ')}])`;
    cases.push([times.pattern, !times.hasZone ? ofClock(parsed) : type === 'timestamp' ? parsed : 'NULL']);
  }
  if (type === 'date') cases.push([ISO_DATE, `try_cast(${text} AS DATE)`]);
  cases.push([`${ISO_DATE}(?:${ISO_TIME})?`, ofClock(`try_cast(${text} AS TIMESTAMP)`)]);
  // DuckDB takes a zone only straight after the seconds.
  const zoned = `regexp_replace(trim(${text}), '([T ]\\d\\d?:\\d\\d)((?: ?[+-]|Z| UTC).*)$', '\\1:00\\2')`;
  if (type === 'timestamp') {
    const respelled = `try_cast(replace(replace(${zoned}, ' +', '+'), ' -', '-') AS TIMESTAMPTZ)`;
    cases.push([ISO_DATE + ISO_TIME + ZONE, `coalesce(try_cast(${text} AS TIMESTAMPTZ), ${respelled})`]);
  }
  return `CASE ${cases.map(([pattern, value]) => `WHEN ${matches(text, pattern)} THEN ${value}`).join(' ')} END`;
}

/** Null unless the clock reads midnight. */
export function exactDate(clock: string): string {
  return `CASE WHEN CAST(${clock} AS TIME) = TIME '00:00' THEN CAST(${clock} AS DATE) END`;
}
