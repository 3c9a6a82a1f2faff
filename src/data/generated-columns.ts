// Columns that a file does not store: nulls, partition values and row tracking's defaults.
import { type Batch, denseLevels, makeBatch } from '../parquet/batch.js';
import type { Leaf } from '../parquet/schema.js';
import { fixedValues, ValueBuffer, type Values } from '../parquet/values.js';
import type { Scalar } from '../table/scalars.js';
import { encodeScalar } from '../table/stored-types.js';

const BATCH_ROWS = 32_768;
const ZERO_LEVELS = new Uint8Array(BATCH_ROWS);
const ZERO_INDICES = new Int32Array(BATCH_ROWS);

/** The same value in every row. A null stands for a null top-level field, however deep the leaf. */
export function* constantBatches(leaf: Leaf, value: Scalar | null, rowCount: number): Generator<Batch> {
  const buffer = new ValueBuffer(leaf.type.width);
  if (value !== null) buffer.appendContent(encodeScalar(value, leaf.type));
  const values = buffer.values();
  const repetitions = leaf.repetition > 0 ? ZERO_LEVELS : null;
  for (let left = rowCount; left > 0; left -= BATCH_ROWS) {
    const entryCount = Math.min(left, BATCH_ROWS);
    yield value === null
      ? makeBatch({ entryCount, valueCount: 0, definitions: ZERO_LEVELS, repetitions }, values)
      : makeBatch(denseLevels(entryCount), values, ZERO_INDICES);
  }
}

/** Replaces each null of a flat INT64 batch by `first + step * row`. */
export function withDefaults(batch: Batch, first: bigint, step: 0 | 1): Batch {
  const { entryCount, valueCount, definitions, values, indices } = batch;
  const isConstant = step === 0 && valueCount === 0 && entryCount <= BATCH_ROWS;
  const count = isConstant ? 1 : entryCount;
  const filled = fixedValues(Buffer.allocUnsafe(count * 8), 8, count);
  fillSteps(filled, Number(BigInt.asIntN(32, first >> 32n)), Number(BigInt.asIntN(32, first)), step);
  for (let row = 0, value = 0; value < valueCount; row++) {
    if (definitions && definitions[row] === 0) continue;
    const at = (indices ? indices[value++] : value++) * 8;
    filled.view.setInt32(row * 8, values.view.getInt32(at, true), true);
    filled.view.setInt32(row * 8 + 4, values.view.getInt32(at + 4, true), true);
  }
  return makeBatch(denseLevels(entryCount), filled, isConstant ? ZERO_INDICES : null);
}

function fillSteps({ view, count }: Values, upper: number, lower: number, step: number): void {
  for (let at = 0; at < count * 8; at += 8) {
    view.setInt32(at, lower, true);
    view.setInt32(at + 4, upper, true);
    lower = (lower + step) | 0;
    if (lower === 0) upper += step;
  }
}
