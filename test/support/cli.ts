import { spawn, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { scratchFolder } from './folders.js';

export const BINARY = join(import.meta.dirname, '../../bin/deltactl.js');

/** Starts the real binary. `done` gives its exit status and output. */
export function start(args, options = {}) {
  const child = spawn(process.execPath, [BINARY, ...args.map(String)], options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const done = new Promise((resolve) => child.on('close', (status, signal) => resolve({ status, signal, ...output })));
  return { child, done };
}

/** Runs the binary, which gets `signal` just after the `count`-th time that it writes or deletes a matching path. */
export function runSignalled(args, signal, { pattern = /./, count = 1 } = {}) {
  const env = {
    ...process.env,
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'signal-hook.cjs'))}`,
    DELTACTL_TEST_SIGNAL: JSON.stringify({ signal, pattern: pattern.source, count }),
  };
  return start(args, { env }).done;
}

export function run(...args) {
  return start(args).done;
}

/** The report of a command that must succeed. */
export async function report(...args) {
  const { status, stdout, stderr } = await run(...args, '--json');
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(stdout);
}

/** The exit status and error of a command that must fail. */
export async function failure(...args) {
  const { status, stdout, stderr } = await run(...args, '--json');
  expect(stdout).toBe('');
  return { status, ...JSON.parse(stderr).error };
}

/** The binary's peak resident memory, as it sees it when it exits. */
export async function peakMiB(...args) {
  const folder = scratchFolder();
  const probe = `import { writeFileSync } from 'node:fs';
      process.on('exit', () => writeFileSync(${JSON.stringify(join(folder, 'peak'))}, String(process.resourceUsage().maxRSS)));`;
  writeFileSync(join(folder, 'probe.mjs'), probe);
  const env = { ...process.env, NODE_OPTIONS: `--import=${pathToFileURL(join(folder, 'probe.mjs'))}` };
  // A direct child would inherit this process's own peak, so a shell stands in between.
  const command = ['-c', '"$@"; exit $?', 'sh', process.execPath, BINARY, ...args, '--quiet'];
  expect(spawnSync('sh', command, { env, encoding: 'utf8' })).toMatchObject({ status: 0, stderr: '' });
  return Number(readFileSync(join(folder, 'peak'), 'utf8')) / 1024;
}
