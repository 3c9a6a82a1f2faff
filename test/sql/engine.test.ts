import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { DeltactlError } from '../../src/errors.js';
import { Engine } from '../../src/sql/engine.js';
import { quoteFiles, quoteName, quoteText } from '../../src/sql/quoting.js';
import { sql } from '../support/duckdb.js';
import { scratchFolder } from '../support/folders.js';
import { newTable, writeTo } from '../write/support.js';

const context = { signal: new AbortController().signal, timeZone: 'UTC' };
const inSession = (work) => Engine.with({}, context, work);

async function drain(chunks) {
  let rows = 0;
  for await (const chunk of chunks) rows += chunk.rowCount;
  return rows;
}

describe('the SQL engine', () => {
  it('quotes any name and text', async () => {
    const text = `it's "a"\0\\ $1 --`;
    const rows = await inSession((engine) => engine.rows(`SELECT ${quoteText(text)} AS ${quoteName('a"; --')}`));
    expect(rows).toEqual([{ 'a"; --': text }]);
  });

  it.each([
    ['FROM range(9999)', '1.0 GiB'],
    ['FROM range(9999) WHERE range NOT IN (SELECT range * 2 FROM range(99))', '1.0 GiB'],
    ['FROM range(9999) ORDER BY hash(range)', null],
    ['SELECT hash(range), count(*) FROM range(9999) GROUP BY 1', null],
    ['FROM range(9999) AS a JOIN range(999) AS b USING (range)', null],
  ])('bounds the rows that wait in a copy of %s by an operator limit of %s', async (select, limit) => {
    const rows = await Engine.with({ threads: 2, memoryLimit: 8 * 2 ** 30 }, context, async (engine) => {
      await engine.boundWaitingRows(select, 1);
      return engine.rows(`SELECT current_setting('operator_memory_limit') AS setting`);
    });
    expect(rows).toEqual([{ setting: limit }]);
  });

  it('reads exactly the files that it is given, and removes its folder', async () => {
    const folder = await inSession(async (engine) => {
      const paths = ['a*', 'ab', 'a?', '[a]b', '{a,b}'].map((name) => `${engine.scratch.path}/${name}`);
      for (const [n, path] of paths.entries())
        await engine.run(`COPY (SELECT ${n} AS n) TO ${quoteText(path)} (FORMAT parquet)`);
      for (const [n, path] of paths.entries())
        expect(await engine.rows(`FROM read_parquet(${quoteFiles([path])})`)).toEqual([{ n }]);
      return engine.scratch.path;
    });
    expect(existsSync(folder)).toBe(false);
  });

  it.each([
    ['SELEC 1', 'bad-sql'],
    ['SELECT nope', 'bad-sql'],
    [`SELECT 'a'::INT`, 'bad-value'],
  ])('explains the failure of %s', async (sql, code) => {
    await expect(inSession((engine) => engine.run(sql))).rejects.toMatchObject({ code });
  });

  it('does not take a stream that fails late for one that has ended', async () => {
    const sql = `SELECT if(i < 5000000, i, error('late')) FROM range(6000000) r(i)`;
    await expect(inSession((engine) => drain(engine.chunks(sql)))).rejects.toMatchObject({ message: 'late' });
  });

  it('stops a statement when it is aborted', async () => {
    const controller = new AbortController();
    const reason = new DeltactlError('interrupted', 'Interrupted.', '');
    const outcome = Engine.with({}, { ...context, signal: controller.signal }, (engine) => {
      const running = engine.run('SELECT sum(hash(i)) FROM range(1000000000000) r(i)');
      controller.abort(reason);
      return running;
    });
    await expect(outcome).rejects.toBe(reason);
  });
});

it('a COPY that fails while it writes always ends', () =>
  Engine.with({ threads: 2 }, context, async (engine) => {
    for (let rows = 20_000; rows < 80_000; rows += 2048) {
      const late = `SELECT if(range < ${rows}, range, error('late')), repeat('x', 150) FROM range(100000)`;
      await expect(engine.run(`COPY (${late}) TO '${engine.scratch.newPath()}' (FORMAT csv)`)).rejects.toThrow('late');
    }
  }));

it('reads a row group that is larger than its memory', async () => {
  const [source, table] = [join(scratchFolder(), 'rows.parquet'), newTable()];
  const columns = Array.from({ length: 40 }, (_, at) => `(hash(range, ${at}) >> 1)::BIGINT AS c${at}`);
  // The write joins these row groups into one of many pages.
  await sql(`COPY (SELECT ${columns} FROM range(300000)) TO ${quoteText(source)} (ROW_GROUP_SIZE 20000)`);
  await writeTo(table, source);
  const path = quoteText(join(table, '*.parquet'));
  const read = (engine) => engine.rows(`SELECT count_if(hash(*COLUMNS(*)) >= 0)::INT AS count FROM ${path}`);
  expect(await Engine.with({ memoryLimit: 256 << 20 }, context, read)).toEqual([{ count: 300000 }]);
});
