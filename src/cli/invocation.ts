import { DeltactlError } from '../errors.js';
import type { Context } from '../operations/context.js';
import type { When } from '../table/timeline.js';
import { printError, printJson, printText, printWarning } from './output.js';
import { ProgressDisplay } from './progress.js';
import { parseWhen } from './values.js';
import { screenWidth, wrapped } from './wrap.js';

export interface GlobalFlags {
  json?: boolean;
  quiet?: boolean;
  progress?: boolean;
  timeZone: string;
}

/** One run of one command: its context for the operation, and its way of reporting. */
export class Invocation {
  warnings = new Set<string>();
  readonly context: Context;
  private readonly controller = new AbortController();
  private readonly display: ProgressDisplay;

  constructor(readonly flags: GlobalFlags) {
    const hasSpinner = process.stderr.isTTY && !flags.json && !flags.quiet;
    this.display = new ProgressDisplay(flags.progress ? 'lines' : hasSpinner ? 'spinner' : 'none');
    this.context = { signal: this.controller.signal, progress: this.display, timeZone: flags.timeZone };
  }

  /** Turns the first Ctrl-C or SIGTERM into an orderly stop. */
  catchSignals(hint: string): void {
    // Repeats are ignored too: a terminal and a wrapper such as npm each pass the same Ctrl-C on.
    process.on('SIGINT', () => this.controller.abort(new DeltactlError('interrupted', 'Interrupted.', hint)));
    process.on('SIGTERM', () => this.controller.abort(new DeltactlError('terminated', 'Terminated.', hint)));
  }

  when(text: string | undefined): When | undefined {
    return text === undefined ? undefined : parseWhen(text, this.flags.timeZone)!;
  }

  /** `render` is called only for people, and should import the terminal libraries itself. */
  async report(result: object, render: () => Promise<string>): Promise<void> {
    await this.endProgress();
    if (this.flags.json) return printJson({ ...result, warnings: [...this.warnings] });
    if (this.flags.quiet) return;
    printText(wrapped(await render(), screenWidth()));
    for (const warning of this.warnings) printWarning(warning);
  }

  /** For a run over several tables. Under --quiet no report shows a table's failure, so it is printed as an error. */
  noteFailure(path: string, { code, message, hint }: Pick<DeltactlError, 'code' | 'message' | 'hint'>): void {
    if (this.flags.quiet && !this.flags.json) printError(new DeltactlError(code, `${path}: ${message}`, hint), false);
  }

  endProgress(): Promise<void> {
    return this.display.end();
  }
}
