import { type Batch, denseLevels, makeBatch } from './batch.js';
import { withRoom } from './buffers.js';
import { pickInts } from './picking.js';

/** Drops rows from the consecutive batches of one leaf. No value moves: the result points at those that stay. */
export class RowFilter {
  private definitions = new Uint8Array(0);
  private repetitions = new Uint8Array(0);
  private indices = new Int32Array(0);
  private keep: Uint8Array = new Uint8Array(0);
  private valueLevel = 0;
  private row = -1;

  /** `keep` holds 1 for each row that stays; `valueLevel` is the leaf's definition level. */
  start(keep: Uint8Array, valueLevel: number): this {
    this.keep = keep;
    this.valueLevel = valueLevel;
    this.row = -1;
    return this;
  }

  /** Passes over the next rows if none of them stays, so that their page need not be decoded. */
  skips(rowCount: number): boolean {
    if (this.keep.subarray(this.row + 1, this.row + 1 + rowCount).includes(1)) return false;
    this.row += rowCount;
    return true;
  }

  apply(batch: Batch): Batch {
    if (batch.definitions || batch.repetitions) return this.applyWithLevels(batch);
    const { entryCount, indices } = batch;
    const kept = (this.indices = withRoom(this.indices, entryCount));
    const count = listKept(this.keep, this.row + 1, entryCount, kept);
    this.row += entryCount;
    if (indices) pickInts(indices, kept, count, kept);
    return makeBatch(denseLevels(count), batch.values, kept);
  }

  private applyWithLevels(batch: Batch): Batch {
    const { keep, valueLevel } = this;
    const { entryCount, definitions, repetitions, indices } = batch;
    const keptDefinitions = definitions && (this.definitions = withRoom(this.definitions, entryCount));
    const keptRepetitions = repetitions && (this.repetitions = withRoom(this.repetitions, entryCount));
    const keptIndices = (this.indices = withRoom(this.indices, entryCount));
    let row = this.row;
    let entries = 0;
    let values = 0;
    // Every entry is written, and the position moves on only past those that stay.
    for (let entry = 0, value = 0; entry < entryCount; entry++) {
      if (repetitions === null || (keptRepetitions![entries] = repetitions[entry]) === 0) row++;
      const stays = keep[row];
      if (definitions === null || (keptDefinitions![entries] = definitions[entry]) === valueLevel) {
        keptIndices[values] = indices === null ? value : indices[value];
        value++;
        values += stays;
      }
      entries += stays;
    }
    this.row = row;
    const levels = {
      entryCount: entries,
      valueCount: values,
      definitions: entries === values ? null : keptDefinitions,
      repetitions: keptRepetitions,
    };
    return makeBatch(levels, batch.values, keptIndices);
  }
}

function listKept(keep: Uint8Array, firstRow: number, rowCount: number, list: Int32Array): number {
  let count = 0;
  for (let row = 0; row < rowCount; row++) {
    list[count] = row;
    count = (count + keep[(firstRow + row) | 0]) | 0;
  }
  return count;
}
