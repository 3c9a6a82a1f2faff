import { type DeltactlError, explained } from '../../errors.js';
import { openStorage } from '../../storage/open.js';
import { parseEngine } from '../../table/engines/engines.js';
import { Table } from '../../table/table.js';
import { takeTurn } from '../../turns.js';
import type { Context } from '../context.js';
import type { ProfileName } from '../profiles.js';
import { checkLog } from '../verify/log-check.js';
import { type Charts, chartsOf } from './charts.js';
import { runChecks } from './checks.js';
import { damageFindings } from './damage.js';
import { Examination, type Expectations } from './examination.js';
import { countOf, type Finding, type FindingCode, SEVERITIES, type Severity } from './findings.js';
import type { Guardrails } from './guardrails.js';
import { type EngineReport, engineReports } from './readers.js';

export interface DoctorOptions {
  profile?: ProfileName;
  sku?: Guardrails;
  reader?: string[];
  ignore?: FindingCode[];
  withCharts?: boolean;
}

export interface TableReport {
  path: string;
  /** The gravest finding above `info`, or `failed` if the table could not be read. */
  status: 'healthy' | 'warning' | 'error' | 'failed';
  /** The figures are null if the table could not be read. */
  version: number | null;
  numFiles: number | null;
  sizeInBytes: number | null;
  numRecords: number | null;
  findings: Finding[];
  engines: EngineReport[];
  error: Pick<DeltactlError, 'code' | 'message' | 'hint'> | null;
  charts?: Charts;
}

export interface DoctorResult {
  tables: TableReport[];
  /** How many findings there are of each severity. */
  summary: Record<Severity, number>;
}

type Diagnosis = Omit<TableReport, 'path' | 'status'>;

/** Examines each table in turn. It changes nothing, and a table that cannot be read never stops the others. */
export async function doctor(locations: string[], options: DoctorOptions, context: Context): Promise<DoctorResult> {
  const { profile, sku: guardrails, reader = [], ignore = [], withCharts = false } = options;
  const engines = [...reader, ...(guardrails ? ['direct-lake'] : [])].map(parseEngine);
  const readers = [...new Map(engines.map((engine) => [engine.name, engine])).values()];
  const tables: TableReport[] = [];
  const countsTables = locations.length > 1;
  if (countsTables) context.progress.start('Examining', locations.length, 'tables');
  const inner = countsTables ? { ...context, progress: { start() {}, advance() {} } } : context;
  for (const path of locations) {
    await takeTurn(context);
    const diagnosis = await diagnose(path, { profile, guardrails, readers, ignore }, withCharts, inner);
    if (countsTables) context.progress.advance(1);
    const findings = diagnosis.findings.filter(({ code }) => !ignore.includes(code));
    const gravest = (['error', 'warning'] as const).find((level) => countOf(findings, level) > 0);
    tables.push({ path, status: diagnosis.error ? 'failed' : (gravest ?? 'healthy'), ...diagnosis, findings });
  }
  const all = tables.flatMap(({ findings }) => findings);
  const summary = Object.fromEntries(SEVERITIES.map((severity) => [severity, countOf(all, severity)]));
  return { tables, summary: summary as DoctorResult['summary'] };
}

async function diagnose(path: string, wanted: Expectations, withCharts: boolean, context: Context): Promise<Diagnosis> {
  let logDamage: Finding[] = [];
  try {
    const table = await Table.open(openStorage(path));
    const log = await checkLog(table, table.listing.latest, false, context);
    logDamage = damageFindings(log.findings, table.storage.location);
    // Where no version is readable, the latest fails with the reason.
    return await table.withSnapshot(log.readable ?? table.listing.latest, async (snapshot) => {
      const exam = await Examination.of(table, snapshot, wanted, context);
      const { findings, order } = await runChecks(exam, logDamage);
      const { numFiles, sizeInBytes, numRecords } = exam.totals;
      return {
        version: snapshot.version,
        numFiles,
        sizeInBytes,
        numRecords,
        findings,
        engines: engineReports(snapshot.definition, wanted.readers),
        error: null,
        charts: withCharts ? await chartsOf(exam, order?.columns ?? []) : undefined,
      };
    });
  } catch (error) {
    const { code, message, hint } = explained(error);
    const unreadable: Finding = {
      code: 'unreadable',
      severity: 'error',
      message,
      evidence: { error: code },
      fix: null,
      advice: hint,
    };
    return {
      version: null,
      numFiles: null,
      sizeInBytes: null,
      numRecords: null,
      findings: logDamage.length > 0 ? logDamage : [unreadable],
      engines: [],
      error: { code, message, hint },
    };
  }
}
