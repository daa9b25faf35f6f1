import { ok, rejects, strictEqual } from 'node:assert';
import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { type Device, type GpuEvent, openDevice } from 'gpu-streams';
import { checkSame, fillWithPattern, MIB } from './data.js';
import type { Workload } from './workload.js';

export interface Scene {
  device: Device;
  /** The long kernel runs on this workload's stream. */
  work: Workload;
  /** The size of the large transfers, in words. */
  length: number;
}

/** Something that could hold the event loop, set up and ready. Only `provoke` is measured. */
interface Cause {
  provoke(kernel: GpuEvent): unknown;
  check?(): unknown;
}

function largeWrite(Memory: typeof ArrayBuffer | typeof SharedArrayBuffer, borrow: boolean) {
  return async ({ device, length }: Scene): Promise<Cause> => {
    const data = fillWithPattern(new Uint32Array(new Memory(length * 4)));
    const buffer = await device.allocAsync('u32', length);
    const stream = device.defaultStream;
    await stream.fill(buffer, 0);
    return {
      provoke: () => stream.write(buffer, data, { borrow }),
      async check() {
        checkSame(await stream.read(buffer.subarray(length - 1024, length)), data.subarray(-1024));
        buffer.close();
      },
    };
  };
}

function largeRead(into: boolean) {
  return async ({ device, length }: Scene): Promise<Cause> => {
    const buffer = await device.allocAsync('u32', length);
    await device.defaultStream.fill(buffer, 7);
    let values: Uint32Array | undefined = into ? new Uint32Array(length).fill(1) : undefined;
    return {
      async provoke() {
        values = await device.defaultStream.read(buffer, { into: values });
      },
      check() {
        strictEqual(values?.at(-1), 7);
        buffer.close();
      },
    };
  };
}

function allocationsAtLimit(calls: number) {
  return async ({ device }: Scene): Promise<Cause> => {
    const limited = await openDevice(device.info.id, { memoryLimit: MIB });
    const everything = limited.alloc('u8', MIB);
    const refused = () => rejects(limited.allocAsync('u8', 1024), { code: 'OUT_OF_MEMORY' });
    return {
      provoke: () => Promise.all(Array.from({ length: calls }, refused)),
      check() {
        everything.close();
        return limited.close();
      },
    };
  };
}

/** Device and page-locked buffers, and the device's live bytes without them. */
async function someBuffers(device: Device) {
  const liveWithout = device.stats().liveBytes;
  const buffers = Array.from({ length: 64 }, () => device.alloc('u8', MIB));
  for (let count = 0; count < 4; count++) buffers.push(await device.allocShared('u8', 4 * MIB));
  return { buffers, areFreed: () => device.stats().liveBytes <= liveWithout };
}

// These hold the event loop by design: the first copies its array before it returns, and the others collect garbage.
export const UNBORROWED = 'a large write that is not borrowed';
export const ONE_AT_LIMIT = 'one allocAsync call at memoryLimit';
export const MANY_AT_LIMIT = '50 allocAsync calls at memoryLimit';

/** By name. The word "large" stands for the size of the large transfers. */
export const causes: Record<string, (scene: Scene) => Promise<Cause>> = {
  'nothing else': async () => ({ provoke() {} }),

  '5,000 launches behind it, in bursts of 100': async ({ work }) => ({
    async provoke() {
      for (let burst = 0; burst < 50; burst++) {
        for (let launch = 0; launch < 100; launch++) work.accumulate();
        await nextTurn();
      }
      await work.stream.synchronize();
    },
    check: () => work.checkSum(5000),
  }),

  async 'a 16 MiB read behind it'({ device, work: { stream } }) {
    const data = fillWithPattern(new Uint32Array(4 * MIB));
    const buffer = device.alloc('u32', data.length);
    await stream.write(buffer, data);
    let values: Uint32Array;
    return {
      async provoke() {
        values = await stream.read(buffer);
      },
      check() {
        checkSame(values, data);
        buffer.close();
      },
    };
  },

  'a large write borrowed from an ArrayBuffer': largeWrite(ArrayBuffer, true),
  'a large write borrowed from a SharedArrayBuffer': largeWrite(SharedArrayBuffer, true),
  [UNBORROWED]: largeWrite(ArrayBuffer, false),
  'a large read': largeRead(false),
  'a large read into an ArrayBuffer': largeRead(true),

  [ONE_AT_LIMIT]: allocationsAtLimit(1),
  [MANY_AT_LIMIT]: allocationsAtLimit(50),

  async 'closing buffers'({ device }) {
    const { buffers, areFreed } = await someBuffers(device);
    return {
      provoke() {
        for (const buffer of buffers) buffer.close();
      },
      check: () => ok(areFreed(), 'the buffers are still live'),
    };
  },

  // A forced collection stops the world, as a real one does not, so this one is brought on by allocating.
  async 'garbage collection of buffers'({ device }) {
    const { buffers, areFreed } = await someBuffers(device);
    return {
      async provoke(kernel) {
        buffers.length = 0;
        const ballast: ArrayBuffer[] = [];
        while (!areFreed() && !kernel.query()) {
          ballast.push(new ArrayBuffer(8 * MIB));
          await sleep(2);
        }
        ok(areFreed(), 'the buffers were not collected while the kernel ran');
      },
    };
  },

  // A new name each time keeps the program out of every cache.
  compile: async ({ device }) => ({
    provoke: () => device.compile(`__kernel void k${randomUUID().slice(-12)}(__global int* x) { x[0] = 1; }`),
  }),

  async trim({ device }) {
    for (const buffer of (await someBuffers(device)).buffers) buffer.close();
    return { provoke: () => device.trim(), check: () => strictEqual(device.stats().cachedBytes, 0) };
  },
};
