import { denseLevels, makeBatch } from '../../parquet/batch.js';
import { Dictionary } from '../../parquet/dictionary.js';
import type { Values } from '../../parquet/values.js';

/** Of n values, a sample of 14√n holds both halves of about 200 / n of the equal pairs. */
const SAMPLE_FACTOR = 14;
/** A dictionary pays only if over a tenth of the values are repeats, and those would give twice as many. */
const MOST_REPEATS = 9;
const LEAST_VALUES = 4096;
const MAX_SAMPLE_BYTES = 4 << 20;

const dictionary = new Dictionary();

/** Whether a random sample shows that so few values repeat that a dictionary of them is not worth a try. */
export function areNearlyUnique(values: Values): boolean {
  const { count, width, longest } = values;
  const share = SAMPLE_FACTOR / Math.sqrt(count);
  if (count < LEAST_VALUES || (width > 0 && width < 4) || share * count * longest > MAX_SAMPLE_BYTES) return false;
  const sample = drawEach(count, share);
  dictionary.clear(width, sample.length);
  dictionary.encode(makeBatch(denseLevels(sample.length), values, sample), new Int32Array(sample.length), 0);
  return sample.length - dictionary.entries.count <= MOST_REPEATS;
}

/** Each position with the same chance, whatever its neighbours' luck: an even spread would miss the repeats in a run. */
function drawEach(count: number, chance: number): Int32Array {
  const drawn: number[] = [];
  for (let at = -1, state = count; ;) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    at += Math.ceil(Math.log((state + 0.5) / 2 ** 32) / Math.log(1 - chance));
    if (at >= count) return Int32Array.from(drawn);
    drawn.push(at);
  }
}
