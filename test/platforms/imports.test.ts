import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const CPP = here('../../packages/native/cpp');

test.for([
  ['glibc', 'gcc'],
  ['musl', 'musl-gcc'],
])("an import is replaced in one library alone, under %s's loader", ([, compiler], { skip }) => {
  skip(Boolean(spawnSync(compiler, ['--version']).error), `${compiler} is not installed`);
  const folder = scratchFolder();
  const [library, program] = ['importer.so', 'replace-import'].map((name) => join(folder, name));
  execFileSync(compiler, ['-shared', '-fPIC', '-Wl,-z,now', here('scripts/importer.c'), '-o', library]);
  const sources = [here('scripts/replace-import.cpp'), join(CPP, 'runtime/imports.cpp')];
  execFileSync(compiler, ['-std=c++17', '-fno-exceptions', `-I${CPP}`, ...sources, '-ldl', '-o', program]);
  expect(execFileSync(program, [library], { encoding: 'utf8' })).toBe('-7 untouched');
});
