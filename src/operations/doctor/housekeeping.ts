// The log, and the files that the table no longer needs.
import { formatBytes, plural } from '../../figures.js';
import { FileCrew } from '../../storage/file-crew.js';
import { totalSize } from '../../table/actions.js';
import {
  checkpointInterval,
  FILE_RETENTION,
  fileRetention,
  LOG_RETENTION,
  logRetention,
} from '../../table/properties.js';
import { DAY, durationText } from '../../table/units.js';
import { hasDanglingHint } from '../checkpoint/soundness.js';
import { planVacuum } from '../vacuum/plan.js';
import type { Examination } from './examination.js';
import type { Finding } from './findings.js';

const MANY_COMMITS = 50;
const WASTE = { always: 1 << 30, least: 1 << 20, share: 0.1 };

const RETENTIONS = [
  {
    property: FILE_RETENTION,
    read: fileRetention,
    usualDays: 7,
    risk: 'A vacuum can delete files that a running query, a stream or a restore still needs.',
  },
  {
    property: LOG_RETENTION,
    read: logRetention,
    usualDays: 30,
    risk: 'A clean-up of the log can delete commits that a stream or a restore still needs.',
  },
];

export function shortRetention(exam: Examination): Finding[] {
  return RETENTIONS.flatMap(({ property, read, usualDays, risk }): Finding[] => {
    const retention = read(exam.definition);
    if (retention >= 7 * DAY) return [];
    return [
      {
        code: 'short-retention',
        severity: retention < DAY ? 'warning' : 'info',
        message: `${property} is only ${durationText(retention)}. ${risk}`,
        evidence: { property, retentionMillis: retention, defaultMillis: usualDays * DAY },
        fix: exam.command('alter', '--set', `${property}=interval ${usualDays} days`),
      },
    ];
  });
}

export async function danglingHint(exam: Examination): Promise<Finding[]> {
  if (!(await hasDanglingHint(exam.table))) return [];
  return [
    {
      code: 'bad-last-checkpoint',
      severity: 'warning',
      message: '_last_checkpoint does not name a checkpoint that exists, which can stop readers that rely on it.',
      evidence: { checkpointVersion: exam.table.listing.checkpoints.at(-1)?.version ?? null },
      fix: exam.command('repair', '--checkpoint'),
    },
  ];
}

export function longLog(exam: Examination): Finding[] {
  const { commits, checkpoint } = exam.snapshot.segment;
  const interval = checkpointInterval(exam.definition);
  if (commits.length < Math.max(MANY_COMMITS, 2 * interval)) return [];
  const base = checkpoint ? `after the checkpoint at version ${checkpoint.version}` : 'as there is no checkpoint';
  return [
    {
      code: 'long-log',
      severity: 'warning',
      message: `Every reader replays ${plural(commits.length, 'commit')}, ${base}.`,
      evidence: {
        numCommits: commits.length,
        checkpointVersion: checkpoint?.version ?? null,
        checkpointInterval: interval,
      },
      fix: exam.command('checkpoint'),
    },
  ];
}

export async function reclaimableSpace(exam: Examination): Promise<Finding[]> {
  const { files, retention } = await FileCrew.employ(exam.table.storage, (crew) =>
    planVacuum(exam.table, exam.snapshot, {}, exam.context, crew),
  );
  if (files.length === 0) return [];
  const [sizeInBytes, liveBytes] = [totalSize(files), exam.totals.sizeInBytes];
  const isLarge = sizeInBytes >= Math.min(WASTE.always, Math.max(WASTE.least, WASTE.share * liveBytes));
  return [
    {
      code: 'reclaimable-space',
      severity: isLarge ? 'warning' : 'info',
      message: `A vacuum would free ${formatBytes(sizeInBytes)} in ${plural(files.length, 'file')} past the retention of ${durationText(retention)}. The live files take ${formatBytes(liveBytes)}.`,
      evidence: { numFiles: files.length, sizeInBytes, liveBytes, retentionMillis: retention },
      fix: exam.command('vacuum'),
    },
  ];
}
