import { deepStrictEqual } from 'node:assert';
import { link, mkdir, mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Device } from 'gpu-streams';
import { DataLoader, openImages } from 'gpu-streams/data';
import { loadModel, type Model } from 'gpu-streams/models';
import { type Bench, defineSuite } from '../harness/index.js';
import { deviceIndex } from '../support/floor.js';
import { argmax, infer, peerScript, percentWhere, readRows, timeProcess } from '../support/infer.js';
import { FIRST_RUN_SECONDS, makeModels, relativeError } from '../support/models.js';
import { makePictures } from '../support/pictures.js';

const BATCH_SIZE = 256;
const PICTURES = { size: 224, resize: 256, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };
/** One row in this many is compared with PyTorch's. */
const COMPARED_STEP = 13;
/** The photographs are linked this often, for a job of 65,536 files, a little more than ImageNet's validation set. */
const TIMES = 8;
const OURS = 'gpu-streams infer';
const AGAIN = 'gpu-streams infer, with its kernels cached';
const PARTS = ['gpu-streams, the loader alone', 'gpu-streams, the model alone'] as const;
const SCRIPTS = ['PyTorch, decoding in workers', 'PyTorch, decoding on the GPU'] as const;

/** Links each JPEG into `folder` several times, and gives their number. */
async function repeatPictures(source: string, folder: string, times: number): Promise<number> {
  const names = (await readdir(source, { recursive: true })).filter((name) => name.endsWith('.jpg'));
  await mkdir(folder);
  for (let copy = 0; copy < times; copy++)
    await Promise.all(
      names.map((name) => link(join(source, name), join(folder, `${copy}-${basename(name)}`))),
    );
  return times * names.length;
}

/** The rate of the samples after the first batch, for work that tells when that has ended. */
async function timed(count: number, work: (noteBatch: () => void) => Promise<void>) {
  const start = performance.now();
  let first: number | undefined;
  await work(() => {
    first ??= performance.now();
  });
  const seconds = (performance.now() - (first as number)) / 1000;
  return { rate: (count - BATCH_SIZE) / seconds, whole: (performance.now() - start) / 1000 };
}

async function runCommand(bench: Bench, args: string[], cache: string) {
  const { resize, mean, std } = PICTURES;
  const options = [
    `--resize=${resize}`,
    `--mean=${mean}`,
    `--std=${std}`,
    `--device=${bench.device.info.id}`,
  ];
  const { samples, batchSize, seconds, firstBatchSeconds, writingSeconds, wholeSeconds, slowest } =
    await infer([...args, ...options], { GPU_STREAMS_CACHE_DIR: cache });
  bench.note(
    `infer started in ${(wholeSeconds - seconds).toFixed(2)} s, and waited ${firstBatchSeconds.toFixed(2)} s for its first batch and ${writingSeconds.toFixed(2)} s for the disk; slowest: ${slowest}`,
  );
  return { rate: (samples - batchSize) / (seconds - firstBatchSeconds), whole: wholeSeconds };
}

async function onlyLoad(device: Device, folder: string) {
  await using images = await openImages(folder, {
    ...PICTURES,
    crop: 'center',
    layout: 'nchw',
    dtype: 'f16',
  });
  await using loader = new DataLoader(images, { device, batchSize: BATCH_SIZE });
  return await timed(images.length, async (noteBatch) => {
    for await (const _ of loader) noteBatch();
    await device.synchronize();
  });
}

/** Runs the model on two streams, over one batch of its saved samples. Zeros would let the card run faster. */
async function onlyRun(model: Model, samples: Buffer, count: number) {
  await using pool = model.device.createPool({ streams: 2 });
  const shape = [BATCH_SIZE, 3, 224, 224];
  const bytes = Buffer.alloc(2 * BATCH_SIZE * 3 * 224 * 224, samples);
  using images = model.device.defaultStream.upload(new Uint16Array(bytes.buffer), { dtype: 'f16', shape });
  await images.whenIdle();
  return await timed(count, async (noteBatch) => {
    const runs = pool.map(new Array(count / BATCH_SIZE), async (_, stream) => {
      for (const output of await model.run(stream, [images])) output.close();
    });
    for await (const _ of runs) noteBatch();
  });
}

