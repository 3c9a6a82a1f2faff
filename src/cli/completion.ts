// Shell completion. The library reads commands, flags and choices from the program; this adds paths and a few lists.
import type { Command } from 'commander';
import { FINDING_CODES } from '../operations/doctor/findings.js';
import { GUARDRAILS } from '../operations/doctor/guardrails.js';
import { PROFILE_NAMES } from '../operations/profiles.js';
import { PRODUCTS } from '../table/engines/engines.js';
import { printText } from './output.js';

/** The names of arguments, and of flags' values, that are paths. */
const PATH_NAME = /^(table|path|folder|dir|file|source|target)$/i;

/** For flags that have no `choices`, because they take other spellings too. */
const USUAL_VALUES: Record<string, () => readonly string[]> = {
  compression: () => ['snappy', 'zstd', 'gzip', 'none'],
  ignore: () => FINDING_CODES,
  profile: () => PROFILE_NAMES,
  reader: () => PRODUCTS.map(({ name }) => name),
  sku: () => GUARDRAILS.map(({ sku }) => sku),
  'time-zone': () => ['UTC', ...Intl.supportedValuesOf('timeZone')],
};

/**
 * The library's script for bash evaluates the typed words, which would run a `$(...)` among them. This one passes them
 * as they are, once it has joined those that bash splits at `=` and `:`. The answer ends in `:0` where a path may follow.
 */
const BASH_SCRIPT = `_deltactl() {
  local word previous words=()
  for word in "\${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ $word == [=:] || $previous == [=:] ]]; then words[\${#words[@]}-1]+=$word; else words+=("$word"); fi
    previous=$word
  done
  COMPREPLY=()
  while IFS=$'\\t' read -r word _; do
    case $word in
      :0) compopt -o default ;;
      :*) ;;
      *) COMPREPLY+=("$word") ;;
    esac
  done < <(deltactl complete -- "\${words[@]:1}" 2>/dev/null)
}
complete -F _deltactl deltactl`;

export async function printScript(program: Command, shell: string): Promise<void> {
  if (shell === 'bash') printText(BASH_SCRIPT);
  else (await import('@bomb.sh/tab')).script(shell, program.name(), program.name());
}

/** Answers the script. `words` follow the program's name, and the last is the one being typed. */
export async function printSuggestions(program: Command, words: string[]): Promise<void> {
  const { ShellCompDirective: directives } = await import('@bomb.sh/tab');
  const { default: tab } = await import('@bomb.sh/tab/commander');
  const root = tab(program);
  root.commands.delete('complete');
  let directive = directives.ShellCompDirectiveNoFileComp;
  const offerPaths = (): void => void (directive = directives.ShellCompDirectiveDefault);
  // The library would overwrite it, and always tell the shell to offer no paths.
  Object.defineProperty(root, 'directive', { get: () => directive, set() {} });

  for (const command of [program, ...program.commands]) {
    const known = command === program ? root : root.commands.get(command.name());
    if (!known) continue;
    known.description = command.summary();
    for (const argument of known.arguments.values()) if (PATH_NAME.test(argument.name)) argument.handler = offerPaths;
    for (const option of command.options) {
      const [flag, values] = [known.options.get(option.name()), USUAL_VALUES[option.name()]];
      if (flag && values) flag.handler = (offer) => values().forEach((value) => offer(value, ''));
      if (flag && PATH_NAME.test(/<(.*)>/.exec(option.flags)?.[1] ?? '')) flag.handler = offerPaths;
    }
  }
  root.parse(words);
}
