import { expect, test } from 'vitest';
import { contentOf, fixedValues, plainBytes, ValueBuffer, variableValues } from '../../src/parquet/values.js';
import { seeded } from '../support/random.js';

/** The contents as plain-encoded values that begin `shift` bytes into their memory and end with it. */
function valuesOf(contents, width, shift) {
  const buffer = new ValueBuffer(width);
  for (const content of contents) buffer.appendContent(content);
  const plain = plainBytes(buffer.values());
  const bytes = Buffer.alloc(shift + plain.length).subarray(shift);
  bytes.set(plain);
  return width
    ? fixedValues(bytes, width, contents.length)
    : variableValues(bytes, contents.length, new Int32Array(contents.length + 1));
}

function expectGathered(contents, width, shift, batches) {
  const source = valuesOf(contents, width, shift);
  const output = new ValueBuffer(width);
  for (const indices of batches) output.gather(source, Int32Array.from(indices), indices.length);
  const gathered = Array.from({ length: output.count }, (_, index) =>
    contentOf(output.values(), index).toString('hex'),
  );
  expect(gathered).toEqual(batches.flat().map((index) => contents[index].toString('hex')));
}

test.each([0, 1, 3, 4, 5, 8, 12, 16])('values of width %i are gathered in any order and alignment', (width) => {
  const random = seeded(width + 1);
  for (let round = 0; round < 16; round++) {
    const longest = random.pick([3, 20, 600]);
    const contents = Array.from({ length: 1 + random.below(1500) }, () =>
      Buffer.from(Array.from({ length: width || random.below(longest) }, () => random.below(256))),
    );
    const scattered = (length) => Array.from({ length }, () => random.below(contents.length));
    const filtered = [...contents.keys()].filter(() => random.below(50) > 0);
    expectGathered(contents, width, round % 8, [scattered(random.below(9)), filtered, scattered(1100 + round)]);
  }
});

test('the bits of every NaN are kept', () => {
  const contents = ['010000000000f07f', 'fffff7fffffff7ff', 'ffffffffffffffff'].map((hex) => Buffer.from(hex, 'hex'));
  expectGathered(contents, 8, 0, [Array.from({ length: 100_000 }, (_, index) => index % 3)]);
});
