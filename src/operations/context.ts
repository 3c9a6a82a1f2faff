import type { CommitOptions } from '../table/commit.js';

export type ProgressUnit = 'bytes' | 'files' | 'tables';

/** How an operation that may take a while reports its progress. */
export interface Progress {
  /** Begins a phase, and ends the one before it. */
  start(label: string, total: number, unit: ProgressUnit): void;
  advance(amount: number): void;
}

export interface Context {
  /** Aborted, with a `DeltactlError` as its reason, when the process is told to stop. */
  signal: AbortSignal;
  progress: Progress;
  /** For times that name no zone. */
  timeZone: string;
}

/** The flags that every changing command shares. */
export interface ChangeOptions extends CommitOptions {
  dryRun?: boolean;
}

/** The fields that every changing command reports. */
export interface ChangeResult {
  dryRun: boolean;
  readVersion: number;
  /** The last version that was committed. */
  version: number | null;
}