/** Two decoders round differently, so PyTorch's own two scripts show how near results can be. */
async function compareResults(bench: Bench, work: string): Promise<void> {
  const pathsOf = async (stem: string) =>
    JSON.parse(await readFile(join(work, `${stem}.paths.json`), 'utf8')).map((path: string) =>
      basename(path),
    );
  deepStrictEqual(await pathsOf('ours'), await pathsOf('workers'));
  const expected = await readRows(join(work, 'workers.npy'), COMPARED_STEP);
  for (const [name, stem] of [
    [OURS, 'ours'],
    [SCRIPTS[1], 'gpu'],
  ]) {
    const rows = await readRows(join(work, `${stem}.npy`), COMPARED_STEP);
    const title = `${name} against ${SCRIPTS[0]}`;
    const errors = rows.map((row, i) => 100 * relativeError(row, expected[i] as Float32Array));
    const { median } = bench.record(`${title}, error of a row of logits`, '%', errors);
    const same = percentWhere(rows, (row, i) => argmax(row) === argmax(expected[i] as Float32Array));
    bench.record(`${title}, rows with the same top class`, '%', same);
    if (name === OURS) bench.target(`${title}, median error`, median, { atMost: 2, unit: '%' });
  }
  const apart = expected
    .slice(1, 1024)
    .map((row, i) => 100 * relativeError(row, expected[i] as Float32Array));
  bench.record('For scale, the error of taking another picture’s row', '%', apart);
}

export default defineSuite({
  title: 'The infer command: ResNet-50 in f16 over a folder of JPEGs, against PyTorch scripts',
  timeoutSeconds: FIRST_RUN_SECONDS,
  async run(bench) {
    const saved = (await makeModels(bench, 'cuda', 'resnet50'))?.resnet50;
    if (!saved) return;
    const path = join(saved, 'model.pt2');
    const source = (await makePictures()).folder;
    const work = await mkdtemp(join(dirname(source), 'infer-'));
    await using _ = { [Symbol.asyncDispose]: () => rm(work, { recursive: true }) };
    const folder = join(work, 'pictures');
    const count = await repeatPictures(source, folder, bench.quick ? 1 : TIMES);

    const script = (method: string, stem: string) => async () => {
      const args = [
        peerScript('infer_torch.py'),
        method,
        join(work, stem),
        deviceIndex(bench.device.info),
        path,
        folder,
      ];
      const { rate, wholeSeconds } = await timeProcess<{ rate: number }>('python3', args);
      return { rate, whole: wholeSeconds };
    };
    const [model, samples] = await Promise.all([
      loadModel(bench.device, path),
      readFile(join(saved, 'input0.bin')),
    ]);
    await using _model = model;
    const contest = {
      title: `ResNet-50 over ${count} JPEGs`,
      metrics: { whole: 's', rate: 'pictures/s' },
      warmUps: 0,
    };
    const command = () =>
      runCommand(bench, [path, folder, '--out', join(work, 'ours.npy')], join(work, 'cache'));
    const ours = await bench.compare({
      ...contest,
      rounds: 1,
      contestants: {
        [OURS]: command,
        [AGAIN]: command,
        [PARTS[0]]: () => onlyLoad(bench.device, folder),
        [PARTS[1]]: () => onlyRun(model, samples, count),
      },
    });
    const theirs = await bench.compare({
      ...contest,
      rounds: 1,
      contestants: {
        [SCRIPTS[0]]: bench.hasPython ? script('decode_in_workers', 'workers') : undefined,
        [SCRIPTS[1]]: bench.hasPython ? script('decode_on_gpu', 'gpu') : undefined,
      },
    });
    const rate = ours(OURS, 'rate').median;
    const best = Math.max(...SCRIPTS.map((name) => theirs(name, 'rate').median));
    const slower = Math.min(...PARTS.map((name) => ours(name, 'rate').median));
    const quickest = Math.min(...SCRIPTS.map((name) => theirs(name, 'whole').median));
    bench.target('Infer, whole process over the best PyTorch script', quickest / ours(OURS, 'whole').median, {
      atLeast: 2,
    });
    bench.target('Infer, rate over the best PyTorch script', rate / best, { atLeast: 3 });
    bench.target('Infer, rate over the slower of the loader and the model', rate / slower, { atLeast: 0.85 });
    if (bench.hasPython) await compareResults(bench, work);
  },
});
