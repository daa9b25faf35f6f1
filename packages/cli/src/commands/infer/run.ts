import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { listDevices, openDevice } from 'gpu-streams';
import { currentRank } from 'gpu-streams/data';
import { Parts } from '#support';
import { checkTracePath, traceTo } from '../../files.js';
import { whileOpening, withProgress } from '../../progress.js';
import { openBareWork } from './bare/work.js';
import { format1Ids } from './format-1.js';
import { openKept } from './input.js';
import { describeJob } from './job.js';
import type { InferOptions } from './options.js';
import { type InferReport, Stopwatch } from './report.js';
import { shapeCheck } from './saving/arrays.js';
import { Journal } from './saving/journal.js';
import { outPath, Result } from './saving/result.js';

/** Runs a model over a data set, or this rank's share of it. The last rank to end makes the files. */
export async function runInfer(
  model: string,
  args: string[],
  options: InferOptions,
  signal: AbortSignal,
): Promise<InferReport> {
  const { rank, world, localRank } = currentRank();
  const quiet = Boolean(options.json) || rank > 0;
  const out = outPath(options.out);
  await using journal = await Journal.lock(out, rank, world);

  await using device = await openDevice(options.device ?? (await localGpu(localRank)));
  await using parts = new Parts();
  const [work, kept] = await whileOpening(quiet, async (onProgress) => {
    const open = isBare(model) ? openBareWork : (await import('./task-work.js')).openTaskWork;
    const work = await open({ device, model, args, options, parts, following: { onProgress, signal } });
    if (work.dataset.length === 0) throw new Error('The input has no samples');
    const kept = await openKept(args, options, work.kind, { onProgress, signal });
    return [work, kept && parts.own(kept)] as const;
  });

  const job = await describeJob(work, options);
  const result = new Result(out, work, kept, options);
  await journal.adopt(job, () => format1Ids(model, args, work, options));
  await result.checkFree(job.files, await journal.wasPublishing());
  const tracePath = options.trace && (world > 1 ? withRank(options.trace, rank) : options.trace);
  if (tracePath) await checkTracePath(tracePath, [...job.files, ...result.files], 'an input or a result');
  await journal.resume(options);
  const saveTrace = traceTo(tracePath, device);

  const stopwatch = new Stopwatch();
  const checkShapes = shapeCheck(work.outputs);
  await withProgress({ label: 'Running', total: journal.samplesToDo, quiet }, async (advance) => {
    const skip = options.skipErrors && work.hasPaths ? journal.skip : undefined;
    for await (const done of work.run(() => journal.batchesToDo(), skip)) {
      const size = done.outputs[0]?.shape[0] as number;
      checkShapes(done.outputs);
      await stopwatch.writing(size, journal.add(done));
      advance(size);
    }
  });
  const finishing = journal
    .end()
    .then((isLast) => (isLast ? result.publish(journal, job, model, signal) : undefined));
  const published = await stopwatch.writing(0, finishing);

  return {
    device: device.info,
    rank,
    world,
    batchSize: work.batchSize,
    feeds: work.feeds,
    resumed: journal.samplesResumed,
    ...stopwatch.stop(work.stats),
    result: published,
    trace: await saveTrace(),
  };
}

/** Whether MODEL is a network's file, and not a folder or a Hub id. */
function isBare(model: string): boolean {
  const stats = statSync(model, { throwIfNoEntry: false });
  return stats ? !stats.isDirectory() : /\.(onnx|pt2)$/i.test(model);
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
