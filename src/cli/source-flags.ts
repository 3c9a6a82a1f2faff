// What the commands that read a SOURCE share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Batch } from '../operations/new-rows/batch.js';
import { SOURCE_FORMATS } from '../operations/sources/options.js';
import { parseColumns } from '../table/type-text.js';
import { columnsOnce, count, repeated } from './values.js';

const MAX_LONG = 2n ** 63n - 1n;

/** Adds the `source` arguments, the flags of `SourceOptions`, and those that say how the rows land. */
export function withSourceFlags(command: Command): Command {
  return command
    .argument(
      '<source...>',
      'Parquet, CSV or JSON files, folders or globs of them, Delta tables, or - for standard input',
    )
    .optionsGroup('Options:')
    .option('--merge-schema', "add the source's other columns to the table")
    .option('--upgrade-protocol', 'allow a newer protocol for a new column, which cannot be undone')
    .option('--txn <app:n>', 'do nothing if the table has batch N of APP, or a later one', batch)
    .optionsGroup('Reading the source:')
    .addOption(
      new Option('--format <name>', `${SOURCE_FORMATS.join(', ')} (default: by the files' names)`).choices(
        SOURCE_FORMATS,
      ),
    )
    .option(
      '--schema <columns>',
      'types for new columns, such as "zip STRING, price DECIMAL(10,2)"',
      columnsOnce(parseColumns),
    )
    .option(
      '--delimiter <text>',
      'what separates the cells of a CSV row (default: found among , ; tab and |)',
      delimiter,
    )
    .option('--encoding <name>', 'the encoding of text files, such as windows-1252 (default: utf-8)', encoding)
    .addOption(
      new Option('--decimal <mark>', 'what starts a fraction, "." or ","; thousands may then be separated').choices([
        '.',
        ',',
      ]),
    )
    .option('--date-format <pattern>', 'the form of dates that are not ISO 8601, such as dd/MM/yyyy')
    .option('--null <text>', 'a cell that stands for null, besides an empty one (repeatable)', repeated(String))
    .option('--skip-lines <n>', 'lines above the header of a CSV file (default: a title is left out)', count)
    .option('--no-header', "CSV rows start at once, with the columns of --schema or else the table's");
}

function batch(text: string): Batch {
  const [, appId, version] = /^(.+):(\d{1,19})$/s.exec(text) ?? [];
  if (!appId || BigInt(version) > MAX_LONG)
    throw new InvalidArgumentError('Expected a name and a batch number, as in nightly:42.');
  return { appId, version: BigInt(version) };
}

function delimiter(text: string): string {
  if (/^(\\t|tab)$/i.test(text)) return '\t';
  if (!/^[^"\r\n]+$/.test(text))
    throw new InvalidArgumentError('Expected text such as ; or tab, without quotes or line ends.');
  return text;
}

function encoding(text: string): string {
  try {
    return new TextDecoder(text.replace(/^latin-1$/i, 'latin1')).encoding;
  } catch {
    throw new InvalidArgumentError('Expected an encoding such as utf-8, utf-16le, windows-1252 or shift_jis.');
  }
}
