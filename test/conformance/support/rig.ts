import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { hold, testKernels } from '../../support/kernels.ts';

/** A device with two streams. `upload` and `download` use a third, so they work while those two are held. */
export async function rig(open, options = {}) {
  const device = await open(options);
  const transfers = device.createStream();
  return {
    device,
    stream: device.createStream(),
    other: device.createStream(),
    async upload(values, dtype = 'u32') {
      const buffer = device.alloc(dtype, values.length);
      await transfers.write(buffer, Array.isArray(values) ? Uint32Array.from(values) : values);
      return buffer;
    },
    download: async (buffer) => [...(await transfers.read(buffer))],
  };
}

/** A rig with the shared test kernels. */
export async function kernelRig(open, options = {}) {
  const parts = await rig(open, options);
  return { ...parts, ...(await testKernels(parts.device)) };
}

/** Like `hold`, but lets go when the test ends, so that a failed test does not stall its device's close. */
export function held(stream) {
  const gate = hold(stream);
  onTestFinished(() => gate.release());
  return gate;
}

/**
 * The two places where a command can wait: in the library's backlog, behind a callback, and in the driver,
 * behind a kernel. Each delays a stream briefly, long enough for work that ignores it to get ahead.
 */
export const delays = [
  { behind: 'a callback', delay: ({ stream }) => stream.addCallback(() => sleep(20)) },
  { behind: 'a kernel', delay: ({ stream, busy }) => busy(stream, 20) },
];

/** Matches a GpuError by its code. */
export const gpuError = (code) => expect.objectContaining({ name: 'GpuError', code });

/** What a promise or an event rejects with. */
export const failureOf = (wait) =>
  Promise.resolve(wait).then(
    () => expect.unreachable('The wait succeeded'),
    (error) => error,
  );

/** Whether a promise or an event is still unsettled after a pause. */
export function staysPending(wait) {
  const settled = () => false;
  return Promise.race([Promise.resolve(wait).then(settled, settled), sleep(20, true)]);
}

export const range = (length, value = (index) => index) => Array.from({ length }, (_, index) => value(index));

export const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

/** Polls without waiting on the library, whose own waits could be what drives the work. */
export const eventually = (probe) => expect.poll(probe, { interval: 5, timeout: 20_000 });

/** Like `eventually`, with a garbage collection before each look. */
export const afterCollection = (probe) =>
  eventually(() => {
    globalThis.gc();
    return probe();
  });
