import { DeltactlError, type ErrorCode, messageOf } from '../errors.js';

const KINDS: [pattern: RegExp, code: ErrorCode, hint: string][] = [
  [/^(IO|Permission)/, 'io-error', 'Check the file, and that --temp-dir has room. Then run the command again.'],
  [
    /^(Conversion|Out of Range|Invalid Input|Divide by Zero|Decimal|Constraint|Mismatch Type)/,
    'bad-value',
    'Correct the value, or the expression that uses it.',
  ],
  [
    /^(Parser|Syntax|Binder|Catalog|Not implemented|Invalid type|Parameter|Missing Extension|Extension)/i,
    'bad-sql',
    'Correct the SQL. "deltactl inspect" lists the columns and their types.',
  ],
];

const MEMORY_HINT = 'Raise --memory-limit, lower --threads, take fewer columns, or give --temp-dir more room.';
const UNDECODABLE = /^(Failed to read file|Invalid string encoding found in Parquet|Corrupt Parquet)/i;

/** DuckDB tells the kind of an error only in its text, which starts as in "Binder Error: ". */
export function engineError(error: unknown, memoryHint = MEMORY_HINT): unknown {
  if (error instanceof DeltactlError) return error;
  const [, kind, text] = /^(?:Failed to [a-z ]+: )?([\w ]+?) Error: (.*)$/s.exec(messageOf(error)) ?? [];
  if (kind === 'Invalid' || UNDECODABLE.test(text ?? '')) {
    const hint = 'If it belongs to a table, "deltactl verify --deep" finds it.';
    return new DeltactlError('corrupt-file', `A Parquet file cannot be decoded: ${text.split('\n')[0]}`, hint);
  }
  const [, table] = /^Table with name (.*) does not exist!/.exec(text ?? '') ?? [];
  if (table)
    return new DeltactlError(
      'bad-sql',
      `The SQL names an unknown table, ${table}.`,
      'Call the table t. --table NAME=PATH adds another.',
    );
  if (kind === 'Out of Memory') {
    const message = `The rows do not fit the memory limit: ${withoutAdvice(text)}.`;
    return new DeltactlError('limit-exceeded', message, memoryHint);
  }
  const known = kind && KINDS.find(([pattern]) => pattern.test(kind));
  if (!known) return error;
  return Object.assign(new DeltactlError(known[1], withoutAdvice(text), known[2]), { cause: error });
}

/** The statement that DuckDB quotes is mostly ours, and a user cannot change the settings that it advises. */
export function withoutAdvice(text: string): string {
  return text
    .split(/\n+(?:LINE \d+:|Possible solutions:|\tCandidate functions:)/)[0]
    .trim()
    .replace(/ Use "SET .*|, or SET .*?(?=\.$)/, '');
}
