// A module for dataset.map. What it does with a sample depends on that sample's first value.
import { threadId } from 'node:worker_threads';

export const [FAILS, MISFITS, STALLS, EXITS] = [1000, 1001, 1002, 1003];

const refilled = new Float64Array(2);

export default async function augment({ x }, { index, epoch, random }) {
  if (x[0] === FAILS) throw Object.assign(new RangeError('no good'), { code: 'E_SAMPLE' });
  if (x[0] === MISFITS) return { x: 'text' };
  if (x[0] === EXITS) process.exit(3);
  while (x[0] === STALLS);
  if (threadId === 0) return { x, noise: [random(), random()], index, epoch, threadId };
  refilled.set([random(), random()]);
  return { x, noise: refilled, index, epoch, threadId };
}
