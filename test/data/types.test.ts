import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const TSC = pathOf('../../node_modules/typescript/bin/tsc');

test('data sets, loaders and tensors infer their types', ({ skip }) => {
  skip(!existsSync(TSC), 'needs the TypeScript compiler');
  const { status, stdout, stderr } = spawnSync(process.execPath, [TSC, '-p', pathOf('types')], {
    encoding: 'utf8',
  });
  expect({ status, output: stdout + stderr }).toEqual({ status: 0, output: '' });
});
