import { type Command, InvalidArgumentError } from 'commander';
import { DeltactlError } from '../../errors.js';
import { formatCount, plural } from '../../figures.js';
import type { NamedTable } from '../../operations/query/query.js';
import type { ResourceOptions } from '../../rewrite/resources.js';
import { openStorage } from '../../storage/open.js';
import { Table } from '../../table/table.js';
import { onTable } from '../actions.js';
import { tableCommand } from '../define.js';
import { whenOption, withResourceFlags } from '../shared-flags.js';
import { readTextFile } from '../files.js';
import { formatTime } from '../format.js';
import { type RowFlags, withRowFlags } from '../rows/row-flags.js';
import { predicate, repeated } from '../values.js';

interface OtherTable {
  name: string;
  location: string;
  version?: number;
}

interface Flags extends RowFlags, ResourceOptions {
  table?: OtherTable[];
  where?: string;
  asOf?: string;
}

export function addQuery(program: Command): void {
  const command = tableCommand(program, 'query', {
    summary: 'show rows, or run SQL over any version',
    description:
      "Run one SELECT in DuckDB's SQL, in which the table is t. Without SQL, show the rows. It never changes a table.",
    examples: [
      './orders --limit 10',
      './orders "SELECT country, sum(amount) FROM t GROUP BY ALL" --as-of "2h ago"',
      `./orders --where "day = '2026-01-31'" --output day.csv`,
      './orders "SELECT * FROM t JOIN c USING (customer_id)" --table c=./customers --format jsonl',
    ],
  })
    .argument('[sql]', 'the statement, or - to read it from standard input')
    .option('--table <name=path>', 'another table; path@v12 is its version 12 (repeatable)', repeated(otherTable))
    .option('--where <predicate>', 'only the rows of t that meet this Spark SQL condition', predicate)
    .addOption(whenOption('--as-of <when>', 'the table t as it was'));

  onTable<Flags>(withResourceFlags(withRowFlags(command)), async (table, flags, invocation) => {
    const { RowOutput } = await import('../rows/row-output.js');
    const { query } = await import('../../operations/query/query.js');
    const output = new RowOutput(flags, invocation);
    const text = command.args.at(1);
    const sql = text === '-' ? readTextFile('-', 'Give the SQL as UTF-8 text.') : text;
    const tables: NamedTable[] = [{ name: 't', table, asOf: invocation.when(flags.asOf), where: flags.where }];
    for (const other of flags.table ?? []) tables.push(await openOther(other, tables));
    const result = await query(tables, { ...flags, sql, limit: output.limit }, invocation.context, output.write);
    for (const warning of tables.flatMap((named) => [...named.table.warnings])) invocation.warnings.add(warning);
    const { version, timestamp, filesScanned, filesTotal } = result;
    const moment = `version ${version}${timestamp === null ? '' : ` of ${formatTime(timestamp)} UTC`}`;
    const files = `${formatCount(filesScanned)} of ${plural(filesTotal, 'file')}`;
    await output.report(result, (numRows) => `${plural(numRows, 'row')} from ${moment}, reading ${files}.`);
  });
}

function otherTable(text: string): OtherTable {
  const match = /^([^=]+)=(.+?)(?:@v(\d{1,15}))?$/s.exec(text);
  if (!match) throw new InvalidArgumentError('Expected a name and a path, such as c=./customers.');
  return { name: match[1], location: match[2], version: match[3] === undefined ? undefined : Number(match[3]) };
}

async function openOther({ name, location, version }: OtherTable, earlier: NamedTable[]): Promise<NamedTable> {
  if (earlier.some((table) => table.name.toLowerCase() === name.toLowerCase()) || /^deltactl_/i.test(name))
    throw new DeltactlError('bad-argument', `The table name ${name} is taken.`, 'Give --table another name.');
  return {
    name,
    table: await Table.open(openStorage(location)),
    asOf: version === undefined ? undefined : { version },
  };
}
