// Small runs on CUDA are replayed as graphs, and nothing but their speed shows it.
import { join } from 'node:path';
import { loadModel } from 'gpu-streams/models';
import { expect, test } from 'vitest';
import { bytesOf, range } from '../conformance/support/rig.ts';
import { openForTest } from '../support/devices.ts';
import { allContentsOf, fetchMinilm, hasCudaProvider, mixedCase, tensor, withModels } from './support.ts';

const MIB = 2 ** 20;
const minilm = hasCudaProvider ? await fetchMinilm() : undefined;

await withModels('replay', ['onnx-cuda', 'cuda'], ['mixed', 'noisy'], ({ setUp }) => {
  async function expectRight(model, stream, ...sizes) {
    const { inputs, expected } = mixedCase(stream, ...sizes);
    expect(await allContentsOf(stream, await model.run(stream, inputs))).toEqual(expected);
  }

  test.for([
    [{}, 4],
    [{ replay: false }, 0],
  ])('with %j, takes over after two runs', async ([options, replays]) => {
    const { model, stream } = await setUp('mixed', options);
    for (const seed of range(6)) await expectRight(model, stream, 3, 2, seed);
    expect(model.stats()).toMatchObject({ runs: 6, replays });
  });

  test('serves the first run after prepare, which appears in a trace', async () => {
    const { model, stream, device } = await setUp();
    await model.prepare([[3, 4], [3, 2], [3]]);
    const recording = device.startTrace();
    await expectRight(model, stream);
    expect((await recording.stop()).spans.filter(({ name }) => name.startsWith('model.'))).toHaveLength(1);
    expect(model.stats()).toMatchObject({ replays: 1, graphs: 1 });
  });

  test('keeps the runs of eight streams and five shapes apart', async () => {
    const { model, device } = await setUp();
    const pool = device.createPool({ streams: 8 });
    await Promise.all(
      range(600, (seed) => pool.run((stream) => expectRight(model, stream, 1 + (seed % 5), 4, seed))),
    );
    expect(model.stats().replays).toBeGreaterThan(500);
  });

  test('is not used for random numbers', async () => {
    const { model, stream } = await setUp('noisy');
    const seen = new Set();
    for (const _ of range(6))
      seen.add(`${await stream.read((await model.run(stream, [tensor(stream, 'f32', [8])]))[0])}`);
    expect([seen.size, model.stats().replays]).toEqual([6, 0]);
  });

  test('gives its graphs and memory back at a trim, and goes on', async () => {
    const { model, stream, device } = await setUp();
    for (const seed of range(3)) await expectRight(model, stream, 3, 2, seed);
    const before = model.stats();
    await device.trim();
    expect([before.graphs, model.stats().graphs]).toEqual([1, 0]);
    expect(model.stats().deviceBytes).toBeLessThanOrEqual(before.deviceBytes);
    for (const seed of range(3)) await expectRight(model, stream, 3, 2, seed);
    expect(model.stats().replays).toBe(3);
  });
});

for (const [target, name, shapesOf] of [
  ['onnx-cuda', 'mixed', (batch, length) => [[batch, 4], [batch, length], [batch]]],
  ['cuda', 'recorded', (batch, length) => [[batch, length, 2], [length], [batch, length], [1]]],
]) {
  await withModels('replay', target, [name], ({ setUp }) => {
    test('holds bounded memory over ten thousand shapes, and still takes up a frequent one', async () => {
      const { model } = await setUp();
      await model.prepare(range(10_000, (i) => shapesOf(1 + (i % 100), 1 + Math.floor(i / 100))));
      expect(model.stats()).toMatchObject({ runs: 20_000, graphs: 128 });
      await model.prepare(range(20, () => shapesOf(101, 1)));
      expect(model.stats().replays).toBeGreaterThan(20);
      expect(model.stats().graphs).toBeLessThanOrEqual(2 * 128);
      expect(model.stats().deviceBytes).toBeLessThanOrEqual(64 * MIB);
    });
  });
}

await withModels(
  'replay',
  'onnx-cuda',
  ['joined', 'resnet18', 'reshaped', 'hosted', 'nonzero'],
  ({ info, paths, setUp }) => {
    /** Runs a model with and without replay on each batch size in turn, and gives how many runs were replayed. */
    async function expectSameBits(path, sizes, inputsOf) {
      const device = await openForTest(info);
      const stream = device.defaultStream;
      const models = [await loadModel(device, path), await loadModel(device, path, { replay: false })];
      for (const [seed, size] of sizes.entries()) {
        const inputs = inputsOf(stream, size, seed);
        const results = [];
        for (const model of models)
          results.push(bytesOf(await stream.read((await model.run(stream, inputs))[0])));
        expect(results[0].equals(results[1]), `run ${seed}, of ${size}`).toBe(true);
      }
      return models[0].stats().replays;
    }

    const waves =
      (...row) =>
      (stream, size, seed) => [tensor(stream, 'f32', [size, ...row], (i) => Math.sin(i + seed))];

    test('gives the same bits when the runtime uploads sizes, and replaces memory of its own', async () => {
      const sizes = [2, 2, 2, 3, 3, 3, 2, 700_000, 2, 3, 2, 3, 2, 3];
      expect(await expectSameBits(paths.joined, sizes, waves(4))).toBeGreaterThan(4);
    });

    test('gives the same bits for convolutions whose shapes alternate', async () => {
      const sizes = [1, 1, 1, 2, 2, 1, 2, 3, 1, 2, 1, 2];
      expect(await expectSameBits(paths.resnet18, sizes, waves(3, 224, 224))).toBeGreaterThan(2);
    });

    test.for(['model.onnx', 'model_quantized.onnx'])(
      "gives the same bits for the trained MiniLM's %s",
      async (file, { skip }) => {
        skip(!minilm, 'all-MiniLM-L6-v2 cannot be downloaded');
        const tokens = (stream, size, seed) =>
          [(i) => 1000 + 7 * i + seed, () => 1, (i) => i % 2].map((valueAt) =>
            tensor(stream, 'i64', [size, 16], valueAt),
          );
        const replays = await expectSameBits(
          join(minilm, 'onnx', file),
          range(15, (i) => [1, 8, 3][i % 3]),
          tokens,
        );
        expect(replays).toBe(file === 'model.onnx' ? 9 : 0);
      },
    );

    test.for([
      [
        'reshaped',
        (n) => [
          ['f32', [8], () => 1],
          ['i64', [1], () => n],
        ],
        (n) => [8 * n],
      ],
      ['hosted', (n) => [['f32', [1, 2, 2], (i) => [n, 0, 0, -2][i]]], (n) => [-2 * n]],
      ['nonzero', (n) => [['i32', [9], (i) => Number(i === n)]], (n) => [n]],
    ])('is not used for %s, whose work on the host depends on its data', async ([name, inputsOf, wanted]) => {
      const { model, stream } = await setUp(name);
      for (const n of range(8, (i) => i + 1)) {
        const [output] = await model.run(
          stream,
          inputsOf(n).map((input) => tensor(stream, ...input)),
        );
        expect(Array.from(await stream.read(output), Number)).toEqual(wanted(n));
      }
      expect(model.stats().replays).toBe(0);
    });
  },
);
