import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { manifest, root } from '../../scripts/lib/shell.js';
import {
  COMPANIONS,
  createProject,
  expectWorkingInfer,
  expectWorkingInstall,
  expectWorkingTasks,
  shell,
  succeed,
} from './project.js';

const PREBUILT = `packages/native/prebuilds/${process.platform}-${process.arch}/gpu_streams.node`;
const NO_COMPILER = { CC: '/bin/false', CXX: '/bin/false' };

// Everything here works on a clone of HEAD, and leaves the checkout alone.
const work = await mkdtemp(join(tmpdir(), 'gpu-streams-install-'));
const clone = join(work, 'clone');
const tarball = join(clone, `${manifest.name}-${manifest.version}.tgz`);

beforeAll(async () => {
  await succeed(work, ['git', 'clone', root, clone]);
  await succeed(clone, ['npm', 'pack']);
});
afterAll(() => rm(work, { recursive: true, force: true }));

test('the tarball has the prebuilt addon, and no build leftovers or install script', async () => {
  const files = (await succeed(work, ['tar', '-tf', tarball])).stdout.split('\n');
  expect(files).toContain(`package/${PREBUILT}`);
  expect(
    files.filter((file) => /\/(native\/build|node_modules|test|bench)\/|tsbuildinfo/.test(file)),
  ).toEqual([]);
  const { scripts } = JSON.parse(
    (await succeed(work, ['tar', '-xOf', tarball, 'package/package.json'])).stdout,
  );
  expect(Object.keys(scripts).filter((name) => /^(pre|post)?install$/.test(name))).toEqual([]);
});

test.each([
  ['npm', ['npm', 'install', '--ignore-scripts']],
  ['pnpm', ['npm', 'exec', '--yes', '--', manifest.packageManager, 'add', '--config.strictDepBuilds=true']],
])('%s installs the tarball without a compiler', async (name, install) => {
  const project = await createProject(join(work, name));
  await succeed(project, [...install, tarball, ...COMPANIONS], NO_COMPILER);
  await expectWorkingInstall(project);
  // The install script of onnxruntime-node only downloads its CUDA provider.
  await expectWorkingInfer(project, [
    ...install.filter((word) => !word.includes('strict')),
    '--ignore-scripts',
  ]);
  await expectWorkingTasks(project, install);
});

test('npm installs from a git URL', async () => {
  const project = await createProject(join(work, 'git'));
  await succeed(project, ['npm', 'install', `git+file://${clone}`, ...COMPANIONS]);
  await expectWorkingInstall(project);
  await expectWorkingInfer(project, ['npm', 'install', '--ignore-scripts']);
  await expectWorkingTasks(project, ['npm', 'install', '--ignore-scripts']);
});

test('an addon that will not load is explained, and the remedy builds one from source', async () => {
  const project = await createProject(join(work, 'source'));
  await succeed(project, ['npm', 'install', tarball]);
  await writeFile(join(project, 'node_modules/gpu-streams', PREBUILT), 'built for another machine');

  // Importing needs neither the addon nor an optional package.
  for (const name of Object.keys(manifest.peerDependencies))
    expect(existsSync(join(project, 'node_modules', name)), name).toBe(false);
  await succeed(project, [
    'node',
    '--input-type=module',
    '--eval',
    "import 'gpu-streams'; import 'gpu-streams/data'; import 'gpu-streams/models'; import 'gpu-streams/ops'; import 'gpu-streams/pictures'; import 'gpu-streams/tasks';",
  ]);

  const broken = await shell(project, ['npx', 'gpu-streams', 'info']);
  expect(broken.ok).toBe(false);
  expect(broken.output).toContain(PREBUILT);
  expect(broken.output).toContain('npx gpu-streams build');

  await succeed(project, ['npx', 'gpu-streams', 'build']);
  expect((await succeed(project, ['npx', 'gpu-streams', 'info'])).stdout).toMatch(/self-test +passed/);
});

test('npm start sets up a clone, and resolves paths from where the user is', async () => {
  const folder = join(clone, 'docs');
  const { stdout } = await succeed(folder, [
    'npm',
    'start',
    '--silent',
    '--',
    'cli.md',
    '--json',
    '--trace',
    't.json',
  ]);
  expect(JSON.parse(stdout)).toMatchObject({ file: join(folder, 'cli.md'), matchesCpu: true });
  expect(existsSync(join(folder, 't.json'))).toBe(true);
});
