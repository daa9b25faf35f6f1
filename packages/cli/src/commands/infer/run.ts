import { extname } from 'node:path';
import { type DeviceBuffer, listDevices, openDevice, type Stream } from 'gpu-streams';
import { currentRank, DataLoader, type HostTensor } from 'gpu-streams/data';
import { loadModel } from 'gpu-streams/models';
import { checkTracePath, traceTo } from '../../files.js';
import { whileOpening, withProgress } from '../../progress.js';
import { createFeeder } from './feed.js';
import { openInput } from './input.js';
import { describeJob } from './job.js';
import { Journal } from './journal.js';
import type { InferOptions } from './options.js';
import { type InferReport, Stopwatch } from './report.js';
import { npyPath, Result } from './result.js';

/** Runs a model over a data set, or this rank's share of it. The last rank to end makes the files. */
export async function runInfer(
  modelPath: string,
  paths: string[],
  options: InferOptions,
  signal: AbortSignal,
): Promise<InferReport> {
  const { rank, world, localRank } = currentRank();
  const quiet = Boolean(options.json) || rank > 0;
  const out = npyPath(options.out);
  await using journal = await Journal.lock(out, rank, world);

  await using device = await openDevice(options.device ?? (await localGpu(localRank)));
  await using model = await loadModel(device, modelPath, { provider: options.provider, signal });
  await using input = await whileOpening(quiet, (onProgress) =>
    openInput(paths, model, options, { onProgress, signal }),
  );
  const feeder = await createFeeder(model, input, options);

  const batchSize = options.batchSize ?? feeder.defaultBatchSize;
  await using loader = new DataLoader(input.dataset, {
    device,
    signal,
    shard: 'none', // The journal gives this rank its own batches.
    batchSampler: () => journal.batchesToDo(),
    transform: feeder.feed,
    ...(options.skipErrors && input.paths && { onError: journal.skip }),
  });

  const job = await describeJob(modelPath, input, loader.state().dataset, { ...options, batchSize });
  const result = new Result(out, model, input, options);
  await result.checkFree(job.files, await journal.wasPublishing(job));
  await journal.resume(job, options);

  /** Queues the model's run at once, while the batch's buffers are valid, and reads its outputs. */
  async function run(inputs: Record<string, DeviceBuffer>, samples: number, stream: Stream) {
    const rows = Object.values(inputs)[0]?.shape[0];
    const outputs = await model.run(stream, inputs);
    try {
      const reads = result.outputs.map(async ({ name }): Promise<HostTensor> => {
        const output = outputs[name] as DeviceBuffer;
        if (output.shape[0] !== rows) throw result.notByRow(name, output.shape);
        const valid = output.rows(0, samples);
        return { dtype: valid.dtype, shape: valid.shape, data: await stream.read(valid) };
      });
      return await Promise.all(reads);
    } finally {
      for (const output of Object.values(outputs)) output.close();
    }
  }

  const tracePath = options.trace && (world > 1 ? withRank(options.trace, rank) : options.trace);
  if (tracePath) await checkTracePath(tracePath, [...job.files, ...result.files], 'an input or a result');
  const saveTrace = traceTo(tracePath, device);

  // On two streams, the next batch is queued while the last one runs and is read back.
  const stopwatch = new Stopwatch();
  await using pool = device.createPool({ streams: 2, name: 'model' });
  const batches = pool.map(
    loader,
    async ({ index, size, data }, stream) => ({ index, size, outputs: await run(data, size, stream) }),
    { prefetch: 4, signal },
  );
  await withProgress({ label: 'Running', total: journal.samplesToDo, quiet }, async (advance) => {
    for await (const { index, size, outputs } of batches) {
      result.checkShapes(outputs);
      await stopwatch.writing(size, journal.add(index, outputs));
      advance(size);
    }
  });
  const finishing = journal.end().then((isLast) => (isLast ? result.publish(journal, signal) : undefined));
  const published = await stopwatch.writing(0, finishing);
  const times = stopwatch.stop(loader.stats());

  return {
    device: device.info,
    rank,
    world,
    batchSize,
    feeds: feeder.descriptions,
    resumed: journal.samplesResumed,
    ...times,
    result: published,
    trace: await saveTrace(),
  };
}

/** Ranks on one host take its GPUs in turn. Undefined leaves the choice to `openDevice`. */
async function localGpu(localRank: number): Promise<string | undefined> {
  if (localRank === 0 || process.env.GPU_STREAMS_DEVICE) return undefined;
  const all = (await listDevices()).filter(({ kind }) => kind === 'gpu');
  const gpus = all.filter(({ backend }) => backend === all[0]?.backend);
  return gpus[localRank % gpus.length]?.id;
}

function withRank(path: string, rank: number): string {
  const ext = extname(path);
  return `${path.slice(0, path.length - ext.length)}.${rank}${ext}`;
}
