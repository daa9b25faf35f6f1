import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { onEachDevice } from '../support/devices';
import { hold, testKernels } from '../support/kernels';
import { MiB } from './support';

const detach = (array) => structuredClone(array.buffer, { transfer: [array.buffer] });
const isAll = (array, value) => array.length > 0 && Buffer.alloc(array.length, value).equals(array);
const isTyped = (error) => ['TypeError', 'RangeError', 'GpuError'].includes(error.name);

/** The two ways in which a stream is late: its commands wait in the backlog, or in the driver. */
const DELAYS = {
  'a callback': (stream) => hold(stream).release,
  'a kernel'(stream, { busy }) {
    busy(stream, 30);
    return () => {};
  },
};

/** The ways in which JavaScript can take memory away from under an array. */
const THEFTS = {
  transferred: { make: (bytes) => new Uint8Array(bytes), take: detach },
  shrunk: {
    make: (bytes) => new Uint8Array(new ArrayBuffer(bytes, { maxByteLength: bytes })),
    take: (array) => array.buffer.resize(1),
  },
};

onEachDevice('host arrays', ({ open }) => {
  describe.for(Object.keys(DELAYS))('behind %s', (delay) => {
    async function lateStream(bytes) {
      const device = await open();
      const kernels = await testKernels(device);
      const stream = device.defaultStream;
      return { stream, buffer: device.alloc('u8', bytes), release: DELAYS[delay](stream, kernels) };
    }

    test.for([64, 20 * MiB])('a write of %i bytes has the values of the call', async (bytes) => {
      const { stream, buffer, release } = await lateStream(bytes);
      const refilled = new Uint8Array(bytes);
      const reads = [1, 2, 3].map((value) => {
        stream.write(buffer, refilled.fill(value));
        return stream.read(buffer);
      });
      detach(refilled.fill(0));
      release();
      expect((await Promise.all(reads)).map((values, i) => isAll(values, i + 1))).toEqual([true, true, true]);
    });

    test.for([
      { borrow: false, Memory: ArrayBuffer },
      { borrow: true, Memory: ArrayBuffer },
      { borrow: true, Memory: SharedArrayBuffer },
    ])(
      'a dropped source is not collected early (borrow $borrow, $Memory.name)',
      async ({ borrow, Memory }) => {
        const { stream, buffer, release } = await lateStream(8 * MiB);
        stream.write(buffer, new Uint8Array(new Memory(buffer.length)).fill(7), { borrow });
        globalThis.gc();
        await nextTurn();
        new Uint8Array(buffer.length).fill(9);
        release();
        expect(isAll(await stream.read(buffer), 7)).toBe(true);
      },
    );

    test.for(Object.keys(THEFTS))('an array %s under a pending copy fails that copy only', async (theft) => {
      const { make, take } = THEFTS[theft];
      const { stream, buffer, release } = await lateStream(20 * MiB);
      const [source, into] = [make(buffer.length).fill(7), make(buffer.length)];
      const written = stream.write(buffer, source, { borrow: true });
      take(source);
      release();
      await written.then(
        async () => expect(isAll(await stream.read(buffer), 7)).toBe(true),
        (error) => expect(error).toSatisfy(isTyped),
      );

      stream.fill(buffer, 8);
      const read = stream.read(buffer, { into });
      take(into);
      await expect(read).rejects.toSatisfy(isTyped);
      expect(isAll(await stream.read(buffer), 8)).toBe(true);
    });
  });

  test('an array that is already detached is refused at the call', async () => {
    const device = await open();
    const stream = device.defaultStream;
    using buffer = device.alloc('u8', 8);
    const gone = new Uint8Array(8);
    detach(gone);
    for (const call of [
      () => stream.write(buffer, gone),
      () => stream.fill(buffer, gone),
      () => stream.read(buffer, { into: gone }),
    ]) {
      await expect(async () => call()).rejects.toSatisfy(isTyped);
      expect(stream.pending).toBe(0);
    }
  });

  test('mapped arrays never show another buffer, however often an address is reused', async () => {
    const device = await open();
    const [pointers, kept] = [new Set(), new Map()];
    for (let round = 0; round < 300; round++) {
      const shared = await device.allocShared('u8', 4096);
      pointers.add(shared.pointer);
      const mapped = await device.defaultStream.mapBuffer(shared, 'write');
      const part = mapped.fill(round).subarray(8);
      if (round % 2) device.defaultStream.unmapBuffer(shared);
      shared.close();
      expect(part.length).toBe(round % 2 ? 0 : 4088);
      if (round % 20 === 0) kept.set(round % 256, part);
      if (round % 50 === 0) await nextTurn().then(globalThis.gc);
    }
    for (const [value, part] of kept) expect(new Set(part)).toEqual(new Set([value]));
    expect(pointers.size).toBeLessThan(300);
  });

  test('a mapped array that was moved elsewhere never reaches reused memory', async () => {
    const device = await open();
    const stream = device.defaultStream;
    const shared = await device.allocShared('u8', 4096);
    const mapped = await stream.mapBuffer(shared, 'write');
    // A byte stream takes over even a buffer that postMessage would refuse.
    const bytes = new ReadableStream({ type: 'bytes', start: (controller) => controller.enqueue(mapped) });
    const { value: moved } = await bytes.getReader().read();
    await stream.unmapBuffer(shared);
    shared.close();
    await device.trim();

    using next = await device.allocShared('u8', 4096);
    await stream.fill(next, 1);
    moved.fill(2);
    expect(isAll(await stream.read(next), 1)).toBe(true);
  });

  test.for([false, true])('a view with an offset moves only its own bytes (borrow %s)', async (borrow) => {
    const device = await open();
    using buffer = device.alloc('u16', 2);
    for (const Memory of [ArrayBuffer, SharedArrayBuffer]) {
      const host = new Uint16Array(new Memory(12));
      host.set([1, 2, 3, 4, 5, 6]);
      await device.defaultStream.write(buffer, host.subarray(1, 3), { borrow });
      await device.defaultStream.read(buffer, { into: host.subarray(3, 5) });
      expect([...host]).toEqual([1, 2, 3, 2, 3, 6]);
    }
  });
});
