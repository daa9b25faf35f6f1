import { expect, test } from 'vitest';
import { gpuError, held, range, rig } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';

onEachDevice('everyday calls', ({ open }) => {
  test('upload makes a buffer of the array as it was at the call', async () => {
    const { stream, download } = await rig(open);
    const values = Float32Array.of(1, 2, 3, 4, 5, 6);
    const gate = held(stream);
    const [flat, shaped] = [stream.upload(values), stream.upload(values, { shape: [2, 3] })];
    values.fill(0);
    gate.release();
    expect([flat.dtype, flat.shape, shaped.shape]).toEqual(['f32', [6], [2, 3]]);
    expect(await download(shaped)).toEqual([1, 2, 3, 4, 5, 6]);
    expect(stream.upload(Uint16Array.of(1)).dtype).toBe('u16');
    expect(stream.upload(Uint16Array.of(1), { dtype: 'bf16' }).dtype).toBe('bf16');
    expect(await download(stream.upload(Buffer.from('ab')))).toEqual([97, 98]);
    expect(await download(stream.upload(new BigInt64Array(0)))).toEqual([]);
  });

  test('an upload that is refused leaves no buffer', async () => {
    const { device, stream } = await rig(open);
    const values = new Float32Array(6);
    expect(() => stream.upload([1, 2])).toThrow(/typed array/);
    expect(() => stream.upload(values, { dtype: 'u32' })).toThrow(TypeError);
    expect(() => stream.upload(values, { shape: [2, 2] })).toThrow(RangeError);
    stream.close();
    expect(() => stream.upload(values)).toThrow(gpuError('CLOSED'));
    expect(device.stats().liveBytes).toBe(0);
  });

  test('a view reads the same bytes as another dtype, and is ordered with its buffer', async () => {
    const { device, stream, download } = await rig(open);
    const floats = device.alloc('f32', [2, 2]);
    const [bits, bytes, wide] = ['u32', 'u8', 'f64'].map((dtype) => floats.view(dtype));
    expect([bits.shape, bytes.shape, wide.shape]).toEqual([
      [2, 2],
      [2, 8],
      [2, 1],
    ]);
    const gate = held(stream);
    stream.fill(floats, 1);
    const reading = download(bits);
    gate.release();
    expect(await reading).toEqual(Array(4).fill(0x3f80_0000));
    floats.close();
    expect(() => stream.fill(bits, 0)).toThrow(gpuError('CLOSED'));
  });

  test('a view must start and end on whole elements', async () => {
    const { device } = await rig(open);
    const bytes = device.alloc('u8', 10);
    expect(() => bytes.view('u32')).toThrow(RangeError);
    expect(() => bytes.subarray(2, 6).view('u32')).toThrow(/aligned/);
    expect(bytes.subarray(4, 8).view('u32').length).toBe(1);
    expect(() => bytes.view('float')).toThrow(TypeError);
  });

  test.for([
    ['u8', Uint8Array, { width: 3, height: 4, dstPitch: 5, srcPitch: 7 }, 1],
    ['u32', Uint32Array, { width: 3, height: 2, dstPitch: 3, srcPitch: 9 }, 3],
    ['f64', Float64Array, { width: 2, height: 5, dstPitch: 8, srcPitch: 4 }, 0],
    ['u16', Uint16Array, { width: 4, height: 3 }, 2],
    ['u8', Uint8Array, { width: 0, height: 3, dstPitch: 5, srcPitch: 7 }, 0],
  ])(
    'copy2D of %s copies the rows and nothing between them (case %#)',
    async ([, Values, layout, offset]) => {
      const { device, stream, download } = await rig(open);
      const { width, height, dstPitch = width, srcPitch = width } = layout;
      const src = stream.upload(Values.from(range(40, (i) => i + 1)));
      const wanted = range(40, () => 0);
      for (const i of range(width * height)) {
        const [row, column] = [Math.floor(i / width), i % width];
        wanted[offset + row * dstPitch + column] = offset + row * srcPitch + column + 1;
      }
      const [direct, replayed] = [stream.upload(new Values(40)), stream.upload(new Values(40))];
      stream.copy2D(direct.subarray(offset), src.subarray(offset), layout);
      stream.launchGraph(
        await device.capture((recorder) =>
          recorder.copy2D(replayed.subarray(offset), src.subarray(offset), layout),
        ),
      );
      expect([await download(direct), await download(replayed)]).toEqual([wanted, wanted]);
    },
  );

  test('copy2D moves a column within one buffer, but not onto itself', async () => {
    const { stream, download } = await rig(open);
    const matrix = stream.upload(Uint32Array.from(range(9)));
    const columns = (width) => ({ width, height: 3, dstPitch: 3, srcPitch: 3 });
    stream.copy2D(matrix, matrix.subarray(2), columns(1));
    expect(await download(matrix)).toEqual([2, 1, 2, 5, 4, 5, 8, 7, 8]);
    expect(() => stream.copy2D(matrix, matrix.subarray(1), columns(2))).toThrow(/overlap/);
  });

  test('copy2D refuses rows that do not fit', async () => {
    const { device, stream } = await rig(open);
    const [a, b] = [device.alloc('u32', 10), device.alloc('u32', 10)];
    for (const layout of [
      { width: 3, height: 4 },
      { width: 3, height: 2, dstPitch: 8 },
      { width: 3, height: 2, srcPitch: 2 },
      { width: -1, height: 1 },
    ])
      expect(() => stream.copy2D(a, b, layout), JSON.stringify(layout)).toThrow(RangeError);
    expect(() => stream.copy2D(a, b.view('f32'), { width: 1, height: 1 })).toThrow(TypeError);
    for (const layout of [undefined, { width: 1 }, { width: 1, height: 1, pitch: 2 }])
      expect(() => stream.copy2D(a, b, layout)).toThrow(TypeError);
    expect(stream.pending).toBe(0);
  });

  test('memoryInfo counts what the device holds', async () => {
    const { device } = await rig(open);
    const held = device.alloc('u8', 2 ** 26);
    const { free, total } = await device.memoryInfo();
    expect(total).toBe(device.info.memoryBytes);
    expect(free).toBeGreaterThan(0);
    expect(free).toBeLessThanOrEqual(total - held.byteLength);
    await device.close();
    await expect(device.memoryInfo()).rejects.toEqual(gpuError('CLOSED'));
  });
});
