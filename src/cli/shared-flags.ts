// Flags that several commands take.
import { type Command, Option } from 'commander';
import { PROFILE_NAMES } from '../operations/profiles.js';
import { parseEngine } from '../table/engines/engines.js';
import { folder, positiveInteger, profileName, repeated, shard, size, timeZone, version, whenText } from './values.js';

/** Adds the flags of `GlobalFlags`, which may come before a command's name or after it. */
export function withGlobalFlags(command: Command): Command {
  return command
    .option('--json', 'print one JSON object, and errors as JSON on stderr')
    .option('-q, --quiet', 'print only errors')
    .option('--progress', 'print progress as plain lines on stderr')
    .option('--time-zone <name>', 'the zone of times that name none (default: UTC)', timeZone)
    .helpOption('-h, --help', 'show help');
}

export function profileOption(): Option {
  return new Option('--profile <name>', `what the files are for: ${PROFILE_NAMES.join(', ')}`).argParser(profileName);
}

/** Adds the flags of `ChangeOptions`. Such a command cleans up when it is interrupted. */
export function withChangeFlags(command: Command): Command {
  return command
    .optionsGroup('Changes:')
    .option('--dry-run', 'plan and report, but write nothing')
    .option('--message <text>', "record a note in the commit's userMetadata")
    .option('--if-version <n>', 'exit 5 unless the table is still at this version', version)
    .option('--unsafe-assume-safe-writers', 'on S3, commit although Spark or a similar engine writes the table');
}

/** Adds the flags of `ConsentOptions`. */
export function withConsentFlags(command: Command): Command {
  return command
    .option('--upgrade-protocol', 'allow a newer protocol, which cannot be undone')
    .option(
      '--reader <name[@version]>',
      'exit 4 if this engine could no longer read (repeatable)',
      repeated(parseEngine),
    );
}

/** Adds the flags of `ResourceOptions`. */
export function withResourceFlags(command: Command): Command {
  return command
    .optionsGroup('Resources:')
    .option('--threads <n>', 'worker threads (default: the cores available)', positiveInteger)
    .option('--memory-limit <size>', 'peak memory of the process (default: a quarter of the machine)', size)
    .option('--temp-dir <dir>', "where temporary files go (default: the system's)", folder);
}

/** Its value stays text until `Invocation.when` reads it in the chosen time zone. */
export function whenOption(flags: string, description: string): Option {
  return new Option(flags, `${description}: a version, an ISO time, or an age like "2h ago"`).argParser(whenText);
}

export function shardOption(things: string): Option {
  const description = `only this share of the ${things}, counted from 0; the other shares can run at once`;
  return new Option('--shard <i/n>', description).argParser(shard);
}
