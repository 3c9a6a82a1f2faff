import { quoteText } from '../quoting.js';
import { argument, cast, plain, unified } from './casts.js';
import { LINE_ENDS, regexReplacement, regularExpression } from './patterns.js';
import {
  constantText,
  failure,
  type Functions,
  listOf,
  literal,
  reusing,
  type Session,
  type SqlValue,
  truth,
  typed,
  Untranslatable,
} from './values.js';

const [TEXT, INTEGER] = ['string', 'integer'];

function textOf(value: SqlValue, { timeZone }: Session): string {
  return argument(value, TEXT, timeZone).sql;
}

function bytesOf(value: SqlValue, { timeZone }: Session): string {
  return argument(value, 'binary', timeZone).sql;
}

/** DuckDB maps one letter to one. Spark also knows those that become several, as ß becomes SS. */
function upper(sql: string): string {
  const letters = Array.from({ length: 0xfb18 }, (_, code) => String.fromCharCode(code));
  const special = letters.filter((letter) => letter.toUpperCase().length > 1);
  const longForms = `[${special.map((letter) => quoteText(letter.toUpperCase())).join(', ')}]`;
  const each = `coalesce(${longForms}[nullif(instr('${special.join('')}', "#"), 0)], upper("#"))`;
  return reusing(sql, (text) => {
    const spelled = `array_to_string(list_transform(string_split(${text}, ''), lambda "#": ${each}), '')`;
    return `if(regexp_matches(${text}, '[${special.join('')}]'), ${spelled}, upper(${text}))`;
  });
}

/** A dotted İ keeps its dot, and a Σ that ends a word is ς. */
export function lower(sql: string): string {
  const finalSigma = String.raw`'([\p{Lu}\p{Ll}])Σ([^\p{Lu}\p{Ll}]|$)', '\1ς\2', 'g'`;
  return reusing(sql, (text) => {
    const prepared = `regexp_replace(replace(${text}, 'İ', 'i' || chr(775)), ${finalSigma})`;
    return `lower(if(strlen(${text}) = length(${text}), ${text}, ${prepared}))`;
  });
}

/** Position 0 means 1, and a negative one counts from the end. */
function substring(sql: string, position: string, length = '2147483647'): string {
  return reusing(sql, (text) =>
    reusing(`CAST(${position} AS BIGINT)`, (at) => {
      const start = `CASE WHEN ${at} < 0 THEN length(${text}) + ${at} + 1 WHEN ${at} = 0 THEN 1 ELSE ${at} END`;
      const [first, count] = [`greatest(${start}, 1)`, `${length} + least(${start} - 1, 0)`];
      return `if(${at} IS NULL, NULL, substr(${text}, ${first}, ${notNegative(count)}))`;
    }),
  );
}

function notNegative(sql: string): string {
  return reusing(sql, (count) => `if(${count} < 0, 0, ${count})`);
}

function padding(name: string): Functions[string] {
  const body = (text: string, length: string, pad = "' '"): string =>
    `if(${pad} = '', left(${text}, ${notNegative(length)}), ${name}(${text}, ${notNegative(length)}, ${pad}))`;
  return plain([TEXT, INTEGER, TEXT], TEXT, body, 2);
}

/** Only the plain space, where DuckDB takes every kind. With two arguments, the characters come first. */
function trimming(name: string): Functions[string] {
  const body = (first: string, second?: string): string => `${name}(${second ?? first}, ${second ? first : "' '"})`;
  return plain([TEXT, TEXT], TEXT, body, 1);
}

function concat(values: SqlValue[], session: Session): SqlValue {
  const isOwnKind = values.every(
    ({ type }) => type === 'binary' || (typeof type !== 'string' && type.type === 'array'),
  );
  const parts = isOwnKind ? unified(values, session.timeZone) : values.map((v) => argument(v, TEXT, session.timeZone));
  return typed(parts.map(({ sql }) => sql).join(' || '), parts[0].type);
}

function searchedText(value: SqlValue, pattern: string, session: Session): string {
  const sql = textOf(value, session);
  if (regularExpression(pattern) === regularExpression(pattern, '')) return sql;
  const refusal = 'ends in a line break, for which "$" is not supported here.';
  return reusing(sql, (text) => `if(regexp_matches(${text}, '[${LINE_ENDS}]$'), ${failure(refusal, text)}, ${text})`);
}

function matches([value, given]: SqlValue[], session: Session): SqlValue {
  const pattern = regularExpression(constantText(given, 'the pattern'), `(?:(?:\\r\\n|[${LINE_ENDS}])?$)`);
  return truth(`regexp_matches(${textOf(value, session)}, ${quoteText(pattern)})`);
}

function replaced([value, given, replacement]: SqlValue[], session: Session): SqlValue {
  const pattern = constantText(given, 'the pattern');
  const parts = [regularExpression(pattern), regexReplacement(constantText(replacement, 'the replacement'))];
  // After a match, Java also replaces an empty match at the same place, and DuckDB does not.
  if (parts[1] !== '' && matchesNothing(pattern))
    throw new Untranslatable('the pattern must not match an empty text: write + for *');
  return typed(
    `regexp_replace(${searchedText(value, pattern, session)}, ${parts.map(quoteText).join(', ')}, 'g')`,
    TEXT,
  );
}

