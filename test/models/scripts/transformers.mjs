// Runs three pipelines of transformers.js on its own runtime and on ours, and prints both results of each.
import { createRequire } from 'node:module';
import { openDevice } from 'gpu-streams';
import { loadModel, registerExecutionProvider } from 'gpu-streams/models';

const { first, options, onnx, embedder, classifier, generator } = JSON.parse(process.argv[2]);
const device = await openDevice();
if (first === 'gpu-streams') await (await loadModel(device, onnx, options)).close();
const { env, pipeline, RawImage } = await import('@huggingface/transformers');
const ort = createRequire(import.meta.resolve('@huggingface/transformers'))('onnxruntime-node');
env.allowRemoteModels = false;
registerExecutionProvider(ort, device, options);

const yellow = new RawImage(
  Uint8ClampedArray.from({ length: 3 * 40 * 30 }, (_, i) => [250, 200, 10][i % 3]),
  40,
  30,
  3,
);
const tasks = [
  [
    'feature-extraction',
    embedder,
    async (run) => (await run(['A cat sits.', 'GPUs'], { pooling: 'mean', normalize: true })).tolist(),
  ],
  ['image-classification', classifier, (run) => run(yellow, { top_k: 3 })],
  ['text-generation', generator, (run) => run('c a t', { max_new_tokens: 12, do_sample: false })],
];
const results = {};
for (const [task, folder, use] of tasks) {
  results[task] = [];
  for (const session_options of [{ executionProviders: ['gpu-streams'] }, {}]) {
    const run = await pipeline(task, folder, { dtype: 'fp32', session_options });
    results[task].push({ value: await use(run), handler: run.model.sessions.model.handler.constructor.name });
    await run.dispose();
  }
}
console.log(JSON.stringify(results));
await device.close();
