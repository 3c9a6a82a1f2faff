import { expect, test } from 'vitest';
import { optimizeTable } from '../support/in-process.js';
import { keepingRows } from '../support/output-checks.js';
import { olderType, randomRows, randomSchema } from '../support/random-data.js';
import { seeded } from '../support/random.js';
import { TableBuilder } from '../support/table-builder.js';

const SEEDS = Array.from({ length: Number(process.env.DELTACTL_TEST_SEEDS ?? 40) }, (_, seed) => seed);
const CODECS = ['snappy', 'snappy', 'zstd', 'gzip', 'uncompressed', 'lz4_raw', 'brotli'];

test.each(SEEDS)('random table %i keeps its rows and gets true statistics', async (seed) => {
  const random = seeded(seed);
  const schema = randomSchema(random);
  const table = new TableBuilder({
    columns: schema.fields,
    features: ['deletionVectors', 'timestampNtz', 'typeWidening'],
  });
  const usualCodec = CODECS[seed % CODECS.length];
  // Many tiny files take another way than a few.
  const areMany = seed % 5 === 4;
  const fileCount = areMany ? 36 : 2 + random.below(3);
  for (let n = 0; n < fileCount; n++) {
    const rowCount = random.pick(areMany && n !== 20 ? [1, 9, 60] : [1, 9, 300, 2500, 5000]);
    const copy = [
      `COMPRESSION ${random.chance(0.8) ? usualCodec : random.pick(CODECS)}`,
      `PARQUET_VERSION ${random.pick(['V1', 'V2'])}`,
      `ROW_GROUP_SIZE ${random.pick([2048, 100_000])}`,
      `DICTIONARY_SIZE_LIMIT ${random.pick([0, 50, 100_000])}`,
    ].join(', ');
    const stored = random.chance(0.3) ? olderType(random, schema) : schema;
    const add = await table.append(randomRows(random, stored, rowCount), { copy });
    const share = random.pick([0, 0, 0, 0.01, 0.9]);
    const hidden = Array.from({ length: rowCount }, (_, row) => row).filter(() => random.chance(share));
    if (hidden.length > 0) table.hideRows(add, hidden);
  }
  const options = {
    rowGroupRows: random.pick([undefined, undefined, 1500, 5000]),
    compression: random.pick([undefined, undefined, undefined, 'uncompressed', 'zstd']),
  };
  const result = await keepingRows(table.path, () => optimizeTable(table.path, options));
  expect(result.numFilesRemoved).toBe(fileCount);
});
