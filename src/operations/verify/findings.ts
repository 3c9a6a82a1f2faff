import { commandLine } from '../../shell.js';

export const DAMAGE_CODES = [
  'torn-commit',
  'lost-commit',
  'checksum-mismatch',
  'corrupt-log',
  'corrupt-checkpoint',
  'missing-file',
  'cut-file',
  'corrupt-file',
  'duplicate-file',
  'wrong-size',
  'wrong-statistics',
  'missing-statistics',
] as const;

export type FindingCode = (typeof DAMAGE_CODES)[number];

export interface Finding {
  code: FindingCode;
  path: string;
  message: string;
  /** The command that fixes it, less the table; or else advice. */
  fix: Fix;
}

export type Fix =
  | {
      command: 'repair' | 'checkpoint' | 'history' | 'delete' | 'optimize' | 'vacuum';
      flags?: string[];
      before?: string;
    }
  | string;

export const FIXES = {
  statistics: { command: 'repair', flags: ['--stats'] },
  checkpoint: { command: 'repair', flags: ['--checkpoint'] },
  dropFile: { command: 'repair', flags: ['--unsafe-drop-missing-files'] },
  dropDamagedFile: {
    command: 'repair',
    flags: ['--unsafe-drop-missing-files'],
    before: 'Put it back from a backup, or move it out of the table and run',
  },
  dropCommit: { command: 'repair', flags: ['--unsafe-drop-last-commit'] },
  acceptCommit: { command: 'checkpoint', before: 'Put it back from a backup, or accept the table as it is with' },
  acceptLoss: {
    command: 'checkpoint',
    before: "Put it back from a backup, or accept the table as it is: delete the latest version's .crc file and run",
  },
  checksum: 'Put the checkpoint back from a backup, or delete this file if it is the one at fault.',
  cleanLog: {
    command: 'checkpoint',
    flags: ['--clean-log'],
    before: 'Put it back from a backup, or once it has expired run',
  },
  restore: { command: 'history', flags: ['--restorable'], before: 'Restore an earlier version, chosen with' },
  backup: 'Put it back from a backup.',
} satisfies Record<string, Fix>;

/** Text that can be pasted into a POSIX shell. */
export function describeFix(fix: Fix, location: string): string {
  if (typeof fix === 'string') return fix;
  const command = commandLine(fix.command, location, ...(fix.flags ?? []));
  return fix.before ? `${fix.before}: ${command}` : command;
}
