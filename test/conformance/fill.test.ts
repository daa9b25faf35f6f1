import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { bytesOf, held, range, rig } from './support/rig.ts';

const WIDTHS = [1, 2, 4, 8, 16, 32, 64, 128];
const GUARD = 0xee;

onEachDevice('fill', ({ open }) => {
  test('a value fills every element, in each dtype', async () => {
    const { device, stream, download } = await rig(open);
    for (const [dtype, value] of Object.entries({
      u8: 255,
      i8: -128,
      u16: 0xfedc,
      i16: -2,
      u32: 0xfedcba98,
      i32: -3,
      u64: 2n ** 64n - 2n,
      i64: -(2n ** 63n),
      f32: -1.5,
      f64: Math.PI,
    })) {
      const x = device.alloc(dtype, 5);
      stream.fill(x, value);
      expect(await download(x), dtype).toEqual(range(5, () => value));
    }
  });

  test('a number is rounded to the bits of an f16 or a bf16', async () => {
    const { device, stream, download } = await rig(open);
    for (const [dtype, value, bits] of [
      ['f16', -1.5, 0xbe00],
      ['f16', 0.1, 0x2e66],
      ['f16', 2 ** -24, 0x0001],
      ['f16', 1e6, 0x7c00],
      ['bf16', Math.PI, 0x4049],
    ]) {
      const x = device.alloc(dtype, 1);
      stream.fill(x, value);
      expect(await download(x), `${value} as ${dtype}`).toEqual([bits]);
    }
  });

  test.for(['alloc', 'allocShared'])(
    'patterns of 1 to 128 bytes start at the first byte of a view, whatever its alignment (%s)',
    async (method) => {
      const { device, stream } = await rig(open);
      const x = await device[method]('u8', 1024);
      for (const width of WIDTHS) {
        const pattern = Uint8Array.from(range(width, (i) => i + 1));
        for (const offset of [0, 1, 2, 3, 4, 8, 24, 127, 128]) {
          for (const repeats of [1, 2, 5]) {
            const end = offset + width * repeats;
            stream.fill(x, GUARD);
            stream.fill(x.subarray(offset, end), pattern);
            const expected = Buffer.alloc(1024, GUARD).fill(pattern, offset, end);
            const where = `${repeats} of ${width} bytes at ${offset}`;
            expect(bytesOf(await stream.read(x)).toString('hex'), where).toBe(expected.toString('hex'));
          }
        }
      }
    },
  );

  test('a wide pattern covers a large unaligned view', async () => {
    const { device, stream } = await rig(open);
    const bytes = 128 * 70_001;
    const view = device.alloc('u8', bytes + 1).subarray(1, bytes + 1);
    const pattern = Uint8Array.from(range(128));
    stream.fill(view, pattern);
    expect(Buffer.alloc(bytes, pattern).equals(await stream.read(view))).toBe(true);
  });

  test('the pattern is taken at the call', async () => {
    const { device, stream, download } = await rig(open);
    const x = device.alloc('f32', 4);
    const pattern = Float32Array.of(9, 0.5, -2).subarray(1);
    const gate = held(stream);
    stream.fill(x, pattern);
    pattern.fill(0);
    gate.release();
    expect(await download(x)).toEqual([0.5, -2, 0.5, -2]);
  });

  test('a pattern must be a power of two up to 128 bytes that divides the buffer', async () => {
    const { device, stream } = await rig(open);
    const x = device.alloc('u8', 768);
    for (const width of [0, 3, 6, 256]) {
      expect(() => stream.fill(x, new Uint8Array(width)), `${width} bytes`).toThrow(RangeError);
    }
    expect(() => stream.fill(x.subarray(0, 6), new Uint8Array(4))).toThrow(RangeError);
    expect(stream.pending).toBe(0);
  });

  test('a value that the dtype cannot hold is refused', async () => {
    const { device, stream } = await rig(open);
    const x = device.alloc('u8', 4);
    for (const value of [256, -1, 0.5])
      expect(() => stream.fill(x, value), String(value)).toThrow(RangeError);
    expect(() => stream.fill(x, '1')).toThrow(TypeError);
  });
});
