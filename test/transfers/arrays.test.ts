import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { held, rig } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';

/** The sizes at which a transfer changes its way of copying, and one byte to either side. */
const SIZES = [2 ** 14, 2 ** 15, 2 ** 17, 2 ** 19, 2 ** 21, 2 ** 23, 2 ** 25].flatMap((size) => [
  size - 1,
  size,
  size + 1,
]);

onEachDevice('ordinary arrays', ({ open }) => {
  test.for([
    { borrow: false, busy: false },
    { borrow: false, busy: true },
    { borrow: true, busy: false },
    { borrow: true, busy: true },
  ])('arrive whole at every size (borrow $borrow, busy stream $busy)', async ({ borrow, busy }) => {
    const { device, stream } = await rig(open);
    for (const size of SIZES) {
      using buffer = device.alloc('u8', size);
      const expected = randomBytes(size);
      const source = Buffer.concat([Buffer.alloc(3), expected]).subarray(3);
      const gate = busy ? held(stream) : undefined;
      stream.write(buffer, source, { borrow });
      if (!borrow) source.fill(0);
      const reads = [stream.read(buffer), stream.read(buffer, { into: Buffer.alloc(size + 5).subarray(5) })];
      gate?.release();
      expect(
        (await Promise.all(reads)).map((values) => expected.equals(values)),
        `${size} bytes`,
      ).toEqual([true, true]);
    }
  });

  test.for([4, 2 ** 14, 2 ** 23])(
    'a read of %i elements has an ArrayBuffer of its own, which can be transferred',
    async (length) => {
      const { device, stream } = await rig(open);
      const buffer = device.alloc('f32', length);
      stream.fill(buffer, 1.5);
      const values = await stream.read(buffer);
      expect([values.constructor, values.byteOffset, values.buffer.byteLength]).toEqual([
        Float32Array,
        0,
        4 * length,
      ]);
      const moved = structuredClone(values, { transfer: [values.buffer] });
      expect([values.length, moved.at(-1)]).toEqual([0, 1.5]);
    },
  );

  test('large writes that overlap in time keep their own values, after an earlier one has ended', async () => {
    const { device, stream } = await rig(open);
    const source = new Uint8Array(10 * 2 ** 20);
    const writeBehindGate = async (values) => {
      const gate = held(stream);
      const reads = values.map((value) => {
        const part = source.fill(value).subarray(value);
        const buffer = device.alloc('u8', part.length);
        stream.write(buffer, part);
        return stream.read(buffer);
      });
      gate.release();
      return (await Promise.all(reads)).map((read, i) => Buffer.alloc(read.length, values[i]).equals(read));
    };
    expect(await writeBehindGate([2])).toEqual([true]);
    expect(await writeBehindGate([1, 3, 4])).toEqual([true, true, true]);
    expect(source.every((value) => value === 4)).toBe(true);
  });

  test('an aborted read never gives its unfilled array, however late it is awaited', async () => {
    const { device, stream } = await rig(open);
    const controller = new AbortController();
    const gate = held(stream);
    const reading = stream.read(device.alloc('u8', 2 ** 16), { signal: controller.signal });
    controller.abort();
    gate.release();
    await stream.synchronize();
    await expect(reading).rejects.toBe(controller.signal.reason);
  });

  test('a borrowed write leaves its copy for later once the turn is used up', async () => {
    const { device, stream } = await rig(open);
    const source = new Uint8Array(2 ** 16);
    const buffer = device.alloc('u8', source.length);
    await stream.fill(buffer, 0);
    stream.write(buffer, source, { borrow: true });
    for (const end = performance.now() + 2; performance.now() < end; );
    stream.write(buffer, source, { borrow: true });
    source.fill(9); // This breaks the promise of `borrow`, which is the only way to see when the copy is made.
    expect((await stream.read(buffer))[0]).toBe(9);
  });
});