function matchesNothing(pattern: string): boolean {
  try {
    return !/^\^[^|]*$/.test(pattern) && new RegExp(pattern.replace('(?i)', '')).test('');
  } catch {
    throw new Untranslatable('the pattern is not a valid regular expression');
  }
}

function extracted([value, given, group = literal(1n, INTEGER)]: SqlValue[], session: Session): SqlValue {
  const pattern = constantText(given, 'the pattern');
  if (typeof group.constant !== 'bigint') throw new Untranslatable('the number of the group must be written out');
  const text = searchedText(value, pattern, session);
  return typed(`regexp_extract(${text}, ${quoteText(regularExpression(pattern))}, ${group.constant})`, TEXT);
}

function split([value, given]: SqlValue[], session: Session): SqlValue {
  const pattern = constantText(given, 'the pattern');
  if (matchesNothing(pattern)) throw new Untranslatable('the pattern must not match an empty text');
  const sql = `string_split_regex(${searchedText(value, pattern, session)}, ${quoteText(regularExpression(pattern))})`;
  return typed(sql, { type: 'array', elementType: TEXT, containsNull: false });
}

function splitPart(text: string, separator: string, part: string): string {
  const parts = `if(${separator} = '', [${text}], string_split(${text}, ${separator}))`;
  const found = `if(${part} = 0, ${failure('split_part counts from 1.')}, coalesce(${parts}[${part}], ''))`;
  return `if(${text} || ${separator} || ${part} IS NULL, NULL, ${found})`;
}

function sha2([value, bits]: SqlValue[], session: Session): SqlValue {
  if (bits.constant !== 256n && bits.constant !== 0n) throw new Untranslatable('only a length of 256 is supported');
  return typed(`sha256(${bytesOf(value, session)})`, TEXT);
}

function joined([separator, ...values]: SqlValue[], { timeZone }: Session): SqlValue {
  const parts = [separator, ...values].map((value) => cast(value, TEXT, timeZone));
  return typed(`concat_ws(${listOf(parts)})`, TEXT);
}

const length: Functions[string] = [
  1,
  1,
  ([value], session) =>
    typed(value.type === 'binary' ? `octet_length(${value.sql})` : `length(${textOf(value, session)})`, INTEGER),
];
const ofBytes = (name: string, type = TEXT): Functions[string] => plain(['binary'], type, (sql) => `${name}(${sql})`);
const ofTwoTexts = (name: string, type: string): Functions[string] =>
  plain([TEXT, TEXT], type, (a, b) => `${name}(${a}, ${b})`);
const locate = plain([TEXT, TEXT], INTEGER, (part, text) => `instr(${text}, ${part})`);

export const TEXT_FUNCTIONS: Functions = {
  '||': [2, 2, concat],
  concat: [1, Infinity, concat],
  concat_ws: [2, Infinity, joined],
  upper: plain([TEXT], TEXT, upper),
  ucase: plain([TEXT], TEXT, upper),
  lower: plain([TEXT], TEXT, lower),
  lcase: plain([TEXT], TEXT, lower),
  length,
  len: length,
  char_length: length,
  character_length: length,
  octet_length: ofBytes('octet_length', INTEGER),
  substring: plain([TEXT, INTEGER, INTEGER], TEXT, substring, 2),
  substr: plain([TEXT, INTEGER, INTEGER], TEXT, substring, 2),
  left: plain([TEXT, INTEGER], TEXT, (text, count) => `left(${text}, ${notNegative(count)})`),
  right: plain([TEXT, INTEGER], TEXT, (text, count) => `right(${text}, ${notNegative(count)})`),
  trim: trimming('trim'),
  ltrim: trimming('ltrim'),
  rtrim: trimming('rtrim'),
  btrim: plain([TEXT, TEXT], TEXT, (text, characters = "' '") => `trim(${text}, ${characters})`, 1),
  lpad: padding('lpad'),
  rpad: padding('rpad'),
  repeat: plain([TEXT, INTEGER], TEXT, (text, count) => `repeat(${text}, ${count})`),
  replace: plain([TEXT, TEXT, TEXT], TEXT, (text, part, by = "''") => `replace(${text}, ${part}, ${by})`, 2),
  translate: plain([TEXT, TEXT, TEXT], TEXT, (text, from, to) => `translate(${text}, ${from}, ${to})`),
  reverse: plain([TEXT], TEXT, (text) => `array_to_string(list_reverse(string_split(${text}, '')), '')`),
  startswith: ofTwoTexts('starts_with', 'boolean'),
  endswith: ofTwoTexts('ends_with', 'boolean'),
  contains: ofTwoTexts('contains', 'boolean'),
  instr: ofTwoTexts('instr', INTEGER),
  locate,
  position: locate,
  split: [2, 2, split],
  split_part: plain([TEXT, TEXT, INTEGER], TEXT, splitPart),
  rlike: [2, 2, matches],
  regexp: [2, 2, matches],
  regexp_like: [2, 2, matches],
  regexp_replace: [3, 3, replaced],
  regexp_extract: [2, 3, extracted],
  md5: ofBytes('md5'),
  sha: ofBytes('sha1'),
  sha1: ofBytes('sha1'),
  sha2: [2, 2, sha2],
  hex: ofBytes('hex'),
  unhex: plain([TEXT], 'binary', (text) => `TRY(unhex(${text}))`),
};
