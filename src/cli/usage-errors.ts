// Mistakes on the command line, in the words of all other errors and with a next step.
import type { Command, CommanderError, Option } from 'commander';
import { DeltactlError } from '../errors.js';
import { usageOf } from './help.js';

/** What other tools call our commands. */
const COMMANDS_ELSEWHERE: [RegExp, string][] = [
  [/^(describe|detail|info|schema|show|stats|ls|files)$/, 'inspect'],
  [/^(log|versions|snapshots)$/, 'history'],
  [/^(rollback|undo)$/, 'restore'],
  [/^(compact|optimise|reorg|cluster|sort)$/, 'optimize'],
  [/^(clean|cleanup|gc|prune|expire)$/, 'vacuum'],
  [/^(fsck|check|validate)$/, 'verify'],
  [/^(select|sql|head|cat|read|count|export)$/, 'query'],
  [/^(diff|cdf|tail)$/, 'changes'],
  [/^(create|insert|append|load|import|overwrite)$/, 'write'],
  [/^upsert$/, 'merge'],
  [/^(copy|cp)$/, 'clone'],
];

/** What other tools call our flags. The first that the command has is suggested. */
const FLAGS_ELSEWHERE: [RegExp, ...string[]][] = [
  [/^(v|(to-?)?(version|timestamp)(-?as-?of)?|at|time)$/, '--as-of', '--to'],
  [/^(start(ing)?(-?(version|timestamp))?|since)$/, '--from'],
  [/^(end(ing)?(-?(version|timestamp))?|until)$/, '--to'],
  [/^(retention|retain-|older-than|hours|days)/, '--retain'],
  [/^(filters?|predicate|condition|partition(-?filters?)?)$/, '--where', '--replace-where', '--partition-by'],
  [/^(z-?order(-?by)?|columns?|keys?|primary-key|order-by|by)$/, '--by', '--on', '--sort-by'],
  [/^(n|head|top|max-count)$/, '--limit', '--dry-run'],
  [/^(o|out|file)$/, '--output', '--html'],
  [/^(overwrite|append)$/, '--mode'],
  [/^(sep|separator)$/, '--delimiter'],
  [/^(j|jobs|parallel(ism)?|workers|max-concurrent-tasks)$/, '--threads'],
  [/^(m|comment)$/, '--message'],
  [/^(format|output)$/, '--json'],
  [/^verbose$/, '--progress'],
];

function commandNamed(program: Command, name: string): Command | undefined {
  return program.commands.find((command) => command.name() === name);
}

export function usageError(error: CommanderError, program: Command): DeltactlError {
  const command = commandNamed(program, program.args[0]) ?? program;
  return badUsage(command, ...explain(error, command));
}

/** Commander takes any word for a value, so with an empty variable `--message $NOTE --dry-run` would be no dry run. */
export function assertValuesGiven(command: Command, args: string[]): void {
  const options = command.createHelp().visibleOptions(command);
  const optionNamed = (word: string): Option | undefined =>
    options.find(({ long, short }) => word === long || word === short);
  for (let at = 0; at < args.length - 1 && args[at] !== '--'; at++) {
    if (!optionNamed(args[at])?.required) continue;
    const [flag, value] = [args[at], args[++at]];
    if (optionNamed(value.split('=')[0]))
      throw badUsage(command, `${flag} needs a value.`, `If ${value} is meant as that, write ${flag}=${value}.`);
  }
}

function badUsage(command: Command, message: string, step?: string): DeltactlError {
  const help = `See "${command.parent ? `deltactl ${command.name()}` : 'deltactl'} --help".`;
  return new DeltactlError('bad-argument', message, step ? `${step} ${help}` : help);
}

function explain({ code, message }: CommanderError, command: Command): [string, string?] {
  const [, quoted = ''] = /'(.*?)'(?:$|\s)/s.exec(message) ?? [];
  const [, similar] = /\n\(Did you mean (.*)\?\)$/.exec(message) ?? [];
  const usage = `The form is: ${usageOf(command)}.`;
  switch (code) {
    case 'commander.help':
      return command.args[0] === 'help' ? unknownCommand(command, command.args[1]) : ['No command was given.'];
    case 'commander.unknownCommand':
      return unknownCommand(command, quoted, similar);
    case 'commander.unknownOption':
      return [`${command.name()} has no flag ${quoted}.`, flagAdvice(quoted, command) ?? suggest(similar)];
    case 'commander.missingArgument':
      return [`${command.name()} needs a ${quoted}.`, usage];
    case 'commander.missingMandatoryOptionValue':
      return [`${command.name()} needs ${quoted}.`, usage];
    case 'commander.optionMissingArgument':
      return [`${quoted.replace(/ <.*/, '')} needs a value.`];
    case 'commander.excessArguments':
      return [
        `${command.name()} has one argument too many: "${command.args[command.registeredArguments.length]}".`,
        `${usage} Put quotes around a value with spaces, and commas between columns.`,
      ];
    default:
      return [invalidValue(message.replace(/^error: /, ''))];
  }
}

function suggest(name: string | undefined): string | undefined {
  return name && `Did you mean ${name}?`;
}

function unknownCommand(program: Command, name: string, similar?: string): [string, string?] {
  const ours = COMMANDS_ELSEWHERE.find(([theirs]) => theirs.test(name.toLowerCase()))?.[1];
  const isTable = name.includes('/') || commandNamed(program, program.args[1]);
  const step = isTable ? 'The command comes first, then the table.' : suggest(ours ?? similar);
  return [`There is no command "${name}".`, step];
}

function flagAdvice(flag: string, command: Command): string | undefined {
  const name = flag
    .replace(/^-+|=.*/gs, '')
    .replaceAll('_', '-')
    .toLowerCase();
  const flags = command.options.map(({ long }) => long);
  if (!command.parent)
    return command.args.some((arg) => commandNamed(command, arg)) ? "A command's flags go after its name." : undefined;
  if (name === 'dry-run' && !flags.includes('--dry-run')) return 'It changes no table, so it needs no dry run.';
  if (/^(f|force|y|yes)$/.test(name)) return 'Nothing prompts, and a refusal names the flag that overrides it.';
  if (/^z-?order/.test(name) && command.name() === 'optimize') return suggest('"deltactl zorder TABLE --by COLS"');
  const candidates = FLAGS_ELSEWHERE.flatMap(([theirs, ...ours]) => (theirs.test(name) ? ours : []));
  return suggest(candidates.find((candidate) => flags.includes(candidate)));
}

function invalidValue(message: string): string {
  const flag = /^option '(\S+) .*?' argument '(.*)' is invalid\. (.*)$/s.exec(message);
  if (flag) return `${flag[1]} cannot take "${flag[2]}". ${flag[3]}`;
  const argument = /^command-argument value '(.*)' is invalid for argument '(\w+)'\. (.*)$/s.exec(message);
  return argument ? `"${argument[1]}" is not a ${argument[2]}. ${argument[3]}` : message;
}
