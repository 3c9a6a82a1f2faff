import { Command } from 'commander';
import { VERSION } from '../version.js';
import { addAlter } from './commands/alter.js';
import { addChanges } from './commands/changes.js';
import { addCheckpoint } from './commands/checkpoint.js';
import { addClone } from './commands/clone.js';
import { addCompletion } from './commands/completion.js';
import { addConvert } from './commands/convert.js';
import { addDoctor } from './commands/doctor.js';
import { addDelete, addUpdate } from './commands/edit.js';
import { addHistory } from './commands/history.js';
import { addInspect } from './commands/inspect.js';
import { addMaintain } from './commands/maintain.js';
import { addMerge } from './commands/merge.js';
import { addOptimize, addZorder } from './commands/optimize.js';
import { addQuery } from './commands/query.js';
import { addRepair } from './commands/repair.js';
import { addRestore } from './commands/restore.js';
import { addRevert } from './commands/revert.js';
import { addSkipStats } from './commands/skip-stats.js';
import { addUniform } from './commands/uniform.js';
import { addVacuum } from './commands/vacuum.js';
import { addVerify } from './commands/verify.js';
import { addWrite } from './commands/write.js';
import { epilogue, HELP_LAYOUT } from './help.js';
import { withGlobalFlags } from './shared-flags.js';
import { assertValuesGiven } from './usage-errors.js';

const EXAMPLES = ['inspect ./orders', 'optimize ./orders --dry-run', 'history ./orders --json', 'help vacuum'];

export function buildProgram(): Command {
  const program = withGlobalFlags(new Command('deltactl'))
    .description('Look after Delta Lake tables without Spark.')
    .version(VERSION, '-V, --version', "show deltactl's version")
    // Otherwise the program would pick its own flags out of a command's values, such as -q from "-qty > 5".
    .enablePositionalOptions()
    .hook('preSubcommand', ({ args }, command) => assertValuesGiven(command, args))
    .configureHelp(HELP_LAYOUT)
    .configureOutput({ writeErr: () => {} })
    .exitOverride()
    .addHelpText('after', () => epilogue(EXAMPLES));

  program.commandsGroup('Core commands:');
  addInspect(program);
  addHistory(program);
  addRestore(program);
  addOptimize(program);
  addZorder(program);
  addVacuum(program);
  addSkipStats(program);

  program.commandsGroup('Upkeep:');
  addDoctor(program);
  addRevert(program);
  addCheckpoint(program);
  addVerify(program);
  addRepair(program);
  addMaintain(program);

  program.commandsGroup('Rows:');
  addQuery(program);
  addChanges(program);
  addWrite(program);
  addDelete(program);
  addUpdate(program);
  addMerge(program);

  program.commandsGroup('Tables and schemas:');
  addAlter(program);
  addConvert(program);
  addClone(program);
  addUniform(program);

  program.commandsGroup('Other:');
  addCompletion(program);

  for (const command of program.commands) withGlobalFlags(command.optionsGroup('Flags of every command:'));
  return program.helpCommand('help [command]', 'show help for a command');
}
