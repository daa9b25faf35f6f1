import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createNpyWriter, DataLoader, loadTensors, saveTensors } from 'gpu-streams/data';
import { beforeEach, expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';

const { Float16Array } = globalThis;
const bitsOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);
const halves = (length) => Float16Array.from({ length }, (_, index) => (index % 2039) - 1000.5);

beforeEach(({ skip }) => skip(!Float16Array, 'Float16Array needs Node 24'));

onEachDevice('Float16Array', ({ open }) => {
  test.for([
    { length: 3, borrow: false },
    { length: 3_000_001, borrow: false },
    { length: 3_000_001, borrow: true },
  ])('is written and read into, with $length elements and borrow $borrow', async ({ length, borrow }) => {
    const device = await open();
    const values = halves(length + 1).subarray(1);
    const buffer = device.alloc('f16', length);
    device.defaultStream.write(buffer, values, { borrow });
    expect(bitsOf(await device.defaultStream.read(buffer)).equals(bitsOf(values))).toBe(true);
    const into = new Float16Array(new SharedArrayBuffer(2 * length));
    expect(await device.defaultStream.read(buffer, { into })).toBe(into);
    expect(bitsOf(into).equals(bitsOf(values))).toBe(true);
  });

  test('keeps the values that it had at the call, when the stream is busy', async () => {
    const device = await open();
    const [stream, values, buffer] = [device.defaultStream, halves(5), device.alloc('f16', 5)];
    stream.addCallback(() => {});
    stream.write(buffer, values);
    values.fill(0);
    expect(await stream.read(buffer, { into: new Float16Array(5) })).toEqual(halves(5));
  });

  test('is uploaded as f16', async () => {
    const stream = (await open()).defaultStream;
    const buffer = stream.upload(halves(5));
    expect(buffer.dtype).toBe('f16');
    expect(await stream.read(buffer, { into: new Float16Array(5) })).toEqual(halves(5));
  });

  test('is a pattern for fill', async () => {
    const device = await open();
    const buffer = device.alloc('f16', 4);
    device.defaultStream.fill(buffer, Float16Array.of(1.5, -2));
    expect([...(await device.defaultStream.read(buffer, { into: new Float16Array(4) }))]).toEqual([
      1.5, -2, 1.5, -2,
    ]);
  });

  test("is a field of a loader's samples", async () => {
    const device = await open();
    const source = {
      length: 2,
      fields: { x: { dtype: 'f16', shape: [2] } },
      get: (i) => ({ x: Float16Array.of(i + 0.5, -3) }),
    };
    await using loader = new DataLoader(source, { device, batchSize: 2 });
    const values = [];
    for await (const { data } of loader) {
      values.push(...(await device.defaultStream.read(data.x, { into: new Float16Array(4) })));
    }
    expect(values).toEqual([0.5, -3, 1.5, -3]);
  });
});

test('a Float16Array is saved bit for bit', async () => {
  const [tensors, npy] = ['x.safetensors', 'x.npy'].map((name) => join(scratchFolder(), name));
  const values = halves(4);
  await saveTensors(tensors, { values });
  const loaded = (await loadTensors(tensors)).values;
  expect([loaded.dtype, bitsOf(loaded.data)]).toEqual(['f16', bitsOf(values)]);

  const writer = await createNpyWriter(npy, { dtype: 'f16', shape: [1, 4] });
  await writer.write([0], values);
  await writer.close();
  expect(readFileSync(npy).subarray(-values.byteLength)).toEqual(bitsOf(values));
});
