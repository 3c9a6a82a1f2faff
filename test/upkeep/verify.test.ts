import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { failure, report, run } from '../support/cli.js';
import { contentsOf, scratchFolder } from '../support/folders.js';
import { liveFiles } from '../support/reference.js';
import { removalOf, TableBuilder } from '../support/table-builder.js';
import { dropLastLines, dropLogBefore, idsOf, KEEP_NOTHING, logNames, range, refusal } from '../support/upkeep.js';

async function problemsOf(path, ...flags) {
  const { status, stdout, stderr } = await run('verify', path, ...flags, '--json');
  expect(stderr).toBe('');
  const { ok, problems } = JSON.parse(stdout);
  expect({ status, ok }).toEqual(problems.length === 0 ? { status: 0, ok: true } : { status: 6, ok: false });
  return problems;
}

/** Expects one problem, runs the command that it names, and expects none. Returns the report of that command. */
async function findAndFix(path, code, ...flags) {
  const problems = await problemsOf(path, ...flags);
  expect(problems).toMatchObject([{ code }]);
  const [, command, table, flag] = /^deltactl (\w+) '?(.*?)'? (--[\w-]+)$/.exec(problems[0].fix);
  const before = contentsOf(path);
  const planned = await report(command, table, flag, '--dry-run');
  expect(contentsOf(path)).toEqual(before);
  const result = await report(command, table, flag);
  expect({ ...planned, dryRun: false, version: result.version, setAsidePath: result.setAsidePath }).toEqual(result);
  expect(await problemsOf(path, '--deep')).toEqual([]);
  const after = contentsOf(path);
  await report(command, table, flag);
  expect(contentsOf(path)).toEqual(after);
  return result;
}

async function twoFiles(options) {
  const table = new TableBuilder({ path: join(scratchFolder(), 'my table'), ...options });
  await table.append(range(0, 2));
  const add = await table.append(range(2, 5));
  return { table, path: table.path, add, file: join(table.path, add.path) };
}

describe('files', () => {
  test.each([
    ['missing-file', (file) => rmSync(file)],
    ['cut-file', (file) => truncateSync(file, 50)],
  ])('%s is dropped only with the unsafe flag', async (code, damage) => {
    const { path, file } = await twoFiles();
    damage(file);
    expect(await problemsOf(path, '--as-of', 1)).toEqual([]);
    expect((await run('verify', path)).stdout).toContain(`Fix: deltactl repair '${path}' --unsafe-drop-missing-files`);
    expect(await refusal('repair', path)).toMatchObject({ status: 2 });
    expect(await report('repair', path, '--stats')).toMatchObject({
      numFilesRemoved: 0,
      warnings: [expect.stringContaining('remain')],
    });
    expect(await findAndFix(path, code)).toMatchObject({ numFilesRemoved: 1, numRecordsLost: 3 });
    expect(await idsOf(path)).toEqual([0, 1]);
  });

  test('a missing deletion vector takes its file with it, so that no deleted row returns', async () => {
    const { table, path, add } = await twoFiles({ features: ['deletionVectors'] });
    table.hideRows(add, [0]);
    const vector = join(
      path,
      readdirSync(path).find((name) => name.endsWith('.bin')),
    );
    writeFileSync(vector, readFileSync(vector).fill(7, 20, 22));
    expect(await problemsOf(path)).toMatchObject([{ code: 'corrupt-file', path: expect.stringContaining('.bin') }]);
    rmSync(vector);
    expect(await findAndFix(path, 'missing-file')).toMatchObject({ numRecordsLost: 2 });
    expect(await idsOf(path)).toEqual([0, 1]);
  });

  test('a wrong size is corrected, but another file in its place is not accepted', async () => {
    const { table, path, add, file } = await twoFiles();
    table.commit([{ add: { ...add, size: add.size + 1 } }]);
    await findAndFix(path, 'wrong-size');
    expect((await liveFiles(path)).find((live) => live.path === add.path).size).toBe(add.size);
    copyFileSync(join(path, (await table.file(range(0, 500))).path), file);
    expect(await problemsOf(path)).toMatchObject([{ code: 'corrupt-file' }]);
    expect(await report('repair', path, '--stats', '--unsafe-drop-missing-files')).toMatchObject({ version: null });
  });

  test('only --deep sees a damaged page', async () => {
    const { path, file } = await twoFiles();
    writeFileSync(file, readFileSync(file).fill(255, 4, 30));
    expect(await problemsOf(path)).toEqual([]);
    expect(await problemsOf(path, '--deep')).toMatchObject([{ code: 'corrupt-file' }]);
  });

  test('a file that is live twice is reported', async () => {
    const { table, path, add } = await twoFiles({ features: ['deletionVectors'] });
    table.hideRows(add, [0]);
    table.commit([{ add }]);
    expect(await problemsOf(path)).toMatchObject([{ code: 'duplicate-file' }]);
  });
});

