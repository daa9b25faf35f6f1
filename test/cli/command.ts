import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

const BIN = fileURLToPath(new URL('../../packages/cli/bin.js', import.meta.url));

/** Runs the `gpu-streams` command to its end. */
export function gpuStreams(args: string[], { cwd = process.cwd(), env = {} } = {}) {
  const options = { cwd, env: { ...process.env, ...env }, encoding: 'utf8', timeout: 280_000 } as const;
  return spawnSync(process.execPath, [BIN, ...args], options);
}

/** A folder that lasts as long as the running test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'gpu-streams-cli-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}
