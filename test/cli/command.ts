import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../../packages/cli/bin.js', import.meta.url));

/** Runs the `gpu-streams` command to its end. */
export function gpuStreams(args: string[], { cwd = process.cwd(), env = {} } = {}) {
  const options = { cwd, env: { ...process.env, ...env }, encoding: 'utf8', timeout: 280_000 } as const;
  return spawnSync(process.execPath, [BIN, ...args], options);
}
