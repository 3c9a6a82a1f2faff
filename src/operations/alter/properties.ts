// --set and --unset.
import { closest } from 'fastest-levenshtein';
import { DeltactlError } from '../../errors.js';
import type { Definition } from '../../table/definition.js';
import { LISTING_WRITER_VERSION } from '../../table/features.js';
import { CONSTRAINT_PREFIX, FILE_RETENTION, LOG_RETENTION } from '../../table/properties.js';
import { provides } from '../../table/protocol-upgrade.js';
import { DAY, parseDuration } from '../../table/units.js';
import { type Draft, identityOf, isDeltaKey } from './draft.js';
import {
  INTERNAL_PROPERTIES,
  KNOWN_PROPERTIES,
  LISTABLE_FEATURES,
  MIN_READER_VERSION,
  MIN_WRITER_VERSION,
} from './known-properties.js';

const FEATURE_PREFIX = 'delta.feature.';
const UNIFORM_PREFIX = 'delta.universalformat.config.';
const KNOWN_KEYS = Object.keys(KNOWN_PROPERTIES);

export type Assignment = [key: string, value: string];

/** Returns the properties as they are recorded. */
export function changeProperties(
  draft: Draft,
  set: Assignment[],
  unset: string[],
): { set: Assignment[]; unset: string[] } {
  assertConsistent(set, unset);
  return {
    set: set.map(([key, value]) => setProperty(draft, key, value)),
    unset: unset.map((key) => unsetProperty(draft, key)),
  };
}

function assertConsistent(set: Assignment[], unset: string[]): void {
  const values = new Map<string, string | null>(unset.map((key) => [identityOf(key), null]));
  for (const [key, value] of set) {
    if (values.has(identityOf(key)) && values.get(identityOf(key)) !== value)
      throw new DeltactlError('bad-argument', `${key} is changed in two different ways.`, 'Name each property once.');
    values.set(identityOf(key), value);
  }
}

function setProperty(draft: Draft, given: string, text: string): Assignment {
  assertNotReserved(given);
  if (identityOf(given).startsWith(FEATURE_PREFIX)) return listFeature(draft, given.slice(FEATURE_PREFIX.length), text);
  if (!isDeltaKey(given) || identityOf(given).startsWith(UNIFORM_PREFIX)) {
    const meant = knownKey(`delta.${given}`);
    if (meant) draft.warnings.add(`${given} means nothing to Delta. Did you mean ${meant}?`);
    draft.set(identityOf(given), text);
    return [identityOf(given), text];
  }
  const key = knownKey(given);
  if (!key) throw unknownKey(given);
  const { canonical, expected, needs } = KNOWN_PROPERTIES[key];
  const value = canonical(text.trim());
  if (value === null) throw badValue(key, text, expected);
  if (needs?.[value]) draft.needs.features.push(needs[value]);
  if (key === MIN_READER_VERSION) raiseVersion(draft, 'minReaderVersion', Number(value));
  else if (key === MIN_WRITER_VERSION) raiseVersion(draft, 'minWriterVersion', Number(value));
  else draft.set(key, value);
  return [key, value];
}

function raiseVersion(
  { needs, original, warnings }: Draft,
  name: 'minReaderVersion' | 'minWriterVersion',
  version: number,
): void {
  needs[name] = Math.max(needs[name], version);
  const present = original.protocol[name];
  if (version < present) warnings.add(`${name} stays at ${present}: a protocol cannot be lowered.`);
}

function listFeature({ needs, original }: Draft, given: string, text: string): Assignment {
  if (!/^(supported|enabled)$/i.test(text.trim())) throw badValue(FEATURE_PREFIX + given, text, '"supported"');
  const feature = LISTABLE_FEATURES.find((name) => name.toLowerCase() === given.toLowerCase());
  if (!provides(original.protocol, given)) {
    if (!feature) {
      const hint = /^clustering$/i.test(given) ? 'Use --cluster-by.' : `It can add ${LISTABLE_FEATURES.join(', ')}.`;
      throw new DeltactlError('unsupported-feature', `deltactl cannot add the feature ${given} by its name.`, hint);
    }
    needs.features.push(feature);
    needs.minWriterVersion = LISTING_WRITER_VERSION;
  }
  return [FEATURE_PREFIX + (feature ?? given), 'supported'];
}

function unsetProperty(draft: Draft, given: string): string {
  assertNotReserved(given);
  const key = knownKey(given);
  const isProtocol =
    identityOf(given).startsWith(FEATURE_PREFIX) || key === MIN_READER_VERSION || key === MIN_WRITER_VERSION;
  if (!draft.has(given)) {
    if (isProtocol) {
      const hint = "Turn the feature's own property off instead, or use DROP FEATURE in Spark.";
      throw new DeltactlError(
        'unsupported-feature',
        `${given} is part of the protocol, which deltactl never lowers.`,
        hint,
      );
    }
    if (!key && isDeltaKey(given) && !identityOf(given).startsWith(UNIFORM_PREFIX)) throw unknownKey(given);
  }
  draft.unset(given);
  return key ?? given;
}

function assertNotReserved(key: string): void {
  const lower = key.toLowerCase();
  if (lower.startsWith(CONSTRAINT_PREFIX)) {
    const message = `${key} is a constraint, which cannot be changed as a property: every row must be checked against it.`;
    throw new DeltactlError(
      'unsupported-feature',
      message,
      'Use "deltactl alter" with --add-constraint or --drop-constraint.',
    );
  }
  const matches = (name: string): boolean => (/[.-]$/.test(name) ? lower.startsWith(name) : lower === name);
  if (INTERNAL_PROPERTIES.some((name) => matches(name.toLowerCase()))) {
    const hint = 'Leave it as it is. docs/alter.md lists the properties that can be set.';
    throw new DeltactlError(
      'unsafe',
      `${key} is kept by the table's writers, and changing it could break the table.`,
      hint,
    );
  }
}

function knownKey(given: string): string | undefined {
  return KNOWN_KEYS.find((key) => key.toLowerCase() === given.toLowerCase());
}

function unknownKey(given: string): DeltactlError {
  const nearest = knownKey(closest(given.toLowerCase(), KNOWN_KEYS.map(identityOf)));
  const hint = 'Keys that start with "delta." are reserved, and docs/alter.md lists them. Any other key is free.';
  return new DeltactlError('bad-argument', `${given} is not a Delta property. Did you mean ${nearest}?`, hint);
}

function badValue(key: string, text: string, expected: string): DeltactlError {
  return new DeltactlError('bad-argument', `"${text}" is not a valid value for ${key}.`, `Give ${expected}.`);
}

/** Retentions that are allowed, but that the user may not have meant. */
export function retentionWarnings(before: Definition, after: Definition): string[] {
  const changed = (key: string): boolean => before.property(key) !== after.property(key);
  const [files, log] = [
    [FILE_RETENTION, '7d'],
    [LOG_RETENTION, '30d'],
  ].map(([key, usual]) => parseDuration(after.property(key) ?? usual) ?? NaN);
  const warnings: string[] = [];
  if (changed(FILE_RETENTION) && files < 7 * DAY)
    warnings.push(
      `${FILE_RETENTION} is under 7 days. Any vacuum may now delete files that a long query, a write or a restore still needs.`,
    );
  if ((changed(FILE_RETENTION) || changed(LOG_RETENTION)) && log < files)
    warnings.push(
      `${LOG_RETENTION} is shorter than ${FILE_RETENTION}, so old versions may expire before their files do.`,
    );
  return warnings;
}
