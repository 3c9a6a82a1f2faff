import { DAMAGE_CODES } from '../verify/findings.js';

/** Gravest first. A warning always has a fix that clears it and changes no row. */
export const SEVERITIES = ['error', 'warning', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Scripts depend on these, and docs/doctor.md explains each. */
export const FINDING_CODES = [
  ...DAMAGE_CODES,
  'unreadable',
  'check-failed',
  'read-only',
  'bad-last-checkpoint',
  'short-retention',
  'decayed-layout',
  'small-files',
  'small-row-groups',
  'deleted-rows',
  'no-vorder',
  'over-partitioned',
  'skewed-partitions',
  'long-log',
  'reclaimable-space',
  'iceberg-behind',
  'iceberg-catalog-behind',
  'direct-lake-files',
  'direct-lake-row-groups',
  'direct-lake-rows',
  'direct-lake-size',
  'direct-lake-types',
  'reader-locked-out',
  'reader-unknown',
  'writer-locked-out',
] as const;
export type FindingCode = (typeof FINDING_CODES)[number];

export interface Finding {
  code: FindingCode;
  severity: Severity;
  message: string;
  /** The figures behind the message. */
  evidence: Record<string, number | string | boolean | string[] | null>;
  /** A command to paste into a POSIX shell. */
  fix: string | null;
  /** What to do where no command is enough. */
  advice?: string;
}

export function countOf(findings: Finding[], wanted: Severity): number {
  return findings.filter(({ severity }) => severity === wanted).length;
}
