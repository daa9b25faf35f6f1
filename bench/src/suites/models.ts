import { ok } from 'node:assert';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { DeviceBuffer, Stream } from 'gpu-streams';
import { loadModel, type Model } from 'gpu-streams/models';
import { type Bench, CORE, defineSuite, measurePer, type Peer, timePer } from '../harness/index.js';
import { startCudaPeer } from '../support/floor.js';
import { awaitedRuns, awaitedRunsInto, meetNewShapes, WARM_UP_RUNS } from '../support/model-runs.js';
import { FIRST_RUN_SECONDS, longestTick, makeModels, relativeError } from '../support/models.js';

const BATCH_SIZES = [1, 32, 256];
const ROUND_MICROSECONDS = 80_000;
const MATCHES = [
  ['one stream', 'PyTorch, the usual call'],
  ['one stream', 'PyTorch tuned, one stream'],
  ['two streams', 'PyTorch tuned, two streams'],
  ['one stream', 'PyTorch, its CUDA graph'],
] as const;

/** Fills the inputs of a batch with the samples that were saved beside the model, over and over. */
async function inputsOf(
  model: Model,
  folder: string,
  size: number,
  stream: Stream,
  tokens = 64,
): Promise<DeviceBuffer[]> {
  const inputs = model.inputs.map(async ({ dtype, shape }, i) => {
    const row = (shape ?? []).slice(1).map((length) => length ?? tokens);
    const buffer = await model.device.allocAsync(dtype ?? 'u8', [size, ...row]);
    const bytes = Buffer.alloc(buffer.byteLength, await readFile(join(folder, `input${i}.bin`)));
    await stream.write(
      buffer,
      dtype === 'f16' ? new Uint16Array(bytes.buffer) : new BigInt64Array(bytes.buffer),
    );
    return buffer;
  });
  return Promise.all(inputs);
}

/** Shares `count` runs among the streams. Each makes its own output, as a call from Python does. */
function runOn(streams: Stream[], model: Model, inputs: DeviceBuffer[], count: number): Promise<unknown> {
  const share = async (stream: Stream) => {
    for (let run = 0; run < count / streams.length; run++) {
      for (const output of await model.run(stream, inputs)) output.close();
    }
    await stream.synchronize();
  };
  return Promise.all(streams.map(share));
}

async function checkAgainstEager(model: Model, folder: string, inputs: DeviceBuffer[], stream: Stream) {
  const [output] = await model.run(stream, inputs);
  using result = output as DeviceBuffer<'f32'>;
  const row = await stream.read(result.rows(0, 1));
  const eager = new Float32Array(
    new Uint8Array(await readFile(join(folder, 'eager.bin'))).buffer,
    0,
    row.length,
  );
  ok(relativeError(row, eager) < 0.02, 'the result differs from that of eager PyTorch');
}

/** One sample, of 16 tokens for a text model. Python's graph has its input and output in place, unless it copies them. */
async function measureLatency(
  bench: Bench,
  title: string,
  model: Model,
  folder: string,
  torch: Peer | undefined,
) {
  using stream = bench.device.createStream();
  const inputs = await inputsOf(model, folder, 1, stream, 16);
  await bench.attempt('PyTorch', async () => torch?.call('prepare', folder, 1, 16));
  await awaitedRuns(model, stream, inputs, bench.quick ? 3 : WARM_UP_RUNS);
  const result = await bench.compare({
    title: `${title}, one sample, each run awaited`,
    rounds: 7,
    metrics: { time: 'µs a run', CPU: CORE },
    contestants: {
      'gpu-streams': () => awaitedRuns(model, stream, inputs, 300),
      'gpu-streams, into': () => awaitedRunsInto(model, stream, inputs, 300),
      'PyTorch, its CUDA graph': torch?.round('awaited_graph_runs', 300, 0),
      'PyTorch, its CUDA graph with copies': torch?.round('awaited_graph_runs', 300, 1),
    },
  });
  const ratio = result('gpu-streams', 'time').median / result('PyTorch, its CUDA graph', 'time').median;
  bench.target(`${title}, one awaited run over Python's replay`, ratio, { atMost: 1.2 });
  for (const input of inputs) input.close();
}

async function measure(bench: Bench, title: string, folder: string, torch: Peer | undefined): Promise<void> {
  using first = bench.device.createStream();
  using second = bench.device.createStream();
  let loaded: Model | undefined;
  const ticks = [
    await longestTick(async () => {
      loaded = await loadModel(bench.device, join(folder, 'model.pt2'));
    }),
  ];
  await using model = loaded as Model;

  for (const size of BATCH_SIZES) {
    const inputs = await inputsOf(model, folder, size, first);
    const run = (streams: Stream[], count: number) => runOn(streams, model, inputs, count);
    ticks.push(await longestTick(() => run([first, second], 16)));
    const count = 2 * Math.ceil(ROUND_MICROSECONDS / 2 / (await timePer(4, () => run([first], 4))));

    await checkAgainstEager(model, folder, inputs, first);
    await bench.attempt('PyTorch', async () => torch?.call('prepare', folder, size, 64));

    const name = `${title}, batches of ${size}${model.inputs.length > 1 ? ' x 64' : ''}`;
    const result = await bench.compare({
      title: name,
      rounds: 7,
      metrics: { time: 'µs a run', CPU: CORE },
      contestants: {
        'gpu-streams, one stream': () => measurePer(count, () => run([first], count)),
        'gpu-streams, two streams': () => measurePer(count, () => run([first, second], count)),
        'PyTorch, the usual call': torch?.round('usual_runs', count),
        'PyTorch tuned, one stream': torch?.round('tuned_runs', count, 1),
        'PyTorch tuned, two streams': torch?.round('tuned_runs', count, 2),
        'PyTorch, its CUDA graph': torch?.round('graph_runs', count),
      },
    });
    for (const [ours, theirs] of MATCHES) {
      const ratio = result(theirs, 'time').median / result(`gpu-streams, ${ours}`, 'time').median;
      bench.target(`${name}, speed on ${ours} over ${theirs}`, ratio, { atLeast: 0.97 });
    }
    for (const input of inputs) input.close();
  }

  await measureLatency(bench, title, model, folder, torch);
  const shapesOf = (size: number) =>
    model.inputs.map(({ shape }) => (shape ?? []).map((length) => length ?? size));
  await meetNewShapes(
    bench,
    title,
    model,
    Array.from({ length: 24 }, (_, i) => shapesOf(i + 2)),
  );

  const [loading, ...running] = ticks as [number, ...number[]];
  for (const [when, ms] of [
    ['loading', loading],
    ['running, first runs included', Math.max(...running)],
  ] as const) {
    bench.record(`${title}, longest gap of a 1 ms timer while ${when}`, 'ms', ms);
    bench.target(`${title}, the event loop while ${when}`, ms, { atMost: 5, unit: 'ms' });
  }
}

export default defineSuite({
  title: 'PyTorch models in f16, against the same .pt2 files called from Python',
  timeoutSeconds: FIRST_RUN_SECONDS,
  async run(bench) {
    const folders = await makeModels(bench, 'cuda', 'resnet50', 'bert');
    if (!folders) return;
    const torch = await startCudaPeer(bench, 'PyTorch', 'models_torch.py');
    await bench.attempt('ResNet-50', () => measure(bench, 'ResNet-50', folders.resnet50, torch));
    await bench.attempt('BERT', () => measure(bench, 'MiniLM-sized BERT', folders.bert, torch));
  },
});
