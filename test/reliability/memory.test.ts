import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gpuError } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices';
import { hold, testKernels } from '../support/kernels';
import { MiB, statsReach } from './support';

const GiB = 2 ** 30;

onEachDevice('memory outlives its work', ({ info, open }) => {
  test('closing, collecting and trimming beside a long kernel do not wait for it', async () => {
    const device = await open();
    const { busy } = await testKernels(device);
    const closed = [device.alloc('u8', 32 * MiB), await device.allocShared('u8', 32 * MiB)];
    const dropped = [device.alloc('u8', 32 * MiB), await device.allocShared('u8', 32 * MiB)];
    using stream = device.createStream();
    const long = busy(stream, 2000);
    const waiters = Promise.all([long, stream.addCallback(() => {}), stream.synchronize()]);

    for (const buffer of closed) buffer.close();
    dropped.length = 0;
    globalThis.gc();
    await nextTurn();
    const trimmed = device.trim();
    for (let tick = 0; tick < 5; tick++) await sleep(10);
    expect(long.query()).toBe(false);

    await Promise.all([waiters, trimmed]);
    await statsReach(device, { liveBytes: 0 });
    await device.trim();
    expect(device.stats().cachedBytes).toBe(0);
  });

  test('a closed shared buffer lives until its last command ends, and is freed once', async () => {
    const device = await open();
    const { add } = await testKernels(device);
    const shared = await device.allocShared('u32', 256);
    using result = device.alloc('u32', 256);
    const { pointer, byteLength } = shared;
    const stream = device.createStream();
    (await stream.mapBuffer(shared, 'write')).fill(40);
    const gate = hold(stream);
    stream.unmapBuffer(shared);
    stream.launch(add, { threads: 256 }, [shared, 2, 256]);
    const copied = stream.copy(result, shared);
    shared.close();
    stream.close();

    await device.trim();
    expect(device.stats().liveBytes).toBe(2 * byteLength);
    using meanwhile = await device.allocShared('u32', 256);
    expect(meanwhile.pointer).not.toBe(pointer);
    await device.defaultStream.fill(meanwhile, 9);
    gate.release();
    await copied;
    shared.close();

    expect(await device.defaultStream.read(result)).toEqual(new Uint32Array(256).fill(42));
    expect(device.stats().liveBytes).toBe(2 * byteLength);
    using first = await device.allocShared('u32', 256);
    using second = await device.allocShared('u32', 256);
    expect(first.pointer).not.toBe(second.pointer);
  });

  test("a buffer that a failed command's error refers to is still collected", async () => {
    const device = await open();
    async function failOnNewBuffer() {
      const buffer = device.alloc('u32', 8);
      device.defaultStream.addCallback(() => Promise.reject(new Error('failed', { cause: buffer })));
      device.defaultStream.fill(buffer, 0);
      await device.defaultStream.synchronize().catch(() => {});
    }
    await failOnNewBuffer();
    await statsReach(device, { liveBytes: 0 });
  });

  test('a graph survives collections during and after its capture', async () => {
    const device = await open();
    const { add } = await testKernels(device);
    const stream = device.defaultStream;
    const total = device.alloc('u32', 8);
    stream.fill(total, 0);
    const graph = await device.capture((recorder) => {
      const dropped = device.alloc('u32', 8);
      recorder.copy(dropped, total);
      device.alloc('u32', 1024);
      globalThis.gc();
      recorder.launch(add, { threads: 8 }, [dropped, 5, 8]);
      recorder.copy(total, dropped);
    });
    await statsReach(device, { liveBytes: 2 * total.byteLength });

    for (let replay = 0; replay < 3; replay++) stream.launchGraph(graph);
    const values = stream.read(total);
    graph.close();
    total.close();
    using fresh = device.alloc('u32', 8);
    stream.fill(fresh, 1);
    expect(await values).toEqual(new Uint32Array(8).fill(15));
    expect(await stream.read(fresh)).toEqual(new Uint32Array(8).fill(1));
    await statsReach(device, { liveBytes: fresh.byteLength });
  });

  test('offsets and lengths past 2 GiB and 4 GiB are not cut to 32 bits', { tags: 'long' }, async ({
    skip,
  }) => {
    const device = await open();
    const bytes = 4 * GiB + MiB;
    skip(
      device.capabilities.maxAllocationBytes < bytes,
      `${info.id} cannot allocate more than 4 GiB at once`,
    );
    using buffer = device.alloc('u8', bytes);
    const stream = device.defaultStream;
    const offsets = [0, 2 * GiB - 1, 2 * GiB, 4 * GiB - 1, 4 * GiB, bytes - 1];
    const byteAt = (offset) => buffer.subarray(offset, offset + 1);
    for (const [i, offset] of offsets.entries()) {
      if (i % 2) stream.fill(byteAt(offset), i + 1);
      else stream.write(byteAt(offset), Uint8Array.of(i + 1));
    }

    const markers = await Promise.all(offsets.map((offset) => stream.read(byteAt(offset))));
    expect(markers.map(([marker]) => marker)).toEqual([1, 2, 3, 4, 5, 6]);
    const start = 2 * GiB - 1;
    const tail = await stream.read(buffer.subarray(start, bytes));
    expect(offsets.slice(1).map((offset) => tail[offset - start])).toEqual([2, 3, 4, 5, 6]);
  });

  test('negative, fractional and impossible sizes are range errors', async () => {
    const device = await open();
    using buffer = device.alloc('u8', 8);
    for (const size of [-1, 1.5, Number.NaN, 2 ** 53, Number.POSITIVE_INFINITY]) {
      expect(() => device.alloc('u8', size), `alloc ${size}`).toThrow(RangeError);
      expect(() => buffer.subarray(0, size), `subarray ${size}`).toThrow(RangeError);
    }
    expect(() => device.alloc('f64', [2 ** 32, 2 ** 32])).toThrow(RangeError);
    expect(() => buffer.subarray(2 ** 32, 2 ** 32 + 1)).toThrow(RangeError);
  });
});

