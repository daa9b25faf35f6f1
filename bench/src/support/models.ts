import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Bench } from '../harness/index.js';

const SCRIPTS = new URL('../../../scripts/', import.meta.url);

/** Compiling a model takes a minute or two the first time. */
export const FIRST_RUN_SECONDS = 600;

/** The folders of models that scripts/models/make.py makes, or undefined if no Python can make them. */
export async function makeModels<Name extends string>(
  bench: Bench,
  target: 'cuda' | 'hub' | 'onnx' | 'trained',
  ...names: Name[]
): Promise<Record<Name, string> | undefined> {
  if (target === 'cuda' && bench.device.info.backend !== 'cuda') {
    return void bench.absent('The models', 'they need a CUDA device');
  }
  const { CONDA_PREFIX } = await import(new URL('lib/conda.js', SCRIPTS).href);
  const args = [fileURLToPath(new URL('models/make.py', SCRIPTS)), target, ...names];
  let reason = '';
  for (const python of ['python3', ...(target === 'cuda' ? [] : [join(CONDA_PREFIX, 'bin/python')])]) {
    try {
      return JSON.parse((await promisify(execFile)(python, args)).stdout);
    } catch (error) {
      reason ||= String(error).trim().split('\n').at(-1) ?? '';
    }
  }
  return void bench.absent('The models', `python3 cannot make them: ${reason}`);
}

/** The longest time, in milliseconds, between two ticks of a 1 ms timer while `work` runs. */
export async function longestTick(work: () => Promise<unknown>): Promise<number> {
  const ticks = monitorEventLoopDelay({ resolution: 1 });
  ticks.enable();
  await sleep(3);
  await work();
  await sleep(3);
  ticks.disable();
  return ticks.max / 1e6;
}

/** The distance between two vectors, over the length of the second. */
export function relativeError(actual: ArrayLike<number>, expected: ArrayLike<number>): number {
  const differences = Array.from(expected, (value, i) => (actual[i] as number) - value);
  return Math.hypot(...differences) / Math.hypot(...Array.from(expected));
}
