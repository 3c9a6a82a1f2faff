// --widen-column.
import { icebergCompatVersion } from '../../data/iceberg-rules.js';
import { DeltactlError } from '../../errors.js';
import { isWidening } from '../../table/features.js';
import { isIntegerType } from '../../table/scalars.js';
import { type DataType, decimalOf, formatPath, formatType, isCharType } from '../../table/schema.js';
import type { Place } from './column-places.js';
import type { Draft } from './draft.js';
import { TYPE_CHANGES } from './known-properties.js';
import { changeProperties } from './properties.js';
import { isTrue } from './switches.js';

const ENABLED = 'delta.enableTypeWidening';
const WIDENINGS =
  'Without a rewrite, a type can become a larger integer or decimal, DOUBLE (from FLOAT, or up to INT), TIMESTAMP_NTZ (from DATE) or a longer VARCHAR. For others, use "deltactl write --mode overwrite --overwrite-schema".';

/** Whether text only gets more room, which changes nothing that is stored or computed. */
export function lengthens(from: DataType, to: DataType): boolean {
  const room = (type: DataType): number =>
    type === 'string' ? Infinity : typeof type === 'string' && isCharType(type) ? Number(/\d+/.exec(type)) : NaN;
  // A CHAR is padded, so no other length can take its values as they are.
  return room(to) >= room(from) && !formatType(to).startsWith('char');
}

/** Whether Iceberg has this widening too. */
export function isIcebergPromotion(from: string, to: string): boolean {
  const decimal = decimalOf(from);
  if (decimal) return decimal.scale === decimalOf(to)?.scale;
  return isIntegerType(from) ? isIntegerType(to) : from === 'float';
}

/** Changes the type in place, and records that for the readers of older files. */
export function widen(draft: Draft, place: Place, to: DataType, isPartitionColumn: boolean): void {
  const { type: from, field, path, steps } = place;
  const refusal = (reason: string, hint = WIDENINGS): DeltactlError =>
    new DeltactlError(
      'unsupported-feature',
      `Cannot change ${formatPath(path)} from ${formatType(from)} to ${formatType(to)}: ${reason}.`,
      hint,
    );
  if (from === 'void' || lengthens(from, to)) return place.setType(to);
  if (typeof from !== 'string')
    throw refusal('only what it holds can be widened', 'Name that, as in address.zip, tags.element or prices.value.');
  if (typeof to !== 'string' || !isWidening(from, to)) throw refusal('that is no widening');
  const table = draft.definition();
  if (isPartitionColumn && !(isIntegerType(from) && isIntegerType(to)))
    throw refusal('it is a partition column, and the log spells its values for the old type');
  if (icebergCompatVersion(table) !== null && !isIcebergPromotion(from, to))
    throw refusal('Iceberg has no such change');
  if ('delta.identity.step' in field.metadata) throw refusal('it is an identity column');
  if ('delta.generationExpression' in field.metadata)
    throw refusal('it is generated, and its expression has that type');
  if (draft.has(ENABLED) && !isTrue(table, ENABLED)) throw refusal(`${ENABLED} is off`, `Add --set ${ENABLED}=true.`);
  changeProperties(draft, [[ENABLED, 'true']], []);
  const earlier: unknown = field.metadata[TYPE_CHANGES];
  const change = { fromType: from, toType: to, ...(steps.length > 0 && { fieldPath: steps.join('.') }) };
  field.metadata[TYPE_CHANGES] = [...(Array.isArray(earlier) ? (earlier as unknown[]) : []), change];
  place.setType(to);
}
