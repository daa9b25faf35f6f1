import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { BIN } from './command.js';

/** Runs a line of shell in a folder that has the file `data`. In it, `"$@"` is the command. */
function shell(line, cwd = scratchFolder()) {
  writeFileSync(join(cwd, 'data'), 'data');
  return spawnSync('sh', ['-c', line, 'sh', process.execPath, BIN], { cwd, encoding: 'utf8' });
}

test.for(['scan data --json', 'scan data', 'info --json', '--help', '--version'])(
  '%s fails on a full disk',
  (args) => {
    const { status, stderr } = shell(`"$@" ${args} >/dev/full`);
    expect(status).toBe(1);
    expect(stderr).toMatch(/gpu-streams: Cannot write to standard output: no space left on device\n$/);
  },
);

test('output that a file takes only the start of is a failure', () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'report'), Buffer.alloc(500));
  expect(shell('ulimit -f 1; "$@" --help >>report', cwd)).toMatchObject({
    status: 1,
    stderr: 'gpu-streams: Cannot write to standard output: file too large\n',
  });
});

test('a reader that has gone is a failure in one line', async () => {
  const child = spawn(process.execPath, [BIN, '--help']);
  child.stdout.destroy();
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  expect([status, stderr]).toEqual([1, 'gpu-streams: Cannot write to standard output: broken pipe\n']);
});

test('a trace that cannot be saved is a failure that names the file', () => {
  const cwd = scratchFolder();
  symlinkSync('/dev/full', join(cwd, 't.json'));
  const { status, stderr } = shell('"$@" scan data --json --trace t.json', cwd);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^gpu-streams: Cannot write the trace to .*t\.json: no space left on device\n$/);
});

test('progress that cannot be shown does not cost the report', () => {
  const { status, stdout } = shell('"$@" scan data 2>/dev/full');
  expect([status, stdout]).toEqual([0, expect.stringContaining('the histograms match')]);
});

test('a wrong flag still fails, with its reason once', () => {
  expect(shell('"$@" scan --nope')).toMatchObject({
    status: 1,
    stdout: '',
    stderr: "error: unknown option '--nope'\n",
  });
});