describe('statistics', () => {
  const columns = { id: 'long', text: 'string', at: 'timestamp', amount: 'decimal(18,0)', ratio: 'double' };
  const query = `FROM (VALUES (1::BIGINT, repeat('a', 40), TIMESTAMPTZ '2026-01-01 00:00:00.456789Z', 999999999999999998::DECIMAL(18,0), 1.5::DOUBLE),
    (3, NULL, NULL, NULL, 'NaN')) t(id, text, "at", amount, ratio)`;
  const stated = async (claims, numRecords = 2) => {
    const table = new TableBuilder({ columns });
    await table.append(query, { stats: `{"numRecords":${numRecords}${claims && `,${claims}`}}` });
    return table.path;
  };

  test('may be wide, cut or rounded as writers do', async () => {
    const claims = `"minValues":{"id":0},"maxValues":{"id":9,"text":"${'a'.repeat(32)}","at":"2026-01-01T00:00:00.456Z"},"nullCount":{"text":1}`;
    expect(await problemsOf(await stated(claims), '--deep')).toEqual([]);
  });

  test.each([
    '"minValues":{"id":2}',
    '"maxValues":{"id":2}',
    '"maxValues":{"text":"aaa"}',
    '"maxValues":{"at":"2026-01-01T00:00:00.455Z"}',
    '"minValues":{"amount":1e18}',
    '"maxValues":{"ratio":1.5}',
    '"nullCount":{"text":0}',
  ])('%s is false, and is corrected', async (claims) => {
    const path = await stated(claims);
    expect(await findAndFix(path, 'wrong-statistics', '--deep')).toMatchObject({
      numFilesUpdated: 1,
      numRecordsLost: 0,
    });
    const [{ stats, dataChange }] = await liveFiles(path);
    expect(stats).toContain('"amount":999999999999999998');
    expect({ ...JSON.parse(stats), dataChange }).toMatchObject({
      minValues: { id: 1 },
      maxValues: { id: 3 },
      nullCount: { text: 1 },
      dataChange: false,
    });
  });

  test('a wrong row count needs no --deep', async () => {
    await findAndFix(await stated('', 7), 'wrong-statistics');
  });

  test('missing ones are a warning, and are filled in', async () => {
    const table = new TableBuilder();
    await table.append(range(0, 3), { stats: undefined });
    expect(await report('verify', table.path)).toMatchObject({
      ok: true,
      numFilesWithoutStatistics: 1,
      warnings: [expect.stringContaining('repair --stats')],
    });
    await report('repair', table.path, '--stats');
    expect(await report('inspect', table.path)).toMatchObject({ numRecords: 3 });
  });

  test('a file with a deletion vector needs them, and keeps its vector, tags and row ids', async () => {
    const table = new TableBuilder({ features: ['deletionVectors'] });
    const hidden = table.hideRows(await table.append(range(0, 3), { tags: { a: 'b' }, baseRowId: 5 }), [0]);
    table.commit([{ add: { ...hidden, stats: undefined } }]);
    await findAndFix(table.path, 'missing-statistics');
    const [live] = await liveFiles(table.path);
    expect(live).toMatchObject({ deletionVector: hidden.deletionVector, tags: { a: 'b' }, baseRowId: 5 });
    expect(JSON.parse(live.stats)).toMatchObject({ numRecords: 3, minValues: { id: 0 }, tightBounds: false });
  });
});

