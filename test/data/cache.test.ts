import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { openCached, openUncached } from '../../packages/data/dist/storage/cache/cache.js';
import { Election } from '../../packages/data/dist/storage/cache/election.js';
import { timeToSettle } from '../../packages/data/dist/storage/cache/stamp.js';
import { Storage } from '../../packages/data/dist/storage/storage.js';
import { runScript, startScript } from '../support/child.ts';
import { scratchFolder } from '../support/scratch.ts';

const user = new URL('./support/cache-user.js', import.meta.url);
let root: string;
let builds: string[];

beforeEach(() => {
  const parent = scratchFolder();
  vi.stubEnv('GPU_STREAMS_CACHE_DIR', parent);
  root = join(parent, `data-${process.geteuid()}`);
  builds = [];
});
afterEach(() => vi.unstubAllEnvs());

const request = (key, rest = {}) => ({
  operation: 'test',
  key,
  files: [],
  storage: new Storage(),
  async build(folder) {
    builds.push(key);
    fs.writeFileSync(join(folder, 'data'), rest.text ?? key);
  },
  open: async (folder) => fs.readFileSync(join(folder, 'data'), 'utf8'),
  ...rest,
});

/** Opens an entry and closes it again. */
async function use(key, rest = {}) {
  await using storage = new Storage();
  return await openCached(request(key, { storage, ...rest }));
}

const inSlots = () =>
  fs.readdirSync(root, { recursive: true }).filter((path) => path.split('/').length === 2);
const entries = () => inSlots().filter((path) => !path.includes('.'));
const drafts = () => inSlots().filter((path) => path.includes('.draft.'));
const limitTo = (bytes) => vi.stubEnv('GPU_STREAMS_DATA_CACHE_GIB', String(bytes / 2 ** 30));

async function start(key, mode, line) {
  const script = startScript(user, { args: [key, mode] });
  onTestFinished(() => script.child.kill('SIGKILL'));
  await script.printed(line);
  const kill = () => script.child.kill('SIGKILL') && script.result;
  return { ...script, kill };
}

function sourceFile() {
  const path = join(scratchFolder(), 'source');
  fs.writeFileSync(path, 'one');
  const build = async (folder) => fs.copyFileSync(path, join(folder, 'data'));
  return { path, options: { files: [path], build } };
}

describe('keys', () => {
  test('an entry is built once for each key', async () => {
    expect([await use('a'), await use('b'), await use('a')]).toEqual(['a', 'b', 'a']);
    expect(builds).toEqual(['a', 'b']);
  });

  test('a file that changes at once, to the same size and time, is noticed', async () => {
    const { path, options } = sourceFile();
    for (const text of ['two', 'six', 'ten']) {
      fs.writeFileSync(path, text);
      fs.utimesSync(path, 1, 1);
      expect(await use('a', options)).toBe(text);
    }
  });

  test('a build waits out the tick of the clock that last stamped its file', () => {
    const changed = (ms, nanoseconds) => ({
      ctimeMs: BigInt(ms),
      ctimeNs: BigInt(ms) * 10n ** 6n + nanoseconds,
    });
    const second = Math.floor(Date.now() / 1000) * 1000;
    expect(timeToSettle(changed(second + 60_000, 1n))).toBe(20);
    expect(timeToSettle(changed(second + 60_000, 0n))).toBeGreaterThan(2000);
    expect(timeToSettle(changed(second - 60_000, 0n))).toBe(0);
  });

  test('a file that changes during the build is an error, and leaves no entry', async () => {
    const { path, options } = sourceFile();
    const build = (folder) => options.build(folder).then(() => fs.writeFileSync(path, 'two'));
    await expect(use('a', { ...options, build })).rejects.toThrow(/source.*changed while/);
    expect(fs.readdirSync(root)).toEqual([]);
  });

  test('a missing file is named', async () => {
    await expect(use('a', { files: ['/no/such'] })).rejects.toThrow(/Cannot read '\/no\/such'/);
  });
});

describe('damage', () => {
  test.each([
    ['a cut file', (folder) => fs.truncateSync(join(folder, 'data'), 1)],
    ['a lost file', (folder) => fs.rmSync(join(folder, 'data'))],
    ['an empty manifest', (folder) => fs.truncateSync(join(folder, 'manifest.json'))],
    ['a rewritten file', (folder) => fs.writeFileSync(join(folder, 'data'), 'xyz')],
  ])('an entry with %s is replaced', async (_, damage) => {
    await use('abc');
    await new Promise((resolve) => setTimeout(resolve, 20));
    damage(join(root, entries()[0]));
    expect([await use('abc'), await use('abc')]).toEqual(['abc', 'abc']);
    expect(builds).toHaveLength(2);
    expect(entries()).toHaveLength(1);
  });

  test('an entry that does not open is built again, once', async () => {
    await use('a');
    await expect(use('a', { open: () => Promise.reject(new Error('no good')) })).rejects.toThrow('no good');
    expect(builds).toHaveLength(2);
  });

  test("a build's own error passes through, and leaves nothing", async () => {
    const error = new Error('bad row');
    await expect(use('a', { build: () => Promise.reject(error) })).rejects.toBe(error);
    expect(fs.readdirSync(root)).toEqual([]);
  });
});

