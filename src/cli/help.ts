// The layout of `--help`.
import { type Command, Help, type HelpConfiguration } from 'commander';

const EXAMPLE_WIDTH = 80;

const EXIT_CODES = `Exit codes:
  0  done, or nothing to do         5    lost to another writer; run again
  1  I/O failure or a bug           6    a requested check failed
  2  bad arguments or input rows    7    some of several tables failed
  3  not a table, or a damaged one  130  interrupted
  4  refused: unsupported, unsafe   143  terminated`;

export const HELP_LAYOUT: HelpConfiguration = {
  commandUsage: usageOf,
  subcommandTerm: (command) => command.name(),
  styleTitle: (title) => (title === 'Options:' ? 'Flags:' : title),
  // Descriptions name their own choices and defaults.
  optionDescription: (option) => option.description,
  formatHelp(command, helper) {
    const sections = Help.prototype.formatHelp.call(this, command, helper).trimEnd().split('\n\n');
    // The program's own flags, which follow its usage and description, go after the commands.
    if (!command.parent) sections.push(...sections.splice(2, 1));
    return `${sections.join('\n\n')}\n`;
  },
};

/** With the flags that the command cannot do without. */
export function usageOf(command: Command): string {
  if (!command.parent) return `${command.name()} <command> <table> [flags]`;
  const names = command.registeredArguments.map((argument) => {
    const name = argument.name() + (argument.variadic ? '...' : '');
    return argument.required ? `<${name}>` : `[${name}]`;
  });
  const mandatory = command.options.filter((option) => option.mandatory).map((option) => option.flags);
  return [command.parent.name(), command.name(), ...names, ...mandatory, '[flags]'].join(' ');
}

/** What ends a command's help. */
export function epilogue(examples: string[]): string {
  return `\nExamples:\n${examples.map(continued).join('\n')}\n\n${EXIT_CODES}`;
}

/** A long example is broken before a flag, in a way that a shell joins again. */
function continued(example: string): string {
  const [start, ...flags] = `  deltactl ${example}`.split(/ (?=--)/);
  const lines = [start];
  for (const [index, flag] of flags.entries()) {
    const line = `${lines.at(-1)} ${flag}`;
    if (line.length + (index < flags.length - 1 ? ' \\'.length : 0) <= EXAMPLE_WIDTH) lines[lines.length - 1] = line;
    else lines.push(`    ${flag}`);
  }
  return lines.join(' \\\n');
}
