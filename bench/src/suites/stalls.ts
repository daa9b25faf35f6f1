import { ok, strictEqual } from 'node:assert';
import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Device, GpuEvent } from 'gpu-streams';
import { defineSuite } from '../harness/index.js';
import { checkSame, fillWithPattern, MIB } from '../support/data.js';
import { loadWorkload, type Workload } from '../support/workload.js';

interface Scene {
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

function borrowedWrite(Memory: typeof ArrayBuffer | typeof SharedArrayBuffer) {
  return async ({ device, length }: Scene): Promise<Cause> => {
    const data = fillWithPattern(new Uint32Array(new Memory(length * 4)));
    const buffer = await device.allocAsync('u32', length);
    const stream = device.defaultStream;
    await stream.fill(buffer, 0);
    return {
      provoke: () => stream.write(buffer, data, { borrow: true }),
      async check() {
        checkSame(await stream.read(buffer.subarray(length - 1024, length)), data.subarray(-1024));
        buffer.close();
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

const causes: Record<string, (scene: Scene) => Promise<Cause>> = {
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

  'a large write borrowed from an ArrayBuffer': borrowedWrite(ArrayBuffer),
  'a large write borrowed from a SharedArrayBuffer': borrowedWrite(SharedArrayBuffer),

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

/** The longest time in milliseconds between two turns of the event loop while `task` runs. Calls `tick` each millisecond. */
async function longestHold(task: () => Promise<unknown>, tick: () => void): Promise<number> {
  let longest = 0;
  let lastTurn = performance.now();
  const endTurn = () => {
    const now = performance.now();
    longest = Math.max(longest, now - lastTurn);
    lastTurn = now;
  };
  let watcher = setImmediate(function watch() {
    endTurn();
    watcher = setImmediate(watch);
  });
  const ticker = setInterval(tick, 1);
  try {
    await task();
    endTurn();
    return longest;
  } finally {
    clearImmediate(watcher);
    clearInterval(ticker);
  }
}

export default defineSuite({
  title: 'The longest hold of the event loop, with a 500 ms kernel running and launches going on',
  async run(bench) {
    const { device } = bench;
    const work = await loadWorkload(device);
    const largeMib = bench.quick ? 16 : 256;
    const scene = { device, work, length: (largeMib * MIB) / 4 };
    using side = device.createStream();
    using sideSum = work.newSum();
    await work.accumulate(side, sideSum);
    await work.checkSum(1, sideSum);

    for (const [name, setUp] of Object.entries(causes)) {
      const title = `Event loop held by ${name.replace('large', `${largeMib} MiB`)}`;
      await bench.attempt(title, async () => {
        const cause = await setUp(scene);
        globalThis.gc?.(); // The garbage of setting up is not this cause's.
        await sleep(20);
        let launches = 0;
        const hold = await longestHold(
          () => {
            const kernel = work.spin(500);
            return Promise.all([kernel, cause.provoke(kernel)]);
          },
          () => {
            work.accumulate(side, sideSum);
            launches++;
          },
        ).finally(() => work.checkSum(launches, sideSum));
        await cause.check?.();
        bench.target(title, hold, { atMost: 5, unit: 'ms' });
      });
    }
    await work.checkSpins();
  },
});