describe('the folder', () => {
  const remedy = { code: 'BAD_DATA', message: expect.stringContaining('Set GPU_STREAMS_CACHE_DIR') };

  test('is closed to other users', async () => {
    await use('a');
    for (const name of ['.', ...fs.readdirSync(root, { recursive: true })])
      expect(fs.statSync(join(root, name)).mode & 0o077).toBe(0);
  });

  test('is refused if it is a link, or open to others', async () => {
    const elsewhere = scratchFolder();
    fs.symlinkSync(elsewhere, root);
    await expect(use('a')).rejects.toThrow(/is a symbolic link/);
    expect(fs.readdirSync(elsewhere)).toEqual([]);
    fs.unlinkSync(root);
    fs.mkdirSync(root);
    fs.chmodSync(root, 0o777);
    await expect(use('a')).rejects.toThrow(/open to other users/);
  });

  test.runIf(process.geteuid() === 0)("is refused if it is another user's (needs root)", async () => {
    fs.mkdirSync(root, 0o700);
    fs.chownSync(root, 12345, 12345);
    await expect(use('a')).rejects.toThrow(/belongs to another user/);
  });

  test('that cannot be made gives the remedy, and can be done without', async () => {
    vi.stubEnv('GPU_STREAMS_CACHE_DIR', join(sourceFile().path, 'cache'));
    await expect(use('a')).rejects.toMatchObject(remedy);
    expect(await openUncached(request('a'))).toBe('a');
  });

  test('on a full disk gives the remedy, even if the build has blamed its file', async () => {
    const build = () =>
      fs.promises.writeFile('/dev/full', 'x').catch((cause) => {
        throw new Error('Cannot read "table"', { cause });
      });
    await expect(use('a', { build })).rejects.toMatchObject(remedy);
    await expect(use('a', { build })).rejects.toThrow(/^Cannot write to the cache.*no space left/);
  });
});

describe('the bound', () => {
  const large = { text: 'x'.repeat(100_000) };

  test('removes the entries least recently used, and nothing else', async () => {
    limitTo(250_000);
    await use('a', large);
    fs.writeFileSync(join(root, 'notes.txt'), 'mine');
    for (const key of ['b', 'a', 'c', 'a', 'c', 'b']) {
      await new Promise((resolve) => setTimeout(resolve, 3));
      await use(key, large);
    }
    expect(builds).toEqual(['a', 'b', 'c', 'b']);
    expect(entries()).toHaveLength(2);
    expect(fs.existsSync(join(root, 'notes.txt'))).toBe(true);
  });

  test('keeps an entry that is larger than it until the next build', async () => {
    limitTo(1000);
    for (const key of ['a', 'a', 'b', 'a']) await use(key, large);
    expect(builds).toEqual(['a', 'b', 'a']);
  });

  test('spares what is open, here or in another process', async () => {
    limitTo(0);
    const other = await start('theirs', 'hold', /opened/);
    const storage = new Storage();
    await use('mine', { storage });
    await use('a');
    expect(entries()).toHaveLength(3);
    await other.kill();
    await storage[Symbol.asyncDispose]();
    await use('b');
    expect(entries()).toHaveLength(1);
  });

  test('holds for many small entries too', async () => {
    limitTo(40 * 8200);
    for (let i = 0; i < 80; i++) await use(`${i}`);
    expect(entries()).toHaveLength(40);
    expect(fs.readdirSync(root)).toHaveLength(40);
  });

  test('must be a number', async () => {
    vi.stubEnv('GPU_STREAMS_DATA_CACHE_GIB', '10G');
    await expect(use('a')).rejects.toThrow(/GPU_STREAMS_DATA_CACHE_GIB.*'10G'/);
  });
});

describe('several builders', () => {
  test('of ranks that start together, one builds', async () => {
    const log = join(scratchFolder(), 'log');
    const ranks = await Promise.all([1, 2, 3, 4].map(() => runScript(user, { args: ['a', 'slow', log] })));
    expect(fs.readFileSync(log, 'utf8')).toBe('built\n');
    expect(new Set(ranks.map(({ stdout }) => /opened: made by \d+/.exec(stdout)[0])).size).toBe(1);
  });

  test('of calls that start together, one builds', async () => {
    expect(await Promise.all(Array.from({ length: 32 }, () => use('a')))).toEqual(Array(32).fill('a'));
    expect(builds).toEqual(['a']);
    expect(drafts()).toEqual([]);
  });

  test('a waiter says so, can be aborted, and takes over from a killed builder', async () => {
    const other = await start('a', 'hang', /building/);
    const controller = new AbortController();
    const onProgress = ({ stage }) => controller.abort(stage);
    await expect(use('a', { signal: controller.signal, onProgress })).rejects.toBe('waiting');
    expect(builds).toEqual([]);
    expect(await use('a', { onProgress: () => void other.kill() })).toBe('a');
    expect(drafts()).toEqual([]);
  });

  test("a killed build's leftovers go with the next build of anything", async () => {
    await (await start('a', 'hang', /building/)).kill();
    expect([drafts().length, entries().length]).toEqual([1, 0]);
    await use('b');
    expect(drafts()).toEqual([]);
  });

  test('a builder that has fallen silent is passed over, and can still finish', async () => {
    const other = await start('a', 'slow', /building/);
    other.child.kill('SIGSTOP');
    await using election = new Election(join(root, drafts()[0], '..'), 300);
    expect(await election.look(new Set())).toEqual({});
    while (!(await election.look(new Set())).draft) await election.pause({});
    other.child.kill('SIGCONT');
    expect((await other.result).stdout).toMatch(/opened: made by/);
  });

  test("another host's draft is waited for, until it is an hour old", async () => {
    await (await start('a', 'hang', /building/)).kill();
    const [name] = drafts();
    const foreign = join(root, name.replace(/draft\.\w+/, `draft.${'f'.repeat(16)}`));
    fs.renameSync(join(root, name), foreign);
    await expect(use('a', { signal: AbortSignal.timeout(400) })).rejects.toThrow(/timeout/);
    fs.utimesSync(foreign, 1, 1);
    expect(await use('a')).toBe('a');
    expect(drafts()).toEqual([]);
  });
});
