import { CommanderError } from 'commander';
import { type DeltactlError, explained } from '../errors.js';
import { followCommit } from '../operations/uniform/follow-commits.js';
import { ioError } from '../storage/system-errors.js';
import { afterEveryCommit } from '../table/commit.js';
import { printError } from './output.js';
import { buildProgram } from './program.js';
import { usageError } from './usage-errors.js';

const args = process.argv.slice(2);
const program = buildProgram();

function fail(error: DeltactlError): void {
  printError(error, args.includes('--json'));
  process.exitCode = error.exitCode;
}

// A reader such as `head` may close the pipe early. The command has done its work by the time that it reports.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(ioError('write', 'the report', error));
});

async function run(): Promise<void> {
  afterEveryCommit(followCommit);
  // The scripts of `completion` call `deltactl complete -- WORDS`.
  if (args[0] === 'complete' && args[1] === '--')
    await (await import('./completion.js')).printSuggestions(program, args.slice(2));
  else await program.parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' });
}

run()
  .catch((error: unknown) => {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    fail(error instanceof CommanderError ? usageError(error, program) : explained(error));
  })
  // Once the output is flushed, there is no need to wait for heaps and workers to be taken down.
  .finally(() => process.stdout.write('', () => process.stderr.write('', () => setImmediate(() => process.exit()))));
