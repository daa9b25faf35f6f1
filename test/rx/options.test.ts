import { expect, test } from 'vitest';
import { openForTest } from '../support/devices.ts';

const gpuRx = await import('gpu-streams/rx');

const COMMON = { priority: 1, onDrop() {}, onDiscard() {} };
const QUEUE = { ...COMMON, maxQueued: 1, overflow: 'dropOldest' };
const OPTIONS = {
  concatMapGpu: QUEUE,
  mergeMapGpu: { ...QUEUE, concurrency: 2 },
  switchMapGpu: COMMON,
  exhaustMapGpu: COMMON,
  latestMapGpu: COMMON,
  mapIterableGpu: { ...COMMON, ordered: false, prefetch: 1, signal: new AbortController().signal },
};

test.for(Object.entries(OPTIONS))(
  '%s refuses a misspelt option, and no real one',
  async ([name, options]) => {
    const pool = (await openForTest()).createPool();
    const call = (given) => gpuRx[name](pool, ...(name === 'mapIterableGpu' ? [[]] : []), String, given);
    call(options);
    expect(() => call({ ondrop() {} })).toThrow(
      new RegExp(`'ondrop' in the options of ${name}.* mean onDrop`),
    );
  },
);
