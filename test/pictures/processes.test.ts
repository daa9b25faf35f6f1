import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { useScratchCache } from '../data/support/catalogues.ts';
import { collect, loaderOf } from '../data/support/loading.ts';
import { runScript, startScript } from '../support/child.ts';
import { scratchFolder } from '../support/scratch.ts';
import { folderOf, imagesOf, load, numbered, rowsOf } from './support/pictures.ts';

useScratchCache();

const FILES = numbered(20);
const SCRIPT = new URL('./support/load-and-leave.js', import.meta.url);

function statusOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  } catch {
    return [];
  }
}

const childrenOf = (parent) =>
  readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && statusOf(pid)[1] === String(parent));

test('closing a loader ends its processes, and frees its descriptors', async () => {
  const images = await imagesOf(await folderOf(FILES));
  await load(images);
  await expect.poll(() => childrenOf(process.pid)).toEqual([]);
  const descriptors = readdirSync('/proc/self/fd').length;
  const loader = loaderOf(images, { batchSize: 4, concurrency: 1 });
  expect(await collect(loader, () => childrenOf(process.pid).length)).toEqual([1, 1, 1, 1, 1]);
  await loader.close();
  await expect.poll(() => childrenOf(process.pid)).toEqual([]);
  expect(readdirSync('/proc/self/fd').length).toBeLessThanOrEqual(descriptors);
});

test.for(['SIGKILL', 'SIGTERM'])('an epoch is whole though its processes get %s', async (signal) => {
  const images = await imagesOf(await folderOf(FILES));
  const expected = await load(images, { batchSize: 2 });
  await expect.poll(() => childrenOf(process.pid)).toEqual([]);
  const transform = ({ index }) => {
    if (index === 1) for (const pid of childrenOf(process.pid)) process.kill(Number(pid), signal);
  };
  expect(await rowsOf(loaderOf(images, { batchSize: 2, concurrency: 1, transform }))).toEqual([...expected]);
});

test('an abort ends the loop while a process stands still', async () => {
  const controller = new AbortController();
  const images = await imagesOf(await folderOf(FILES));
  await expect.poll(() => childrenOf(process.pid)).toEqual([]);
  const loader = loaderOf(images, { batchSize: 1, concurrency: 1, signal: controller.signal });
  let stopped = [];
  const loop = collect(loader, ({ index }) => {
    if (index > 0) return;
    stopped = childrenOf(process.pid).map(Number);
    for (const pid of stopped) process.kill(pid, 'SIGSTOP');
    setTimeout(() => controller.abort(new Error('enough')), 50);
  });
  await expect(loop).rejects.toThrow('enough');
  await loader.close();
  for (const pid of stopped) process.kill(pid, 'SIGCONT');
  await expect.poll(() => childrenOf(process.pid)).toEqual([]);
});

test('a loader that is never closed lets its program end', async () => {
  const result = await runScript(SCRIPT, { args: [await folderOf(FILES)] });
  expect(result).toMatchObject({ status: 0, stdout: '2\n', stderr: '' });
});

test.for([
  [undefined, '32'],
  ['1', '1'],
])("CUDA's channels, given as %s, are %s once the package is imported", async ([given, expected]) => {
  const code = "await import('gpu-streams/data'); console.log(process.env.CUDA_DEVICE_MAX_CONNECTIONS)";
  const options = {
    nodeArgs: ['--input-type=module', '--eval'],
    env: { CUDA_DEVICE_MAX_CONNECTIONS: given },
  };
  expect((await runScript(code, options)).stdout).toBe(`${expected}\n`);
});

test('the processes end with a parent that is killed', async () => {
  const { child, printed, result } = startScript(SCRIPT, { args: [await folderOf(FILES), 'stay'] });
  await printed(/2/);
  const children = childrenOf(child.pid);
  expect(children).not.toEqual([]);
  child.kill('SIGKILL');
  await result;
  const isRunning = (pid) => !['Z', undefined].includes(statusOf(pid)[0]);
  await expect.poll(() => children.filter(isRunning), { timeout: 20_000 }).toEqual([]);
});

test('without sharp the error says what to install, and is not skipped', async () => {
  const root = fileURLToPath(new URL('../..', import.meta.url));
  const copy = scratchFolder();
  const parts = readdirSync(join(root, 'packages')).map((name) => `packages/${name}/dist`);
  for (const part of ['package.json', 'packages/native/build/Release', ...parts])
    if (existsSync(join(root, part))) cpSync(join(root, part), join(copy, part), { recursive: true });
  mkdirSync(join(copy, 'node_modules'));
  for (const name of readdirSync(join(root, 'node_modules')).filter((each) => each !== 'sharp'))
    symlinkSync(join(root, 'node_modules', name), join(copy, 'node_modules', name));
  cpSync(fileURLToPath(SCRIPT), join(copy, 'main.js'));
  const { stdout } = await runScript(join(copy, 'main.js'), { args: [await folderOf(FILES)] });
  expect(stdout).toMatch(
    /^UNSUPPORTED Decoding '.*000.jpg' needs the package sharp .*Run "npm install sharp"/,
  );
});
