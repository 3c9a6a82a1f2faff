import { formatBytes, formatCount, plural } from '../../figures.js';
import type { CheckpointResult } from '../../operations/checkpoint/checkpoint.js';
import type { VacuumResult } from '../../operations/vacuum/vacuum.js';
import { durationText } from '../../table/units.js';
import { formatTime } from '../format.js';
import { printable } from '../output.js';
import { bold, dim, DRY_RUN_NOTE, facts, restInJson, sections, versionFact } from './layout.js';

const FILES_SHOWN = 10;

export function renderVacuum(result: VacuumResult): string {
  const { dryRun, numFiles, files, numEmptyFolders, allRestorableFrom: first, oldestRestorableVersion } = result;
  const amount = `${plural(numFiles, 'file')}, ${formatBytes(result.sizeInBytes)}`;
  const headline =
    numFiles === 0
      ? 'Nothing to delete: no file has expired.'
      : dryRun
        ? `Would delete ${amount}.`
        : `Deleted ${amount}.`;
  const exception = oldestRestorableVersion < first ? ', other than those kept' : '';
  const details = facts([
    ['Cutoff', `${formatTime(result.cutoff)} UTC (retention ${durationText(result.retentionMillis)})`],
    ['Empty folders', numEmptyFolders > 0 && formatCount(numEmptyFolders)],
    ['Restorable', first === 0 ? 'every version' : `version ${first} and later`],
    [
      dryRun ? 'Would be lost' : 'Lost',
      numFiles > 0 && first > 0 && `version ${first - 1}${first > 1 ? ' and possibly all before it' : ''}${exception}`,
    ],
    versionFact(result),
  ]);
  return sections(
    `${bold(headline)}\n${details}`,
    dryRun && [...files.slice(0, FILES_SHOWN).map(printable), ...restInJson(numFiles, FILES_SHOWN)].join('\n'),
    dryRun
      ? dim('This was a dry run: nothing was deleted.')
      : first > 1 && dim('"deltactl history --restorable" shows each version.'),
  );
}

export function renderCheckpoint(result: CheckpointResult): string {
  const { dryRun, checkpointVersion, logCutoff, numLogFilesDeleted, oldestVersionKept } = result;
  const lines = [
    bold(
      result.alreadyExisted
        ? `Version ${checkpointVersion} already has a checkpoint.`
        : `${dryRun ? 'Would write' : 'Wrote'} a checkpoint of version ${checkpointVersion}.`,
    ),
    logCutoff !== null &&
      (numLogFilesDeleted === 0
        ? `No log file can go yet: the cutoff is ${formatTime(logCutoff)} UTC.`
        : `${dryRun ? 'Would delete' : 'Deleted'} ${plural(numLogFilesDeleted, 'log file')} from before ${formatTime(logCutoff)} UTC.`),
    oldestVersionKept !== null &&
      `Versions before ${oldestVersionKept} ${dryRun ? 'could' : 'can'} no longer be read or restored.`,
  ];
  return sections(lines.filter(Boolean).join('\n'), dryRun && dim(DRY_RUN_NOTE));
}
