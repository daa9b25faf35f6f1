import { ok } from 'node:assert';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type DeviceBuffer, listDevices, openDevice } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';
import { CORE, defineSuite, measureEach } from '../harness/index.js';
import { longestTick, makeModels, relativeError } from '../support/models.js';

/** onnxruntime-node's threads spin for a while after a run, and would take a core from the next contestant. */
const SPIN_MS = 300;

export default defineSuite({
  timeoutSeconds: 240,
  title: 'An ONNX model on the CPU, against onnxruntime-node',
  async run(bench) {
    const cpu = (await listDevices()).find(({ kind }) => kind === 'cpu');
    if (!cpu) return bench.absent('ONNX on the CPU', 'there is no CPU device');
    const peer = await import('onnxruntime-node').catch(() => {});
    if (!peer) return bench.absent('onnxruntime-node', 'it is not installed');
    const folders = await makeModels(bench, 'onnx', 'resnet18');
    if (!folders) return;

    const path = join(folders.resnet18, 'model.onnx');
    await using device = await openDevice(cpu.id);
    await using model = await loadModel(device, path);
    const session = await peer.InferenceSession.create(path);
    const stream = device.defaultStream;

    for (const size of [1, 8]) {
      const shape = [size, 3, 224, 224];
      const pixels = new Float32Array(size * 3 * 224 * 224).map((_, i) => Math.sin(i));
      // All go from an array to an array, so the one on a stream includes a write and a read.
      const ours = async () =>
        (await model.predict({ image: { data: pixels, shape } })).logits?.data as Float32Array;
      const onStream = async () => {
        using image = await device.allocAsync('f32', shape);
        stream.write(image, pixels);
        const [output] = await model.run(stream, [image]);
        using logits = output as DeviceBuffer<'f32'>;
        return await stream.read(logits);
      };
      const theirs = async () =>
        (await session.run({ image: new peer.Tensor('float32', pixels, shape) })).logits
          ?.data as Float32Array;
      ok(relativeError(await ours(), await theirs()) < 1e-5);

      const count = bench.quick ? 1 : 16 / size;
      const round = (infer: () => Promise<unknown>) => async () => {
        await sleep(SPIN_MS);
        const gap = await longestTick(infer);
        const { time, CPU } = await measureEach(count, infer);
        return {
          time: time.map((microseconds) => microseconds / 1000),
          CPU,
          'longest gap of a 1 ms timer': gap,
        };
      };
      const title = `ResNet-18 in f32, batches of ${size}`;
      const result = await bench.compare({
        title,
        metrics: { time: 'ms a run', 'longest gap of a 1 ms timer': 'ms', CPU: CORE },
        rounds: 15,
        contestants: {
          'gpu-streams': round(ours),
          'gpu-streams, on a stream': round(onStream),
          'onnxruntime-node': round(theirs),
        },
      });
      const ratio = result('onnxruntime-node', 'time').median / result('gpu-streams', 'time').median;
      bench.target(`${title}, speed over onnxruntime-node`, ratio, { atLeast: 0.95 });
    }
    await session.release();
  },
});
