import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CompileCache } from '../../packages/core/dist/compile/cache.js';
import { defaultCacheFolder } from '../../packages/support/dist/index.js';
import { cuda } from '../support/devices';
import { scratchFolder } from '../support/scratch.ts';
import { fixture, reportOf } from './support';

const entriesOf = (folder) => readdirSync(folder).map((name) => join(folder, name));
const bytesIn = (folder) => entriesOf(folder).reduce((sum, path) => sum + statSync(path).size, 0);

/** Asks for `key`, checks the code, and tells whether that came from the disk. */
async function isHit(cache, key) {
  const code = Buffer.alloc(1000, JSON.stringify(key));
  const compile = vi.fn(async () => code);
  expect(code.equals(await cache.get(key, compile))).toBe(true);
  return compile.mock.calls.length === 0;
}

/** A folder that nobody can make, root included, because its parent is a file. */
function impossibleFolder() {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, '');
  return join(file, 'folder');
}

describe('the compile cache', () => {
  test('hits only for the very same key', async () => {
    const cache = new CompileCache(scratchFolder());
    const keys = [['a', 'b'], ['ab'], ['a,b'], [['a'], 'b'], ['b', 'a'], [1], ['1']];
    for (const key of keys) expect(await isHit(cache, key)).toBe(false);
    for (const key of keys) expect(await isHit(cache, key)).toBe(true);
  });

  test('is private to the user', async () => {
    const folder = join(scratchFolder(), 'made', 'here');
    await isHit(new CompileCache(folder), 'key');
    expect([folder, ...entriesOf(folder)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  });

  test('neither reads nor writes a folder that others can write to', async () => {
    const folder = scratchFolder();
    const cache = new CompileCache(folder);
    await isHit(cache, 'old');
    chmodSync(folder, 0o777);
    expect([await isHit(cache, 'old'), await isHit(cache, 'new')]).toEqual([false, false]);
    expect(entriesOf(folder)).toHaveLength(1);
  });

  test.for(
    Object.entries({
      emptied: () => '',
      truncated: (entry) => entry.subarray(0, -1),
      'changed by one bit': (entry) => entry.map((byte, i) => (i === 500 ? byte ^ 1 : byte)),
      "swapped for another key's": (_, other) => other,
    }),
  )('replaces an entry that was %s', async ([, damage]) => {
    const [folder, otherFolder] = [scratchFolder(), scratchFolder()];
    const cache = new CompileCache(folder);
    await isHit(cache, 'key');
    await isHit(new CompileCache(otherFolder), 'other');
    const [path] = entriesOf(folder);
    writeFileSync(path, damage(readFileSync(path), readFileSync(entriesOf(otherFolder)[0])));
    expect([await isHit(cache, 'key'), await isHit(cache, 'key')]).toEqual([false, true]);
  });

  test('compiles anyway when the folder or an entry cannot be written', async () => {
    const folder = scratchFolder();
    await isHit(new CompileCache(folder), 'key');
    const [path] = entriesOf(folder);
    rmSync(path);
    mkdirSync(path);
    for (const unusable of [folder, impossibleFolder()])
      expect(await isHit(new CompileCache(unusable), 'key')).toBe(false);
    expect(entriesOf(folder)).toEqual([path]);
  });

  test('keeps nothing of a failed compilation', async () => {
    const folder = scratchFolder();
    const error = new Error('does not compile');
    await expect(new CompileCache(folder).get('key', () => Promise.reject(error))).rejects.toBe(error);
    expect(entriesOf(folder)).toEqual([]);
  });

  test("evicts the least recently used entries, and nobody else's files", async () => {
    const folder = scratchFolder();
    const cache = new CompileCache(folder, 2500);
    writeFileSync(join(folder, 'notes.txt'), '');
    for (const key of ['used', 'idle']) await isHit(cache, key);
    for (const path of entriesOf(folder)) utimesSync(path, 1000, 1000);
    for (const key of ['used', 'new']) await isHit(cache, key);

    expect(bytesIn(folder)).toBeLessThanOrEqual(2500);
    expect(readdirSync(folder)).toContain('notes.txt');
    expect([await isHit(cache, 'used'), await isHit(cache, 'new'), await isHit(cache, 'idle')]).toEqual([
      true,
      true,
      false,
    ]);
  });

  test('gives the right code to processes that write and evict at once', async () => {
    const args = [scratchFolder(), 350_000];
    const reports = await Promise.all([1, 2, 3, 4].map(() => reportOf(fixture('cache-user'), { args })));
    expect(reports).toEqual(Array(4).fill({ wrong: 0 }));
    expect(bytesIn(args[0])).toBeLessThanOrEqual(args[1]);
  });

  test('never lands in the working directory for want of a home', () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ['GPU_STREAMS_CACHE_DIR', 'XDG_CACHE_HOME', 'HOME']) vi.stubEnv(name, '');
    expect(defaultCacheFolder()).toSatisfy((folder) => !folder || isAbsolute(folder));
  });
});

const device = cuda?.id;

describe.skipIf(!device)('the compile cache behind NVRTC (needs CUDA)', () => {
  const stored = (folder, ...args) =>
    reportOf(fixture('compile'), { device, args, env: { GPU_STREAMS_CACHE_DIR: folder } });

  test('is shared by processes, keyed on source and options, and mended when corrupt', async () => {
    const folder = scratchFolder();
    const runAll = () =>
      Promise.all(
        [['1'], ['1'], ['2'], ['N', '-DN=3'], ['N', '-DN=4']].map((args) => stored(folder, ...args)),
      );
    const inodes = () => entriesOf(folder).map((path) => statSync(path).ino);
    expect(await runAll()).toEqual([1, 1, 2, 3, 4]);
    const first = inodes();
    expect(first).toHaveLength(4);

    expect(await runAll()).toEqual([1, 1, 2, 3, 4]);
    expect(inodes()).toEqual(first);
    for (const path of entriesOf(folder)) writeFileSync(path, readFileSync(path).subarray(0, 200));
    expect(await runAll()).toEqual([1, 1, 2, 3, 4]);
    expect(bytesIn(folder)).toBeGreaterThan(4 * 200);
  });

  test('does not hide a change to an included file', async () => {
    const [folder, headers] = [scratchFolder(), scratchFolder()];
    for (const value of [5, 6]) {
      writeFileSync(join(headers, 'value.h'), `${value}\n`);
      expect(await stored(folder, '#include "value.h"', `-I${headers}`)).toBe(value);
    }
  });

  test('is done without when the home cannot be written', async () => {
    const env = { HOME: impossibleFolder(), XDG_CACHE_HOME: undefined, GPU_STREAMS_CACHE_DIR: undefined };
    expect(await reportOf(fixture('compile'), { device, env, args: [7] })).toBe(7);
  });
});