describe('checkpoints', () => {
  test.each([
    ['classic', {}, (log) => join(log, '00000000000000000002.checkpoint.parquet')],
    [
      'v2',
      { features: ['v2Checkpoint'], properties: { 'delta.checkpointPolicy': 'v2' } },
      (log) => join(log, '_sidecars', readdirSync(join(log, '_sidecars'))[0]),
    ],
  ])('a corrupt %s one is rebuilt', async (_, options, pathIn) => {
    const { table, path } = await twoFiles(options);
    await report('checkpoint', path);
    await table.append(range(5, 6));
    truncateSync(pathIn(join(path, '_delta_log')), 200);
    expect(await findAndFix(path, 'corrupt-checkpoint')).toMatchObject({ checkpointsRebuilt: [2] });
    dropLogBefore(path, 2);
    expect(await idsOf(path)).toEqual([0, 1, 2, 3, 4, 5]);
  });

  test('a JSON one that is cut at the end of a line is found by its count', async () => {
    const { table, path } = await twoFiles({ features: ['v2Checkpoint'] });
    const lines = [
      { protocol: table.actions('protocol', 0)[0] },
      { metaData: table.metadata },
      { add: table.actions('add', 1)[0] },
    ];
    writeFileSync(
      table.logFile(2, 'checkpoint.80a083e8.json'),
      lines.map((line) => `${JSON.stringify(line)}\n`).join(''),
    );
    writeFileSync(join(path, '_delta_log/_last_checkpoint'), '{"version":2,"size":5,"numOfAddFiles":2}');
    expect(await refusal('vacuum', path, ...KEEP_NOTHING)).toMatchObject({ status: 3 });
    await findAndFix(path, 'corrupt-checkpoint');
    expect(await idsOf(path)).toEqual([0, 1, 2, 3, 4]);
  });

  test('one that is gone, although _last_checkpoint names it, is a problem', async () => {
    const { table, path } = await twoFiles();
    await report('checkpoint', path);
    rmSync(table.logFile(2, 'checkpoint.parquet'));
    expect(await findAndFix(path, 'corrupt-checkpoint')).toMatchObject({ lastCheckpointCorrected: true });
  });

  test.each([[['checkpoint']], [['repair', '--checkpoint']]])(
    '%j does not leave _last_checkpoint describing one that it has set aside',
    async ([command, ...flags]) => {
      const { table, path } = await twoFiles();
      const hint = join(path, '_delta_log/_last_checkpoint');
      await report('checkpoint', path);
      for (const part of [1, 2])
        writeFileSync(table.logFile(2, `checkpoint.000000000${part}.0000000002.parquet`), 'cut');
      writeFileSync(hint, '{"version":2,"size":4,"parts":2}');
      await report(command, path, ...flags);
      expect(JSON.parse(readFileSync(hint, 'utf8'))).toEqual({ version: 2, size: 4, numOfAddFiles: 2 });
    },
  );

  test('one that nothing can stand in for is left alone', async () => {
    const { table, path } = await twoFiles();
    await report('checkpoint', path);
    dropLogBefore(path, 2);
    truncateSync(table.logFile(2, 'checkpoint.parquet'), 200);
    expect(await problemsOf(path)).toMatchObject([
      { code: 'corrupt-checkpoint', fix: expect.stringContaining('backup') },
    ]);
    expect(await refusal('repair', path, '--checkpoint')).toMatchObject({ status: 3 });
  });
});

