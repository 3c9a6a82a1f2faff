import { withMemoryGuard } from '../../rewrite/memory-guard.js';
import { MAIN_THREAD_BYTES, memoryLimitOf, type ResourceOptions } from '../../rewrite/resources.js';
import { recordCount } from '../../table/statistics.js';
import type { Table } from '../../table/table.js';
import type { When } from '../../table/timeline.js';
import { resolveVersion } from '../as-of.js';
import type { Context } from '../context.js';
import type { Remnant } from './absent/problems.js';
import { FileChecker } from './file-check.js';
import { describeFix, type Finding } from './findings.js';
import { checkLog, findLostCheckpoint } from './log-check.js';

export interface VerifyOptions extends ResourceOptions {
  asOf?: When;
  deep?: boolean;
  /** A predicate for rows that no file of the table may hold, whatever the version. */
  absent?: string;
}

export interface VerifyResult {
  ok: boolean;
  version: number;
  deep: boolean;
  numFilesChecked: number;
  /** Statistics are optional on most tables, so these are no problem in themselves. */
  numFilesWithoutStatistics: number;
  /** With `absent`. */
  numFilesSearched?: number;
  problems: (Omit<Finding | Remnant, 'fix'> & { fix: string })[];
}

/** Checks the log and the live files of one version. It changes nothing. */
export async function verify(table: Table, options: VerifyOptions, context: Context): Promise<VerifyResult> {
  const limit = memoryLimitOf(options, MAIN_THREAD_BYTES, 'checking a table');
  return withMemoryGuard(limit, () => checkTable(table, options, context));
}

async function checkTable(
  table: Table,
  { asOf, deep = false, absent, ...resources }: VerifyOptions,
  context: Context,
): Promise<VerifyResult> {
  const version = await resolveVersion(table, asOf);
  const absence =
    absent === undefined
      ? null
      : await (await import('./absent/absent.js')).proveAbsence(table, absent, resources, context);
  const log = await checkLog(table, version, deep, context);
  const lost = log.readable === table.listing.latest && (await findLostCheckpoint(table));
  if (lost) log.findings.push(lost);
  const files = await checkFiles(table, log.readable, deep, context);
  const problems = [...log.findings, ...files.findings, ...(absence?.findings ?? [])].map((finding) => ({
    ...finding,
    fix: describeFix(finding.fix, table.storage.location),
  }));
  const { numFilesChecked, numFilesWithoutStatistics } = files;
  if (numFilesWithoutStatistics > 0) {
    const share = `${numFilesWithoutStatistics} of ${numFilesChecked} files`;
    table.warnings.add(
      `Statistics are missing for ${share}, which no query can skip. "deltactl repair --stats" fills them in.`,
    );
  }
  const counts = { numFilesChecked, numFilesWithoutStatistics, numFilesSearched: absence?.numFilesSearched };
  return { ok: problems.length === 0, version, deep, ...counts, problems };
}

async function checkFiles(
  table: Table,
  version: number | null,
  deep: boolean,
  context: Context,
): Promise<{ findings: Finding[]; numFilesChecked: number; numFilesWithoutStatistics: number }> {
  const nothing = { numFilesChecked: 0, numFilesWithoutStatistics: 0 };
  if (version === null) return { ...nothing, findings: [] };
  return table.withSnapshot(version, async (snapshot) => {
    const result = { ...nothing, findings: [] as Finding[] };
    for await (const { add, findings } of new FileChecker(snapshot, deep, table.warnings).reports(context)) {
      result.findings.push(...findings);
      result.numFilesChecked++;
      if (recordCount(add) === null) result.numFilesWithoutStatistics++;
    }
    return result;
  });
}
