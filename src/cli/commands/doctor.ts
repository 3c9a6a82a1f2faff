import { type Command, InvalidArgumentError, Option } from 'commander';
import { CHECK_FAILED, exitCodeFor, SOME_TABLES_FAILED } from '../../errors.js';
import type { DoctorOptions, DoctorResult } from '../../operations/doctor/doctor.js';
import { FINDING_CODES, type FindingCode } from '../../operations/doctor/findings.js';
import { GUARDRAILS, type Guardrails } from '../../operations/doctor/guardrails.js';
import { onFleet } from '../actions.js';
import { fleetCommand } from '../define.js';
import { profileOption } from '../shared-flags.js';
import { repeated } from '../values.js';

interface DoctorFlags extends DoctorOptions {
  failOn?: 'warning' | 'error';
  html?: string;
}

export function addDoctor(program: Command): void {
  const command = fleetCommand(program, 'doctor', {
    summary: 'find what is wrong with tables, and how to fix it',
    description:
      'Look for damage, small files, hidden rows, a decayed layout, a long log and wasted space. Each finding has its figures and, where there is one, the command that fixes it. It changes nothing.',
    examples: [
      './lakehouse',
      './lakehouse --html report.html',
      './gold --sku F64 --profile readHeavyForPBI',
      './orders --reader deltalake@0.18.2 --fail-on error',
    ],
  })
    .addOption(profileOption())
    .option('--sku <capacity>', "hold each table against Direct Lake's limits on a Fabric capacity, such as F64", sku)
    .option('--reader <name[@version]>', 'an engine that must be able to read (repeatable)', repeated(String))
    .addOption(
      new Option('--fail-on <severity>', 'warning or error: exit 6 if a finding is at least this severe').choices([
        'warning',
        'error',
      ]),
    )
    .option('--ignore <code>', 'leave out findings with this code (repeatable)', findingCodes)
    .option('--html <file>', 'also write the report, with charts, as one self-contained page');

  onFleet<DoctorFlags>(command, async (locations, flags, invocation) => {
    const { doctor } = await import('../../operations/doctor/doctor.js');
    const { replaceableFile } = await import('../files.js');
    const page = flags.html === undefined ? null : replaceableFile(flags.html, '--html');
    const result = await doctor(locations, { ...flags, withCharts: page !== null }, invocation.context);
    if (page) {
      const { renderPage } = await import('../reports/doctor-page.js');
      await page.replace(() => renderPage(result, new Date()));
    }
    await invocation.report(
      { ...result, tables: result.tables.map((table) => ({ ...table, charts: undefined })) },
      async () => (await import('../reports/doctor.js')).renderDoctor(result, flags.html),
    );
    for (const { path, error } of result.tables) if (error) invocation.noteFailure(path, error);
    process.exitCode = exitCodeOf(result, flags);
  });
}

function exitCodeOf({ tables, summary }: DoctorResult, { failOn }: DoctorFlags): number {
  const failure = tables.find(({ error }) => error)?.error;
  if (failure) return tables.length > 1 ? SOME_TABLES_FAILED : exitCodeFor(failure.code);
  return failOn && summary.error + summary[failOn] > 0 ? CHECK_FAILED : 0;
}

function sku(text: string): Guardrails {
  const found = GUARDRAILS.find((known) => known.sku === text.trim().toUpperCase());
  if (!found) throw new InvalidArgumentError(`Expected one of ${GUARDRAILS.map((known) => known.sku).join(', ')}.`);
  return found;
}

function findingCodes(text: string, previous: FindingCode[] = []): FindingCode[] {
  const codes = text.split(',').map((name) => FINDING_CODES.find((code) => code === name.trim().toLowerCase()));
  if (codes.every((code) => code !== undefined)) return [...previous, ...codes];
  throw new InvalidArgumentError(`Expected one of ${FINDING_CODES.join(', ')}.`);
}
