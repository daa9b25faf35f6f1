import { expect } from 'vitest';
import { afterCollection } from '../conformance/support/rig.ts';
import { runScript, type ScriptOptions } from '../support/child';

export const MiB = 2 ** 20;

export const fixture = (name: string) => new URL(`fixtures/${name}.mjs`, import.meta.url);

/** A count that the environment may raise for a long run. */
export function countFrom(variable: string, fallback: number) {
  const count = Number(process.env[variable] ?? fallback);
  if (!Number.isInteger(count) || count < 1) throw new RangeError(`${variable} must be a positive integer`);
  return count;
}

/** Runs a script that must end by itself with status 0, and parses the JSON that it prints. */
export async function reportOf(script: URL, options: ScriptOptions) {
  const { status, signal, stdout, stderr } = await runScript(script, {
    nodeArgs: ['--expose-gc'],
    ...options,
  });
  expect({ status, signal }, stdout + stderr).toEqual({ status: 0, signal: null });
  return JSON.parse(stdout);
}

/** Collects garbage until the device's statistics match. */
export const statsReach = (device, expected) => afterCollection(() => device.stats()).toMatchObject(expected);
