import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { buildProgram } from '../../src/cli/program.js';
import { BINARY, failure, run } from '../support/cli.js';

/** What a shell is told when Tab is pressed at the end of `line`. */
async function suggestions(line) {
  const { status, stdout, stderr } = await run('complete', '--', ...line.split(' '));
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const lines = stdout.trimEnd().split('\n');
  return { offersPaths: lines.pop() === ':0', words: lines.map((entry) => entry.split('\t')[0]) };
}

test('every command is offered', async () => {
  const names = buildProgram().commands.map((command) => command.name());
  expect(await suggestions('')).toEqual({ offersPaths: false, words: [...names, 'help'] });
});

test.each([
  ['optimize t --dry', ['--dry-run']],
  ['inspect t --js', ['--json']],
  ['zorder t --curve ', ['hilbert', 'z']],
  ['optimize t --compression z', ['zstd']],
  ['doctor t --profile read', ['readHeavyForSpark', 'readHeavyForPBI']],
  ['optimize t --threads ', []],
  ['revert t ', []],
])('"%s" goes on with %j', async (line, words) => {
  expect(await suggestions(line)).toEqual({ offersPaths: false, words });
});

test.each(['inspect ', 'inspect --json ./or', 'doctor a b', 'maintain t --config ', 'zorder t --temp-dir /t'])(
  '"%s" goes on with a path',
  async (line) => expect(await suggestions(line)).toEqual({ offersPaths: true, words: [] }),
);

test('there is a script for each of three shells', async () => {
  for (const shell of ['bash', 'zsh', 'fish'])
    expect(await run('completion', shell)).toMatchObject({ stdout: expect.stringContaining('deltactl complete --') });
  expect(await failure('completion', 'csh')).toMatchObject({ status: 2 });
});

/** What bash offers after `words`, as it splits them. `paths` stands for its own completion, and `ran` for a command. */
function inBash(...words) {
  const script = `
    node=$1 binary=$2; shift 2
    deltactl() { "$node" "$binary" "$@"; }
    compopt() { echo paths; }
    exec 3>&1; ran() { echo ran >&3; }
    source <(deltactl completion bash); source <(deltactl completion bash)
    COMP_WORDS=(deltactl "$@") COMP_CWORD=$#
    _deltactl
    echo "\${COMPREPLY[@]}"`;
  return String(execFileSync('bash', ['-ec', script, 'bash', process.execPath, BINARY, ...words])).trim();
}

test.each([
  [['zorder', 't', '--curve', ''], 'hilbert z'],
  [['zorder', 't', '--curve', '='], 'hilbert z'],
  [['zorder', 't', '--curve', '=', 'h'], 'hilbert'],
  [['maintain', 't', '--config', '=', './m'], 'paths'],
  [['clone', 's3', ':', '//bucket/t', ''], 'paths'],
  [['inspect', '$(ran)', '`ran`', '--fil'], '--files'],
  [['delete', 't', '--where', '"id > 3; ran"', '--red'], '--redact'],
])('bash goes on from %j with "%s"', (words, offered) => expect(inBash(...words)).toBe(offered));
