import type { DeviceBuffer, Stream } from 'gpu-streams';
import { loadOps, type Ops } from 'gpu-streams/ops';
import { defineSuite, timePer } from '../harness/index.js';

type Operation = 'convert' | 'softmax' | 'normalize' | 'poolTokens' | 'topK';

/** Pictures, the logits of ImageNet and of GPT-2, the states and vectors of BERT, and the scores of a search. */
const CASES: readonly [Operation, 'u8' | 'f16' | 'f32', number[], k?: number][] = [
  ['convert', 'u8', [256, 3, 224, 224]],
  ['convert', 'f32', [256, 3, 224, 224]],
  ['convert', 'f32', [256, 384]],
  ['softmax', 'f16', [256, 1000]],
  ['softmax', 'f32', [32, 50257]],
  ['normalize', 'f16', [256, 384]],
  ['poolTokens', 'f16', [256, 64, 384]],
  ['poolTokens', 'f32', [1, 512, 768]],
  ['topK', 'f16', [256, 1000], 5],
  ['topK', 'f32', [32, 50257], 50],
  ['topK', 'f32', [16, 1_000_000], 10],
];

const IMAGE_NET = { mean: [123.7, 116.3, 103.5], std: [58.4, 57.1, 57.4] };

function callOf(
  ops: Ops,
  stream: Stream,
  operation: Operation,
  x: DeviceBuffer,
  mask: DeviceBuffer,
  k: number,
) {
  const scaling = x.dtype === 'u8' ? IMAGE_NET : undefined;
  return {
    convert: () => ops.convert(stream, x, 'f16', scaling).close(),
    softmax: () => ops.softmax(stream, x).close(),
    normalize: () => ops.normalize(stream, x).close(),
    poolTokens: () => ops.poolTokens(stream, x, mask, 'mean').close(),
    topK() {
      const { values, indices } = ops.topK(stream, x, k);
      values.close();
      indices.close();
    },
  }[operation];
}

export default defineSuite({
  title: "The operations at a model's usual sizes, against PyTorch's",
  async run(bench) {
    const { device } = bench;
    const isCuda = device.info.backend === 'cuda';
    const ops = await loadOps(device);
    const torch = await bench.python('PyTorch', 'ops_torch.py', { args: [isCuda ? device.info.id : 'cpu'] });
    using stream = device.createStream();
    for (const [operation, dtype, full, k = 0] of CASES) {
      const shape = isCuda && !bench.quick ? full : full.with(0, 1);
      const length = shape.reduce((total, size) => total * size);
      const count = bench.quick ? 2 : length > 2 ** 23 ? 20 : 200;
      using floats = stream.upload(
        new Float32Array(length).map(() => 16 * Math.random()),
        { shape },
      );
      using x = ops.convert(stream, floats, dtype);
      using mask = device.alloc('i64', shape.slice(0, 2));
      await stream.fill(mask, 1);
      const call = callOf(ops, stream, operation, x, mask, k);
      const title = `${operation} of ${dtype} [${shape.join(', ')}]${k ? `, k = ${k}` : ''}`;
      const result = await bench.compare({
        title,
        metrics: { time: 'µs a call' },
        warmUps: 5,
        rounds: 9,
        contestants: {
          'gpu-streams': async () => ({
            time: await timePer(count, () => {
              for (let i = 0; i < count; i++) call();
              return stream.synchronize();
            }),
          }),
          PyTorch: torch?.round('time', count, operation, dtype, JSON.stringify(shape), k),
        },
      });
      const ratio = result('gpu-streams', 'time').median / result('PyTorch', 'time').median;
      bench.target(`${title}, time over PyTorch`, ratio, { atMost: 1 });
    }
  },
});
