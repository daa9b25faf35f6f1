import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const TSC = fileURLToPath(new URL('../../node_modules/typescript/bin/tsc', import.meta.url));

/** Declares a test that the TypeScript project in the folder at `url` compiles without an error. */
export function testTypes(title: string, url: URL) {
  test(title, ({ skip }) => {
    skip(!existsSync(TSC), 'needs the TypeScript compiler');
    const { status, stdout, stderr } = spawnSync(process.execPath, [TSC, '-p', fileURLToPath(url)], {
      encoding: 'utf8',
    });
    expect({ status, output: stdout + stderr }).toEqual({ status: 0, output: '' });
  });
}
