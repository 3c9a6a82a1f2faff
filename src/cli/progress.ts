import type { Ora } from 'ora';
import { formatBytes, formatCount } from '../figures.js';
import type { Progress, ProgressUnit } from '../operations/context.js';
import { formatDuration } from './format.js';

/** A job that ends sooner shows no spinner, and never loads the library. */
const SPINNER_DELAY = 250;
const INTERVALS = { spinner: 100, lines: 2000, none: Infinity };

interface Phase {
  label: string;
  total: number;
  unit: ProgressUnit;
  done: number;
  startedAt: number;
}

/** Shows an operation's progress on stderr. */
export class ProgressDisplay implements Progress {
  private phase: Phase | null = null;
  private shownAt = 0;
  private spinner: Promise<Ora> | null = null;

  constructor(private readonly style: 'spinner' | 'lines' | 'none') {}

  start(label: string, total: number, unit: ProgressUnit): void {
    this.endPhase();
    this.phase = { label, total, unit, done: 0, startedAt: Date.now() };
    if (this.style === 'lines') this.show(this.phase);
    else this.shownAt = Date.now() + SPINNER_DELAY;
  }

  advance(amount: number): void {
    if (!this.phase) return;
    this.phase.done += amount;
    if (Date.now() - this.shownAt >= INTERVALS[this.style]) this.show(this.phase);
  }

  async end(): Promise<void> {
    this.endPhase();
    (await this.spinner)?.stop();
  }

  private endPhase(): void {
    if (this.phase && this.style === 'lines') this.show(this.phase);
    this.phase = null;
  }

  private show(phase: Phase): void {
    this.shownAt = Date.now();
    const text = describe(phase);
    if (this.style === 'lines') return void process.stderr.write(`${text}\n`);
    // Left to itself, the spinner would take over standard input and Ctrl-C.
    this.spinner ??= import('ora').then(({ default: ora }) =>
      ora({ text, discardStdin: false, hideCursor: false }).start(),
    );
    void this.spinner.then((spinner) => (spinner.text = text));
  }
}

function describe({ label, total, unit, done, startedAt }: Phase): string {
  // Steps can be fractions, whose sum falls just short of the total.
  const amount = Math.min(total, Math.round(done));
  const share = total > 0 ? amount / total : 1;
  const figures =
    unit === 'bytes'
      ? `${formatBytes(amount)} of ${formatBytes(total)}`
      : `${formatCount(amount)} of ${formatCount(total)} ${unit}`;
  const left =
    share > 0 && share < 1 ? `, ${formatDuration(((Date.now() - startedAt) * (1 - share)) / share)} left` : '';
  return `${label}: ${figures} (${Math.floor(share * 100)}%)${left}`;
}