describe('the last commit', () => {
  const CHANGES = [
    ['optimize'],
    ['vacuum'],
    ['checkpoint'],
    ['restore', '--to', 1],
    ['revert', 1],
    ['repair', '--stats'],
  ];
  const twoMore = async (table) => [{ add: await table.file(range(5, 6)) }, { add: await table.file(range(6, 7)) }];

  test.each([
    [
      'torn in mid-line',
      async ({ table }) => {
        table.commit(await twoMore(table));
        truncateSync(table.logFile(3), statSync(table.logFile(3)).size - 20);
      },
    ],
    ['empty', ({ table }) => writeFileSync(table.logFile(3), '')],
    [
      'shorter than its metrics',
      async ({ table }) => {
        table.commit(await twoMore(table), { operationMetrics: { numFiles: '2', numOutputRows: '2' } });
        dropLastLines(table.logFile(3));
      },
    ],
    ...[
      ['OPTIMIZE', { numFilesAdded: 1, numFilesRemoved: 1 }],
      ['RESTORE', { numRestoredFile: 1, numRemovedFile: 1 }],
    ].map(([operation, operationMetrics]) => [
      `shorter than the metrics of delta-rs's ${operation}`,
      ({ table, add }) => table.commit([{ remove: removalOf(add) }], { operation, operationMetrics }),
    ]),
    [
      'without the remove of its new deletion vector',
      ({ table, add }) => {
        const hidden = table.hideRows(add, [0]);
        rmSync(table.logFile(3));
        table.commit([{ add: hidden }], { operation: 'DELETE', operationMetrics: { numDeletionVectorsAdded: '1' } });
      },
    ],
    [
      'shorter than its checksum file',
      async ({ table, path }) => {
        await report('optimize', path);
        dropLastLines(table.logFile(3));
      },
    ],
    [
      'without the properties in its checksum file',
      async ({ table, path }) => {
        table.alter({ properties: { owner: 'ops' } });
        await report('checkpoint', path);
        for (const name of ['00000000000000000003.checkpoint.parquet', '_last_checkpoint'])
          rmSync(join(path, '_delta_log', name));
        dropLastLines(table.logFile(3));
      },
    ],
  ])('%s stops every change until it is set aside', async (_, damage) => {
    const built = await twoFiles({ features: ['deletionVectors'] });
    const { path } = built;
    await damage(built);
    for (const [command, ...flags] of CHANGES)
      expect(await refusal(command, path, ...flags)).toMatchObject({ status: 3, code: 'corrupt-log' });
    const content = readFileSync(built.table.logFile(3));
    const { droppedVersion, setAsidePath } = await findAndFix(path, 'torn-commit');
    expect([droppedVersion, readFileSync(join(path, setAsidePath))]).toEqual([3, content]);
    expect(await report('optimize', path)).toMatchObject({ version: 3 });
    expect(await idsOf(path)).toEqual([0, 1, 2, 3, 4]);
  });

  test.each([
    ['a checksum file', '00000000000000000003.crc', '{"numFiles":3}'],
    ['_last_checkpoint', '_last_checkpoint', '{"version":7,"size":9}'],
  ])('is known to be lost if %s is newer than the log', async (_, name, content) => {
    const { path } = await twoFiles();
    writeFileSync(join(path, '_delta_log', name), content);
    for (const [command, ...flags] of CHANGES)
      expect(await refusal(command, path, ...flags)).toMatchObject({ status: 3 });
    await findAndFix(path, 'lost-commit');
    expect(await idsOf(path)).toEqual([0, 1, 2, 3, 4]);
  });

  test("is not suspected for what writers really count, nor for another commit's checksum file", async () => {
    const { table, path, add } = await twoFiles();
    // Spark counts an empty file that it then leaves out.
    table.commit([{ add: await table.file(range(5, 6)) }], { operationMetrics: { numFiles: '2', numOutputRows: '1' } });
    const last = { commitInfo: { operation: 'DELETE', operationMetrics: { num_removed_files: 9 }, txnId: 'new' } };
    writeFileSync(table.logFile(4), [{ remove: removalOf(add) }, last].map((line) => JSON.stringify(line)).join('\n'));
    writeFileSync(table.logFile(4, 'crc'), '{"txnId":"old","numFiles":9}');
    expect(await problemsOf(path)).toEqual([]);
    const names = logNames(path);
    expect(await report('repair', path, '--unsafe-drop-last-commit')).toMatchObject({ droppedVersion: null });
    expect(logNames(path)).toEqual(names);
  });
});

describe('an earlier commit that is torn', () => {
  test('is blamed in place of the whole ones after it, whose checksum files disagree too', async () => {
    const { table, path } = await twoFiles();
    for (const owner of ['a', 'b']) await report('alter', path, '--set', `owner=${owner}`);
    await report('optimize', path);
    for (const owner of ['c', 'd']) await report('alter', path, '--set', `owner=${owner}`);
    dropLastLines(table.logFile(5));
    expect(await problemsOf(path)).toMatchObject([
      { code: 'torn-commit', path: '_delta_log/00000000000000000005.json', fix: expect.stringContaining('.crc') },
    ]);
    expect(await refusal('repair', path, '--unsafe-drop-last-commit')).toMatchObject({ status: 3 });
    rmSync(table.logFile(7, 'crc'));
    expect((await report('checkpoint', path)).warnings).toEqual([expect.stringContaining('cut short')]);
    expect(await problemsOf(path)).toEqual([]);
  });

  test('is not hidden from vacuum by the checkpoint that a commit is due', async () => {
    const { table, path } = await twoFiles({ properties: { 'delta.checkpointInterval': '5' } });
    table.commit([{ add: await table.file(range(5, 6)) }], { operationMetrics: { numAddedFiles: '2' } });
    await table.append(range(6, 7));
    expect(await report('optimize', path)).toMatchObject({
      version: 5,
      warnings: [expect.stringContaining('cut short')],
    });
    expect(await refusal('vacuum', path, ...KEEP_NOTHING)).toMatchObject({ status: 3 });
  });
});

test('properties that a writer left unquoted agree with their checksum file after a checkpoint', async () => {
  const { path } = await twoFiles({ properties: { 'delta.appendOnly': false, level: 3 } });
  await report('checkpoint', path);
  expect(await problemsOf(path)).toEqual([]);
});

test.each([['verify'], ['repair', '--stats']])('%s refuses a memory limit that it cannot keep', async (...command) => {
  const table = new TableBuilder({ columns: { id: 'long' } });
  expect(await failure(...command, table.path, '--memory-limit', '40MiB')).toMatchObject({
    status: 2,
    code: 'bad-argument',
    hint: 'Give at least 80MiB.',
  });
});
