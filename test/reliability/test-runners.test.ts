/** @module-tag long */
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';

const VITEST = new URL('../../node_modules/vitest/vitest.mjs', import.meta.url);
const CONFIG = fileURLToPath(new URL('runners/vitest.config.ts', import.meta.url));

onEachDevice("under a user's test runner", ({ info }) => {
  test.for(['vmThreads', 'forks'])('the library works in the %s pool', { timeout: 100_000 }, async (pool) => {
    const { status, stdout, stderr } = await runScript(VITEST, {
      args: ['run', '--config', CONFIG, '--pool', pool],
      device: info.id,
      env: { NO_COLOR: '1', GPU_STREAMS_TEST_POLICY: 'gpu' },
      timeoutMs: 90_000,
    });
    expect(status, stdout + stderr).toBe(0);
    expect(stdout).toMatch(/Tests +2 passed/);
  });
});
