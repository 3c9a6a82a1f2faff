// The shapes that reports are made of. Text from a table must pass through `printable` before it gets here.
import chalk from 'chalk';
import CliTable from 'cli-table3';
import stringWidth from 'string-width';
import { formatCount } from '../../figures.js';
import type { Moment } from '../../operations/as-of.js';
import { sum } from '../../sum.js';
import type { Protocol } from '../../table/actions.js';
import type { PropertyChanges } from '../../table/properties.js';
import { formatTime } from '../format.js';
import { printable } from '../output.js';
import { labelled, screenWidth } from '../wrap.js';

if (process.env.NO_COLOR) chalk.level = 0;
export const { bold, dim, cyan, green, yellow, red } = chalk;

export const DRY_RUN_NOTE = 'This was a dry run: nothing was written.';

const GAP = 2;
const NARROWEST_CELL = 6;
/** The library's layout time grows with the square of its rows. */
const ROWS_PER_BLOCK = 50;
const BORDERS = ['top', 'bottom', 'mid'].flatMap((line) => [line, `${line}-mid`, `${line}-left`, `${line}-right`]);
const NO_BORDERS = Object.fromEntries(
  [...BORDERS, 'left', 'right', 'left-mid', 'right-mid', 'middle'].map((name) => [name, '']),
);

/** One letter of `align` per column: `l` or `r`. On a narrow screen, the widest left-aligned columns are cut. */
export function table(align: string, head: string[] | null, body: string[][]): string {
  const rows = head ? [head.map((title) => dim(title)), ...body] : body;
  const widths = [...align].map(
    (_, column) => rows.reduce((most, row) => Math.max(most, stringWidth(row[column])), 0) + GAP,
  );
  const canShrink = (column: number): boolean =>
    align[column] === 'l' && widths[column] - GAP > Math.max(NARROWEST_CELL, head?.[column].length ?? 0);
  for (let excess = sum(widths) - GAP - screenWidth(); excess > 0; excess--) {
    const widest = Math.max(...widths.filter((_, column) => canShrink(column)));
    if (widest < 0) break;
    widths[widths.findLastIndex((width, column) => width === widest && canShrink(column))]--;
  }
  const blocks: string[] = [];
  for (let first = 0; first < rows.length; first += ROWS_PER_BLOCK) {
    const block = new CliTable({
      chars: NO_BORDERS,
      colWidths: widths,
      colAligns: [...align].map((letter) => (letter === 'r' ? 'right' : 'left')),
      style: { 'padding-left': 0, 'padding-right': GAP, head: [], border: [] },
    });
    block.push(...rows.slice(first, first + ROWS_PER_BLOCK));
    blocks.push(
      ...block
        .toString()
        .split('\n')
        .map((line) => line.trimEnd()),
    );
  }
  return blocks.join('\n');
}

export type Fact = [label: string, value: string | null | false];

/** Labels and their values. Those without a value are left out. */
export function facts(entries: Fact[]): string {
  const shown = entries.filter((entry): entry is [string, string] => Boolean(entry[1]));
  const width = shown.reduce((most, [label]) => Math.max(most, label.length), 0) + GAP;
  return shown.map(([label, value]) => labelled(dim(label.padEnd(width)), value, screenWidth())).join('\n');
}

/** Left out unless something was committed. */
export function versionFact({ readVersion, version }: { readVersion: number | null; version: number | null }): Fact {
  return ['Version', version !== null && (readVersion === null ? String(version) : `${readVersion} -> ${version}`)];
}

export function describeProtocol({ minReaderVersion, minWriterVersion }: Protocol): string {
  return `reader ${minReaderVersion}, writer ${minWriterVersion}`;
}

/** Entries for `facts`: several lines under one label. */
export function listFacts(label: string, lines: string[]): [string, string][] {
  return lines.map((line, index) => [index === 0 ? label : '', printable(line)]);
}

export function propertyFacts(changes: PropertyChanges): [string, string][] {
  const lines = Object.entries(changes).map(
    ([name, { from, to }]) => `${name}: ${from ?? '(unset)'} -> ${to ?? '(unset)'}`,
  );
  return listFacts('Properties', lines);
}

const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];

/** `share` runs from 0 to 1. Anything above 0 shows. */
export function bar(share: number, width: number): string {
  const eighths = Math.ceil(share * width * 8);
  return cyan('█'.repeat(eighths >> 3) + EIGHTHS[eighths & 7]);
}

/** The line that ends a list of `total` items, if it shows fewer. */
export function restInJson(total: number, shown: number): string[] {
  return total > shown ? [dim(`and ${formatCount(total - shown)} more; --json lists them all`)] : [];
}

export function sections(...parts: (string | null | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A version with its time, and which clock that is. */
export function describeMoment({ version, timestamp, timestampSource }: Moment): string {
  const clock = timestampSource === 'in-commit' ? 'in-commit timestamp' : 'time of its log file';
  return timestamp === null ? String(version) : `${version}, of ${formatTime(timestamp)} UTC (${clock})`;
}
