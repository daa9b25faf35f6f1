import { ok } from 'node:assert';
import { join } from 'node:path';
import type { DeviceBuffer } from 'gpu-streams';
import { loadModel, probeRuntimes } from 'gpu-streams/models';
import { type Bench, CORE, defineSuite, measureEach, type Peer } from '../harness/index.js';
import { startCudaPeer } from '../support/floor.js';
import { awaitedRuns, awaitedRunsInto, meetNewShapes, WARM_UP_RUNS } from '../support/model-runs.js';
import { makeModels, relativeError } from '../support/models.js';

const PYTHON = ['Python, bound buffers', 'Python, bound buffers and its CUDA graph'] as const;

async function measure(bench: Bench, path: string, tf32: boolean, python: Peer | undefined): Promise<void> {
  const ort = await import('onnxruntime-node');
  await using model = await loadModel(bench.device, path, { tf32 });
  using stream = bench.device.createStream();
  // onnxruntime-node has no setting for TF32, which is the runtime's default.
  const session = tf32
    ? await ort.InferenceSession.create(path, { executionProviders: ['cuda'] })
    : undefined;

  for (const [batch, tokens, count] of [
    [1, 16, 200],
    [256, 64, 15],
  ] as const) {
    const shape = [batch, tokens];
    const arrays = [(i: number) => 1000 + i, () => 1, () => 0].map((valueAt) =>
      BigInt64Array.from({ length: batch * tokens }, (_, i) => BigInt(valueAt(i))),
    );
    const inputs = arrays.map((array) => stream.upload(array, { shape }));
    const byName = <T>(make: (data: BigInt64Array) => T) =>
      Object.fromEntries(model.inputs.map(({ name }, i) => [name, make(arrays[i] as BigInt64Array)]));
    const [ours, feeds] = [
      byName((data) => ({ data, shape })),
      byName((data) => new ort.Tensor('int64', data, shape)),
    ];

    const wanted = await python?.call<number[]>('prepare', path, batch, tokens, Number(tf32));
    using states = (await model.run(stream, inputs))[0] as DeviceBuffer<'f32'>;
    if (wanted)
      ok(relativeError(await stream.read(states), wanted) < 1e-3, "the result differs from Python's");

    await awaitedRuns(model, stream, inputs, batch === 1 && !bench.quick ? WARM_UP_RUNS : 3);
    const title = `MiniLM in ${tf32 ? 'TF32' : 'f32'}, ${batch} x ${tokens}, each run awaited`;
    const result = await bench.compare({
      title,
      rounds: 5,
      metrics: { time: 'µs a run', CPU: CORE },
      contestants: {
        'gpu-streams': () => awaitedRuns(model, stream, inputs, count),
        'gpu-streams, into': () => awaitedRunsInto(model, stream, inputs, count),
        [PYTHON[0]]: python?.round('runs', count, 0),
        [PYTHON[1]]: python?.round('runs', count, 1),
        'gpu-streams, from arrays to arrays': () => measureEach(count, () => model.predict(ours)),
        'onnxruntime-node, from arrays to arrays':
          session && (() => measureEach(count, () => session.run(feeds))),
      },
    });
    const best = Math.min(...PYTHON.map((name) => result(name, 'time').median));
    bench.target(`${title}, over Python's best`, result('gpu-streams', 'time').median / best, {
      atMost: 1.1,
    });
    for (const input of inputs) input.close();
  }
  await session?.release();
  const sets = Array.from({ length: 40 }, (_, i) => model.inputs.map(() => [i + 2, i + 2]));
  if (!tf32) await meetNewShapes(bench, 'MiniLM', model, sets);
}

export default defineSuite({
  title: 'The trained all-MiniLM-L6-v2 as ONNX on CUDA, against onnxruntime-gpu and onnxruntime-node',
  timeoutSeconds: 300,
  async run(bench) {
    if (bench.device.info.backend !== 'cuda') return bench.absent('ONNX on CUDA', 'it needs a CUDA device');
    const provider = (await probeRuntimes({ cuda: true })).find(({ name }) => name === 'onnxruntime-cuda');
    if (!provider?.available) return bench.absent('ONNX on CUDA', provider?.detail ?? '');
    const folders = await makeModels(bench, 'hub', 'minilm');
    if (!folders) return;
    const python = await startCudaPeer(bench, 'onnxruntime-gpu', 'models_onnx.py');
    for (const tf32 of [false, true])
      await measure(bench, join(folders.minilm, 'onnx/model.onnx'), tf32, python);
  },
});
