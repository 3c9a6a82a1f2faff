// The checks of `verify`, on a bounded number of files.
import { formatCount, plural } from '../../figures.js';
import type { AddFile } from '../../table/actions.js';
import { evenSample } from '../spread.js';
import { FileChecker } from '../verify/file-check.js';
import { describeFix, type Finding as Damage } from '../verify/findings.js';
import type { Examination } from './examination.js';
import type { Finding } from './findings.js';

const SAMPLED_FILES = 1000;

export interface Footers {
  damage: Damage[];
  /** Those that were opened and found whole. */
  files: { add: AddFile; rowCount: number; rowGroupCount: number }[];
  scope: FooterScope;
}

export type FooterScope = { filesRead: number; isSampled: boolean };

export async function readFooters(exam: Examination): Promise<Footers> {
  // A table within a capacity's limit on files gets an exact count of its row groups.
  const selected = evenSample(exam.files.count, Math.max(SAMPLED_FILES, exam.expectations.guardrails?.files ?? 0));
  const footers: Footers = { damage: [], files: [], scope: { filesRead: 0, isSampled: selected.includes(0) } };
  const checker = new FileChecker(exam.snapshot, false, exam.table.warnings);
  for await (const { add, findings, actual } of checker.reports(exam.context, selected)) {
    footers.scope.filesRead++;
    footers.damage.push(...findings);
    if (actual) footers.files.push({ add, rowCount: actual.rowCount, rowGroupCount: actual.rowGroupCount });
  }
  return footers;
}

/** Empty, or a sentence with a space before it. */
export function sampleNote({ filesRead, isSampled }: FooterScope): string {
  return isSampled ? ` This comes from a sample of ${plural(filesRead, 'file')}.` : '';
}

/** One finding for each kind of damage and its fix. */
export function damageFindings(damage: Damage[], location: string, scope?: FooterScope): Finding[] {
  const groups = new Map<string, Damage[]>();
  for (const item of damage) {
    const key = JSON.stringify([item.code, item.fix]);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()].map(([{ code, path, message, fix }, ...others]) => {
    const more = others.length > 0 ? ` The same goes for ${formatCount(others.length)} more.` : '';
    const isCommand = typeof fix !== 'string' && !fix.before;
    const caution = isCommand && fix.flags?.some((flag) => flag.startsWith('--unsafe-'));
    return {
      code,
      severity: 'error',
      message: `${message}${more}${scope ? sampleNote(scope) : ''}`,
      evidence: { numFiles: others.length + 1, firstPath: path, ...scope },
      fix: isCommand ? describeFix(fix, location) : null,
      advice: caution
        ? 'The fix gives rows up. First check that the whole table is there, and whether a backup has the files.'
        : isCommand
          ? undefined
          : describeFix(fix, location),
    };
  });
}
