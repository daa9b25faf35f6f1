import { expect, onTestFinished, test, vi } from 'vitest';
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
  '%s warns once of a misspelt option, and of no real one',
  async ([name, options]) => {
    const pool = (await openForTest()).createPool();
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const call = (given) => gpuRx[name](pool, ...(name === 'mapIterableGpu' ? [[]] : []), String, given);
    call(options);
    expect(warn).not.toHaveBeenCalled();
    call({ ondrop() {} });
    call({ ondrop() {} });
    expect(warn.mock.calls.map(([message]) => message)).toEqual([
      `${name} ignores the unknown option 'ondrop'. Did you mean onDrop?`,
    ]);
  },
);
