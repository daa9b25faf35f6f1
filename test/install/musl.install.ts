import { existsSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/shell.js';
import { scratchFolder } from '../support/scratch.ts';
import { succeed } from './project.js';

const MUSL_HEADERS = '/usr/include/x86_64-linux-musl';
const MUSL = '/usr/lib/x86_64-linux-musl/libc.so';
const CPP = join(root, 'packages/native/cpp');

const output = async (...command) => (await succeed(root, command)).stdout.trim();
const symbols = async (...args) =>
  (await output('nm', '-j', ...args)).split('\n').map((name) => name.split('@')[0]);

// Debian has no Node.js for musl, so the addon cannot be loaded there. This is everything short of that.
test("the addon compiles with musl's headers, and needs nothing that musl lacks", async ({ skip }) => {
  skip(!existsSync(MUSL), 'musl-tools is not installed');
  const require = createRequire(join(root, 'package.json'));
  const version = await output('g++', '-dumpversion');
  const headers = [
    `/usr/include/c++/${version}`,
    `/usr/include/x86_64-linux-gnu/c++/${version}`,
    MUSL_HEADERS,
    await output('g++', '-print-file-name=include'),
    dirname(require.resolve('node-addon-api')),
    createRequire(require.resolve('cmake-js'))('node-api-headers').include_dir,
  ];
  const options = [
    ...['-std=c++17', '-fPIC', '-nostdinc', '-DNAPI_CPP_EXCEPTIONS', `-I${CPP}`],
    ...headers.flatMap((folder) => ['-isystem', folder]),
    ...['-include', join(root, 'test/install/fixtures/musl-shim.h')],
  ];
  const folder = scratchFolder();
  const sources = readdirSync(CPP, { recursive: true }).filter((name) => name.endsWith('.cpp'));
  const objects = sources.map((_, index) => join(folder, `${index}.o`));
  const waiting = sources.entries();
  const compile = async () => {
    for (const [index, source] of waiting)
      await output('g++', ...options, '-c', join(CPP, source), '-o', objects[index]);
  };
  await Promise.all(Array.from({ length: availableParallelism() }, compile));

  const addon = join(folder, 'addon.o');
  await output('ld', '-r', ...objects, '-o', addon);
  const libraries = [
    MUSL,
    ...(await Promise.all(
      ['libstdc++.so', 'libgcc_s.so.1'].map((name) => output('g++', `-print-file-name=${name}`)),
    )),
  ];
  const provided = new Set(await symbols('-D', '--defined-only', ...libraries));
  const fromNodeOrLinker = /^(napi_|node_api_|_GLOBAL_OFFSET_TABLE_$|__dso_handle$)/;
  const needed = await symbols('--undefined-only', addon);
  expect(needed).toContain('dlopen');
  expect(needed.filter((name) => !provided.has(name) && !fromNodeOrLinker.test(name))).toEqual([]);
});
