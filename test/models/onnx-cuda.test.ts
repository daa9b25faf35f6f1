// What is particular to ONNX Runtime's CUDA provider.
import { expect, test } from 'vitest';
import { eventually, failureOf, gpuError, range, staysPending } from '../conformance/support/rig.ts';
import { testKernels } from '../support/kernels.ts';
import { mixedCase, tensor, withModels } from './support.ts';

const MIB = 2 ** 20;

await withModels('the provider', 'onnx-cuda', ['product', 'outer', 'hosted', 'mixed'], ({ setUp }) => {
  const identity = (stream) => tensor(stream, 'f32', [256, 256], (i) => Number(i % 257 === 0));

  test.for([
    [{}, 1 + 2 ** -12],
    [{ tf32: true }, 1],
  ])('with %j, a product by the identity gives %d', async ([options, wanted]) => {
    const { model, stream } = await setUp('product', options);
    const [product] = await model.run(stream, [
      tensor(stream, 'f32', [256, 256], () => 1 + 2 ** -12),
      identity(stream),
    ]);
    expect(new Set(await stream.read(product))).toEqual(new Set([wanted]));
  });

  test('takes and fills views at an odd offset', async () => {
    const { model, stream } = await setUp('product', { replay: false });
    const odd = (shape) =>
      tensor(stream, 'f32', [65_537], (i) => i - 1)
        .subarray(1)
        .reshape(shape);
    for (const _ of range(2)) {
      const into = [odd([256, 256]), odd([2, 1024, 4, 8])];
      model.run(stream, [odd([256, 256]), identity(stream)], { into });
      expect((await stream.read(into[1])).subarray(7, 10)).toEqual(Float32Array.of(7, 8192, 8193));
    }
  });

  test('says which operators run on the CPU', async () => {
    expect((await setUp('hosted')).model.cpuOperators).toEqual(['Det']);
    expect((await setUp('product')).model.cpuOperators).toEqual([]);
    expect((await setUp('hosted', { provider: 'cpu' })).model.cpuOperators).toBeNull();
  });

  test("does not make the model's thread wait for the stream, even to check indices", async () => {
    const { model, stream, other, device } = await setUp('mixed', { replay: false });
    const { busy } = await testKernels(device);
    const [first, second] = [stream, other].map((own) => mixedCase(own).inputs);
    await model.run(stream, first);
    await model.run(other, second);
    const kernel = busy(stream, 3000);
    const runs = [model.run(stream, first), model.run(other, second)];
    await eventually(() => model.stats().runs).toBe(4);
    expect(await staysPending(kernel)).toBe(true);
    await Promise.all(runs);
  });

  test('holds the memory of its largest run, until a trim', async () => {
    const { model, device } = await setUp('outer', { replay: false });
    await model.prepare(range(64, (i) => [128 * (i + 1)]));
    // ReduceMax takes a workspace of twice its input.
    const square = 4 * 8192 ** 2;
    expect(model.stats().deviceBytes).toBeGreaterThanOrEqual(square);
    expect(model.stats().deviceBytes).toBeLessThan(3 * square + 64 * MIB);
    await device.trim();
    expect(model.stats().deviceBytes).toBeLessThanOrEqual(8 * MIB);
  });

  test('fails a run that finds no memory, and goes on', async () => {
    const { model, stream, device } = await setUp('outer');
    expect(await failureOf(model.run(stream, [device.alloc('f32', 2 ** 20)]))).toEqual(
      gpuError('OUT_OF_MEMORY'),
    );
    const [y] = await model.run(stream, [tensor(stream, 'f32', [3], (i) => i)]);
    expect([...(await stream.read(y))]).toEqual([0, 2, 4]);
  });
});