async function expectWorking(device) {
  using buffer = await device.allocAsync('u32', MiB);
  device.defaultStream.fill(buffer, 3);
  expect(await device.defaultStream.read(buffer.subarray(MiB - 1, MiB))).toEqual(Uint32Array.of(3));
}

/** Allocates into `buffers`, without yielding, until that throws. */
function exhaust(device, bytes, buffers = []) {
  for (let total = 0; total <= device.info.memoryBytes; total += bytes)
    buffers.push(device.alloc('u8', bytes));
}

onEachDevice('out of memory', ({ info, open }) => {
  const memoryLimit = 16 * MiB;

  test('a synchronous loop that closes its buffers stays flat', async () => {
    const device = await open({ memoryLimit });
    for (let i = 0; i < 160; i++) device.alloc('u8', MiB + (i % 7)).close();
    expect(device.stats().liveBytes).toBe(0);
    expect(device.stats().cachedBytes).toBeLessThanOrEqual(memoryLimit);
  });

  test('one that does not gets an error, and recovers after a collection', async () => {
    const device = await open({ memoryLimit });
    expect(() => exhaust(device, MiB)).toThrow(gpuError('OUT_OF_MEMORY'));
    expect(device.stats().liveBytes).toBe(memoryLimit);
    await statsReach(device, { liveBytes: 0 });
    await expectWorking(device);
  });

  test.for([1, 5000])(
    'allocAsync waits for a closed buffer that %i commands still hold',
    async (commands) => {
      const device = await open({ memoryLimit });
      const { busy } = await testKernels(device);
      busy(device.defaultStream, 200);
      const most = device.alloc('u8', memoryLimit - MiB);
      for (let i = 0; i < commands; i++) device.defaultStream.fill(most.subarray(0, 1), 1);
      most.close();
      expect(() => device.alloc('u8', 2 * MiB)).toThrow(gpuError('OUT_OF_MEMORY'));
      await expectWorking(device);
    },
  );

  test.for(['alloc', 'allocAsync', 'allocShared'])(
    '%s refuses too much and leaves nothing behind',
    async (method) => {
      const [limited, unlimited] = [await open({ memoryLimit }), await open()];
      const tooMuch = new Map([
        [limited, memoryLimit + 1],
        [unlimited, unlimited.capabilities.maxAllocationBytes + 1],
      ]);
      for (const [device, bytes] of tooMuch) {
        await expect(async () => device[method]('u8', bytes)).rejects.toEqual(gpuError('OUT_OF_MEMORY'));
        expect(device.stats().liveBytes).toBe(0);
        await expectWorking(device);
      }
    },
  );

  test('the device works after its memory has really run out', async ({ skip }) => {
    skip(info.backend !== 'cuda', 'OpenCL drivers promise more memory than they have');
    skip(
      !process.env.GPU_STREAMS_TEST_FILL_MEMORY,
      'starves other users of the card: set GPU_STREAMS_TEST_FILL_MEMORY=1',
    );
    const device = await open();
    const buffers = [];
    try {
      expect(() => exhaust(device, GiB, buffers)).toThrow(gpuError('OUT_OF_MEMORY'));
      await expect(device.allocAsync('u8', 2 * GiB)).rejects.toEqual(gpuError('OUT_OF_MEMORY'));
    } finally {
      for (const buffer of buffers) buffer.close();
    }
    // No pooled block is this large, so the pool has to go back to the driver first.
    (await device.allocAsync('u8', 3 * GiB)).close();
    await expectWorking(device);
  });
});
