// What the keys of a merge's source must be like, and which files they can be in.
import { DeltactlError } from '../../errors.js';
import type { Engine } from '../../sql/engine.js';
import { member } from '../../sql/nested-values.js';
import { quoteName } from '../../sql/quoting.js';
import { padded } from '../../sql/spark/conditions.js';
import { sparkPath, sparkText } from '../../sql/spark/spelling.js';
import { declaredWidth } from '../../table/predicate/terms.js';
import { isIntegerType } from '../../table/scalars.js';
import { type Column, columnNames, decimalOf } from '../../table/schema.js';
import { formatMicros } from '../../table/times.js';
import { type Locate, PLACE, shown } from '../new-rows/row-errors.js';

/** Up to this many values are looked for one by one; more are looked for as a range. */
const MOST_LISTED = 1000;
const LONGEST_LISTED = 200;
const BOUND_LENGTH = 1000;

/** A `Place` as JSON, which is the simplest way to fetch one. */
export const PLACE_TEXT = `CAST(to_json(s.${PLACE}) AS VARCHAR)`;

/** Equal for two source rows exactly if they match the same rows. */
export function keyValue(key: Column): string {
  return padded(sourceValue(key), declaredWidth(key.field));
}

function sourceValue({ path: [name, ...rest] }: Column): string {
  return rest.reduce(member, `s.${quoteName(name)}`);
}

export function describePlace(place: string | null, locate: Locate): string {
  return place === null ? 'A source row' : locate(JSON.parse(place) as Parameters<Locate>[0], null);
}

/** A null key matches nothing and a repeated one is inserted twice, so either would add rows on every run. */
export async function assertUsableKeys(engine: Engine, source: string, keys: Column[], locate: Locate): Promise<void> {
  const values = keys.map(keyValue);
  const names = columnNames(keys).join(', ');
  const hasNull = values.map((value) => `${value} IS NULL`).join(' OR ');
  const [fault] = await engine.rows<{ isNull: boolean; key: string; first: string | null; last: string | null }>(
    `SELECT "isNull", key, CAST(to_json(first) AS VARCHAR) AS first, CAST(to_json(last) AS VARCHAR) AS last FROM (
       SELECT ${hasNull} AS "isNull", concat_ws(', ', ${values.map(shown).join(', ')}) AS key,
         min(s.${PLACE}) AS first, max(s.${PLACE}) AS last
       FROM ${source} AS s SEMI JOIN (
         SELECT ${values.map((value, at) => `${value} AS key${at}`).join(', ')} FROM ${source} AS s
         GROUP BY ALL HAVING count(*) > 1 OR bool_or(${hasNull})
       ) AS bad ON ${values.map((value, at) => `${value} IS NOT DISTINCT FROM bad.key${at}`).join(' AND ')}
       GROUP BY ${values.join(', ')} ORDER BY 3 LIMIT 1)`,
  );
  if (!fault) return;
  const [first, last] = [fault.first, fault.last].map((place) => describePlace(place, locate));
  const message = fault.isNull
    ? `${first}: the key (${names}) holds a null.`
    : `${last}: the key (${names}) is ${fault.key}, as it is in ${first}.`;
  throw new DeltactlError('bad-row', message, 'Give each source row a key of its own. Nothing was written.');
}

/** A Spark SQL predicate that is true for every row of the table that a source row can match. */
export async function keyPredicate(engine: Engine, source: string, keys: Column[]): Promise<string> {
  const parts: string[] = [];
  for (const key of keys) parts.push(await keyRange(engine, source, key));
  return parts.join(' AND ');
}

async function keyRange(engine: Engine, source: string, key: Column): Promise<string> {
  const spelling = spellingOf(key);
  if (!spelling) return 'true';
  const [text, literal] = spelling;
  const [value, name] = [sourceValue(key), sparkPath(key.path)];
  const listed = await engine.rows<{ text: string }>(
    `SELECT left(${text('value')}, ${LONGEST_LISTED + 1}) AS text
     FROM (SELECT DISTINCT ${value} AS value FROM ${source} AS s WHERE ${value} IS NOT NULL LIMIT ${MOST_LISTED + 1})`,
  );
  if (listed.length === 0) return 'false';
  if (listed.length <= MOST_LISTED && listed.every((row) => row.text.length <= LONGEST_LISTED)) {
    const literals = listed.map((row) => literal(row.text));
    return literals.includes(null) ? 'true' : `${name} IN (${literals.join(', ')})`;
  }
  const [{ low, high }] = await engine.rows<{ low: string; high: string }>(
    `SELECT ${text(`min(${value})`)} AS low, ${text(`max(${value})`)} AS high FROM ${source} AS s`,
  );
  const bounds = [low, high].map((bound) => (bound.length > BOUND_LENGTH ? null : literal(bound)));
  return bounds.includes(null) ? 'true' : `${name} BETWEEN ${bounds.join(' AND ')}`;
}

/** SQL for a value's text, and the literal for that text. Null for a type whose bounds would not help. */
function spellingOf({ field: { type } }: Column): [(sql: string) => string, (text: string) => string | null] | null {
  const asText = (sql: string): string => `CAST(${sql} AS VARCHAR)`;
  if (type === 'string') return [asText, sparkText];
  if (type === 'boolean' || isIntegerType(type)) return [asText, String];
  if (decimalOf(type)) return [asText, (text) => `${text}BD`];
  if (type !== 'date' && type !== 'timestamp' && type !== 'timestamp_ntz') return null;
  const literal = (micros: string): string | null => {
    const time = formatMicros(BigInt(micros));
    return time && `${type} '${time}${type === 'timestamp' ? 'Z' : ''}'`;
  };
  return [(sql) => asText(`epoch_us(${sql})`), literal];
}
