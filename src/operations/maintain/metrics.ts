// Prometheus's text format, for the node exporter's textfile collector.
import { STATUSES, type Step, type TableResult } from './result.js';

const PREFIX = 'deltactl_maintain_';
const LAST_SUCCESS = 'last_success_timestamp_seconds';
const LAST_SUCCESS_LINE = new RegExp(`^${PREFIX}${LAST_SUCCESS}\\{(.*)\\} (\\d+)$`, 's');

type Sample = [labels: string, value: number];
type ResultOf<C> = Extract<Step, { command: C }>['result'];

/** `previous` is the text of the run before, which alone knows when a table that did not succeed now last did. */
export function renderMetrics(tables: TableResult[], previous: string, startedAt: number, endedAt: number): string {
  const now = Math.floor(endedAt / 1000);
  const earlier = lastSuccesses(previous);
  const perTable = (value: (table: TableResult) => number): Sample[] =>
    tables.map((table) => [labelOf(table), value(table)]);
  const perStep = <C extends Step['command']>(command: C, value: (result: ResultOf<C>) => number): Sample[] =>
    perTable(({ steps }) => {
      const step = steps.find((candidate) => candidate.command === command);
      return step ? value(step.result as ResultOf<C>) : 0;
    });
  return [
    gauge('last_run_timestamp_seconds', 'When the last run ended.', [['', now]]),
    gauge('duration_seconds', 'How long the last run took.', [['', (endedAt - startedAt) / 1000]]),
    gauge(
      'tables',
      'Tables by their status in the last run.',
      STATUSES.map((status) => [`status="${status}"`, tables.filter((table) => table.status === status).length]),
    ),
    gauge(
      LAST_SUCCESS,
      'When a run last left the table with nothing due; 0 if none has.',
      perTable((table) => (['done', 'idle'].includes(table.status) ? now : (earlier.get(labelOf(table)) ?? 0))),
    ),
    gauge(
      'status',
      "1 for the table's status in the last run.",
      tables.map((table) => [`${labelOf(table)},status="${table.status}"`, 1]),
    ),
    gauge(
      'rewritten_files',
      'Files that the last run replaced.',
      perStep('optimize', (result) => result.numFilesRemoved),
    ),
    gauge(
      'rewritten_bytes',
      'The size of the files that the last run replaced.',
      perStep('optimize', (result) => result.bytesRemoved),
    ),
    gauge(
      'vacuumed_files',
      'Files that the last run deleted.',
      perStep('vacuum', (result) => result.numFiles),
    ),
    gauge(
      'vacuumed_bytes',
      'The size of the files that the last run deleted.',
      perStep('vacuum', (result) => result.sizeInBytes),
    ),
  ].join('');
}

function gauge(name: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value]) => `${PREFIX}${name}${labels && `{${labels}}`} ${value}\n`);
  return `# HELP ${PREFIX}${name} ${help}\n# TYPE ${PREFIX}${name} gauge\n${lines.join('')}`;
}

/** The format has these three escapes and no others. */
function labelOf({ path }: TableResult): string {
  return `table="${path.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

/** By their labels. */
function lastSuccesses(text: string): Map<string, number> {
  const matches = text.split('\n').map((line) => LAST_SUCCESS_LINE.exec(line));
  return new Map(matches.flatMap((match) => (match ? [[match[1], Number(match[2])]] : [])));
}
