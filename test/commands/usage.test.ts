import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { buildProgram } from '../../src/cli/program.js';
import { table } from '../../src/cli/reports/layout.js';
import { textTable } from '../../src/cli/rows/text-table.js';
import { labelled, wrapped } from '../../src/cli/wrap.js';
import { BINARY, failure, report, run } from '../support/cli.js';
import { smallFiles } from '../support/tables.js';

test.each([
  ['restore t --to 1 --version 3', 'restore has no flag --version.', 'Did you mean --to?'],
  ['inspect t --version 3', 'inspect has no flag --version.', 'Did you mean --as-of?'],
  ['vacuum t --retention_hours=168', 'vacuum has no flag --retention_hours=168.', 'Did you mean --retain?'],
  ['optimize t --dryrun', 'optimize has no flag --dryrun.', 'Did you mean --dry-run?'],
  ['compact t', 'There is no command "compact".', 'Did you mean optimize?'],
  ['orders inspect', 'There is no command "orders".', 'The command comes first'],
  ['--dry-run optimize t', 'deltactl has no flag --dry-run.', 'go after its name'],
  [`optimize t --temp-dir ${import.meta.filename}/x`, '--temp-dir cannot take', 'a folder that exists'],
  ['query t --limit -1', '--limit cannot take "-1".', '0 or more'],
  ['alter t --add-constraint a>=0', '--add-constraint cannot take', 'NAME=CONDITION'],
  ['delete t --all --message --dry-run', '--message needs a value.', '--message=--dry-run'],
  ['vacuum t --message --retain=30d', '--message needs a value.', '--message=--retain=30d'],
  ['optimize t --message -h', '--message needs a value.', '--message=-h'],
  ['help nope', 'There is no command "nope".', 'deltactl --help'],
  ['write t', 'write needs a source.', 'deltactl write <table> <source...> [flags]'],
  ['restore t 3', 'restore needs --to <when>.', 'deltactl restore <table> --to <when>'],
  ['delete t --where id = 3', 'delete has one argument too many: "=".', 'quotes'],
  ['vacuum t --retain 168', '--retain cannot take "168".', 'with its unit'],
  ['revert t last', '"last" is not a version.', 'a version number'],
  ['history t --limit', '--limit needs a value.', 'deltactl history --help'],
  ['query t --where a --where b', '--where cannot take "b".', 'AND or OR'],
  ['write t s --replace-where a --replace-where b', '--replace-where cannot take "b".', 'AND or OR'],
  ['merge t s --on a --on b', '--on cannot take "b".', 'commas'],
  ['zorder t --by a --by b', '--by cannot take "b".', 'commas'],
])('deltactl %s names the mistake and the next step', async (line, message, step) => {
  const error = await failure(...line.split(' '));
  expect(error).toEqual({
    status: 2,
    code: 'bad-argument',
    message: expect.stringContaining(message),
    hint: expect.stringContaining('--help'),
  });
  expect(`${error.message} ${error.hint}`).toContain(step);
});

test('a file in place of a table is called a file', async () => {
  expect(await failure('inspect', BINARY)).toMatchObject({ status: 3, message: expect.stringContaining('is a file') });
});

test.each([
  [['--message', '-quick fix'], '-quick fix'],
  [['--message', '--json first'], '--json first'],
  [['--message=--dry-run'], '--dry-run'],
])('%j is a value, and no flag', async (flags, note) => {
  const { path } = await smallFiles();
  await report('optimize', path, ...flags);
  expect((await report('history', path, '--limit', 1)).commits[0].userMetadata).toBe(note);
});

test('the flags of every command may also come before its name, and the later value wins', async () => {
  const { path } = await smallFiles();
  const cutOff = async (...flags) => {
    const args = ['--json', '--time-zone', 'Asia/Tokyo', 'inspect', path, '--as-of', '2001-01-01', ...flags];
    return JSON.parse((await run(...args)).stderr).error.message;
  };
  expect(await cutOff()).toContain('2000-12-31T15:00:00');
  expect(await cutOff('--time-zone', 'UTC')).toContain('2001-01-01T00:00:00');
});

test('--version alone is the version of deltactl', async () => {
  expect(await run('--version')).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/) });
});

test('all help fits 80 columns, and the list of commands comes first', () => {
  const program = buildProgram();
  const pages = [program, ...program.commands].map((command) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text), getOutHelpWidth: () => 80 }).outputHelp();
    return help;
  });
  expect(pages.flatMap((page) => page.split('\n')).filter((line) => line.length > 80)).toEqual([]);
  expect(pages[0].split('\n\n')[2]).toMatch(/^Core commands:(\n {2}\S.*){7}$/);
});

test('text wraps between words under its label, but a command to paste stays whole', () => {
  const text = 'the quick brown fox jumps over the lazy dog';
  expect(labelled('error: ', text, 30)).toBe('error: the quick brown fox\n       jumps over the lazy dog');
  expect(wrapped(`  ${text}`, 24)).toBe('  the quick brown fox\n  jumps over the lazy\n  dog');
  expect(wrapped('For more, see "deltactl vacuum --help".', 30)).toBe('For more, see\n"deltactl vacuum --help".');
  expect(wrapped(text, Infinity)).toBe(text);
  for (const line of ['  Fix: deltactl vacuum /a/b --retain 0h', "deltactl zorder '/a b' --by a,b --full"])
    expect(wrapped(line, 24)).toBe(line);
});

test('rows that are wider than the screen get a line for each column', async () => {
  const shown = async (width) => {
    const rows = [
      ['1', 'a long note'],
      ['2', null],
    ];
    let text = '';
    for await (const block of textTable(['id', 'note'], [true, false], [rows], String, width)) text += block;
    return text;
  };
  expect(await shown(15)).toBe('id  note\n 1  a long note\n 2  NULL\n');
  expect(await shown(14)).toBe('id    1\nnote  a long note\n\nid    2\nnote  NULL\n');
});

test("a report's table is cut to the screen, but no column below its title", () => {
  const { isTTY, columns } = process.stdout;
  onTestFinished(() => void Object.assign(process.stdout, { isTTY, columns }));
  Object.assign(process.stdout, { isTTY: true, columns: 25 });
  const text = table('rll', ['Rows', 'Restorable', 'By'], [['1,000', 'yes', 'deltactl/0.1.0']]);
  expect(stripVTControlCharacters(text)).toBe(' Rows  Restorable  By\n1,000  yes         delta…');
});
