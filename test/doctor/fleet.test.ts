import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FINDING_CODES } from '../../src/operations/doctor/findings.js';
import { failure, report, run } from '../support/cli.js';
import { contentsOf, scratchFolder } from '../support/folders.js';
import { TableBuilder } from '../support/table-builder.js';
import { addFiles, findingsOf } from './support.js';

async function lake() {
  const folder = scratchFolder();
  await addFiles(new TableBuilder({ path: join(folder, 'gold/fine') }), 1);
  await addFiles(new TableBuilder({ path: join(folder, 'raw/tiny') }), 12);
  return folder;
}

test('a folder is searched, and nothing in it changes', async () => {
  const folder = await lake();
  const before = contentsOf(folder);
  expect(await report('doctor', folder)).toMatchObject({
    tables: [
      { path: join(folder, 'gold/fine'), status: 'healthy', version: 1, numFiles: 1, numRecords: 10, findings: [] },
      { path: join(folder, 'raw/tiny'), status: 'warning', numFiles: 12 },
    ],
    summary: { error: 0, warning: 1, info: 0 },
  });
  const { stdout } = await run('doctor', folder);
  expect(stdout).toContain(`Fix: deltactl optimize ${folder}/raw/tiny\n`);
  expect(stdout).toContain('0 errors and 1 warning in 1 of 2 tables.');
  expect(contentsOf(folder)).toEqual(before);
});

test('--fail-on counts what --ignore and --exclude leave', async () => {
  const folder = await lake();
  const statusOf = async (...flags) => (await run('doctor', folder, '--fail-on', ...flags)).status;
  expect(await statusOf('warning')).toBe(6);
  expect(await statusOf('error')).toBe(0);
  expect(await statusOf('warning', '--ignore', 'long-log,small-files')).toBe(0);
  expect(await statusOf('warning', '--exclude', 'raw/*')).toBe(0);
});

test('damage that is ignored does not hide the other findings', async () => {
  const table = new TableBuilder();
  await addFiles(table, 12, (n) => (n === 0 ? { stats: '{"numRecords":11}' } : {}));
  expect(Object.keys(await findingsOf(table))).toEqual(['wrong-statistics']);
  const [{ status, findings }] = (await report('doctor', table.path, '--ignore', 'wrong-statistics')).tables;
  expect({ status, codes: findings.map(({ code }) => code) }).toMatchObject({
    status: 'warning',
    codes: expect.arrayContaining(['small-files']),
  });
});

test('unreadable tables do not stop the others', async () => {
  const folder = await lake();
  mkdirSync(join(folder, 'a/_delta_log'), { recursive: true });
  writeFileSync(new TableBuilder({ path: join(folder, 'b') }).logFile(0), 'not json');
  const future = new TableBuilder({ path: join(folder, 'c') });
  future.commit([{ protocol: { minReaderVersion: 9, minWriterVersion: 9 } }]);

  const { status, stdout, stderr } = await run('doctor', folder, '--json', '--html', join(folder, 'page.html'));
  expect({ status, stderr }).toEqual({ status: 7, stderr: '' });
  expect(JSON.parse(stdout).tables).toMatchObject([
    { status: 'failed', error: { code: 'not-a-table' }, findings: [{ code: 'unreadable' }] },
    { status: 'failed', error: { code: 'corrupt-log' }, findings: [{ code: 'torn-commit' }] },
    { status: 'failed', error: { code: 'unsupported-feature' }, findings: [{ code: 'unreadable' }] },
    { status: 'healthy' },
    { status: 'warning' },
  ]);
  expect((await run('doctor', future.path)).status).toBe(4);
  expect(await run('doctor', future.path, '--quiet')).toMatchObject({
    status: 4,
    stdout: '',
    stderr: expect.stringContaining(`error: ${future.path}: `),
  });
});

test.each([
  ['--sku', 'F3'],
  ['--reader', 'excel'],
  ['--ignore', 'small-file'],
  ['--fail-on', 'info'],
  ['--html', '.'],
])('%s %s is a bad argument', async (...flags) => {
  expect(await failure('doctor', new TableBuilder().path, ...flags)).toMatchObject({ status: 2, code: 'bad-argument' });
});

test('the page stands alone, and text from a table never acts as HTML or as an escape', async () => {
  const name = `<img src=x onerror="alert('1')">&amp;\u001b[31m`;
  const table = new TableBuilder({ path: join(scratchFolder(), name), columns: { [name]: 'string', raw: 'binary' } });
  for (const [min, max] of [
    ['"><script>', 'b'],
    ['b', 'c</svg>'],
  ]) {
    const stats = JSON.stringify({ numRecords: 1, minValues: { [name]: min }, maxValues: { [name]: max } });
    await table.append(`SELECT 'b' AS "${name.replaceAll('"', '""')}"`, { stats });
  }
  table.remove(await table.append('SELECT NULL::BLOB AS raw'));
  const file = join(scratchFolder(), 'page.html');
  const { status, stdout } = await run('doctor', table.path, '--html', file, '--sku', 'F2');
  const page = readFileSync(file, 'utf8');

  expect(status).toBe(0);
  expect(stdout + page).not.toContain('\u001b');
  expect(page).not.toMatch(/<(img|script|link|iframe)|href="[^#]|url\(|@import/);
  expect(page.match(/<svg/g)).toHaveLength(3);
  expect(page.match(/<\/svg>/g)).toHaveLength(3);
  expect(page).toContain('<h2>&#60;img src=x onerror=&#34;alert(&#39;1&#39;)&#34;&#62;&#38;amp;\\u001b[31m');
  expect(page).toContain('Now 2. The scale runs from 0 to 3.');
  expect([...page.matchAll(/<rect x="([\d.]+)" y="[\d.]+" width="([\d.]+)"/g)].map((bar) => bar.slice(1))).toEqual([
    ['0', '50'],
    ['50', '50'],
  ]);
});

test('the manual explains every code', () => {
  const manual = readFileSync(join(import.meta.dirname, '../../docs/doctor.md'), 'utf8');
  expect(FINDING_CODES.filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});
