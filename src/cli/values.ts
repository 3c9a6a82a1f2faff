// Parsers for the values of flags.
import { existsSync, statSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import { parseProfileName, PROFILE_NAMES, type ProfileName } from '../operations/profiles.js';
import type { Shard } from '../operations/shard.js';
import { WRITABLE_CODECS, type WritableCodec } from '../parquet/format.js';
import { parseColumnList } from '../table/schema.js';
import type { When } from '../table/timeline.js';
import { floorDivide, instantOf, offsetAt, parseDateTime } from '../table/times.js';
import { parseDuration, parseSize } from '../table/units.js';

function required<T>(value: T | null | undefined, expected: string): T {
  if (value == null) throw new InvalidArgumentError(`Expected ${expected}.`);
  return value;
}

function wholeNumber(text: string): number | null {
  return /^\d{1,15}$/.test(text.trim()) ? Number(text) : null;
}

export function version(text: string): number {
  return required(wholeNumber(text), 'a version number');
}

/** Thousands may be separated. */
function amount(text: string): number | null {
  return wholeNumber(text.replace(/[_,](?=\d{3}(\D|$))/g, ''));
}

export function count(text: string): number {
  return required(amount(text), 'a whole number, 0 or more');
}

export function positiveInteger(text: string): number {
  return required(amount(text) || null, 'a whole number above 0');
}

export function size(text: string): number {
  return required(parseSize(text), 'a size such as 128MiB or 1g');
}

export function duration(text: string): number {
  return required(parseDuration(text), 'a duration with its unit, such as 30m, 168h or 7d');
}

/** A share from 0 to 1. */
export function percent(text: string): number {
  // Moving the point in the text gives the nearest double; dividing by 100 may not.
  const share = Number(`${/^(\d+\.?\d*|\.\d+) ?%$/.exec(text.trim())?.[1]}e-2`);
  return required(share <= 1 ? share : null, 'a percentage with its sign, from 0% to 100%');
}

export function codec(text: string): WritableCodec {
  const name = text.toLowerCase() === 'none' ? 'uncompressed' : text.toLowerCase();
  return required(
    WRITABLE_CODECS.find((known) => known === name),
    'snappy, zstd, gzip or none',
  );
}

export function profileName(text: string): ProfileName {
  return required(parseProfileName(text), `one of ${PROFILE_NAMES.join(', ')}`);
}

export function glob(text: string): string {
  return required(text || null, "a pattern such as 'staging/*'");
}

export function columnList(text: string): string[][] {
  return required(parseColumnList(text), 'column names with commas between them, such as id,address.city');
}

export function key(text: string): string {
  return required(/^[^=]+$/.test(text.trim()) ? text.trim() : null, 'a name, without "="');
}

export function assignment(text: string): [key: string, value: string] {
  const at = required(text.includes('=') ? text.indexOf('=') : null, 'KEY=VALUE');
  return [key(text.slice(0, at)), text.slice(at + 1)];
}

export function shard(text: string): Shard {
  const [index, count] = /^\d{1,9}\/\d{1,9}$/.exec(text.trim())?.[0].split('/').map(Number) ?? [];
  return required(index < count ? { index, count } : null, 'I/N with I from 0 to N-1, such as 0/4');
}

export function columnsOrNone(text: string): string[][] {
  return text.trim().toLowerCase() === 'none' ? [] : columnList(text);
}

export function folder(text: string): string {
  return required(existsSync(text) && statSync(text).isDirectory() ? text : null, 'a folder that exists');
}

export function timeZone(text: string): string {
  try {
    offsetAt(0, text);
    return text;
  } catch {
    throw new InvalidArgumentError('Expected a zone such as UTC or Europe/Paris.');
  }
}

export function parseWhen(text: string, zone: string): When | null {
  const number = wholeNumber(text);
  if (number !== null) return { version: number };
  const age = /^(.+?)\s*ago$/i.exec(text.trim());
  const [millis, time] = [age && parseDuration(age[1]), parseDateTime(text)];
  const instant =
    millis !== null ? Date.now() - millis : time ? Number(floorDivide(instantOf(time, zone), 1000n)) : NaN;
  return Number.isNaN(new Date(instant).getTime()) ? null : { time: instant, isAge: millis !== null };
}

export function whenText(text: string): string {
  required(
    parseWhen(text, 'UTC'),
    'a version such as 12, a time such as 2026-03-01T08:00:00Z, or an age such as "2h ago"',
  );
  return text;
}

/** For a flag that may be given several times. */
export function repeated<T>(parse: (text: string) => T): (text: string, previous: T[] | undefined) => T[] {
  return (text, previous = []) => [...previous, parse(text)];
}

/** For a flag whose earlier value would otherwise be dropped unnoticed. `advice` says how to join the two. */
function single<T>(parse: (text: string) => T, advice: string): (text: string, previous: T | undefined) => T {
  return (text, previous) => {
    if (previous !== undefined) throw new InvalidArgumentError(`Give it once, ${advice}.`);
    return parse(text);
  };
}

export const predicate = single(String, 'and join the conditions with AND or OR');

export function columnsOnce<T>(parse: (text: string) => T): (text: string, previous: T | undefined) => T {
  return single(parse, 'with commas between the columns');
}
