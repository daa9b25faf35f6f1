import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { basename, join } from 'node:path';
import { inspect } from 'node:util';
import { DataLoader, openImages } from 'gpu-streams/data';
import { type Bench, CORE, defineSuite, type Peer, type Round } from '../harness/index.js';
import { messageOf } from '../harness/results.js';
import { familyCpuSeconds } from '../support/family-cpu.js';
import { build, CUDA, deviceIndex } from '../support/floor.js';
import { longestTick } from '../support/models.js';
import { makePictures, type Pictures } from '../support/pictures.js';

const OPTIONS = {
  size: 224,
  crop: 'random',
  flip: true,
  mean: [0.485, 0.456, 0.406],
  std: [0.229, 0.224, 0.225],
  dtype: 'f16',
  layout: 'nchw',
} as const;

/** A round of nvJPEG's takes this many epochs, so that it lasts more than half a second. */
const NVJPEG_EPOCHS = 2;

const FOLDER = 'gpu-streams, from folders';
const SHARDS = 'gpu-streams, from tar shards';
const SHARP = "gpu-streams, from folders, decoder: 'sharp'";
const NVJPEG = 'bare nvJPEG, from pinned memory';
const NVJPEG_TWO = 'bare nvJPEG, from pinned memory, two threads';
const NVJPEG_PAGEABLE = 'bare nvJPEG, from pageable memory';
const PILLOW = 'torchvision, Pillow';
const DECODE_IMAGE = 'torchvision, decode_image';
const DECODE_JPEG = 'torchvision, decode_jpeg on CUDA';

type Metric = 'rate' | 'CPU';

async function startNvjpeg(bench: Bench, { folder }: Pictures, batchSize: number): Promise<Peer | undefined> {
  const { info } = bench.device;
  if (info.backend !== 'cuda') return void bench.absent('nvJPEG', 'it needs a CUDA device');
  const [source, libraries] = ['peers/nvjpeg.c', join(CUDA, 'lib64')];
  const link = [`-L${libraries}`, `-Wl,-rpath,${libraries}`, '-lnvjpeg', '-lcudart', '-pthread'];
  const args = ['-O2', '-Wall', '-Wextra', '-isystem', join(CUDA, 'include'), source, ...link];
  return build('cc', args, [source], 'nvjpeg').then(
    (program) =>
      bench.peer('nvJPEG', program, {
        args: [deviceIndex(info), `${folder}/*/*`, `${batchSize}`],
        timeoutSeconds: 15,
      }),
    (error) => void bench.absent('nvJPEG', `it needs cc and the CUDA toolkit: ${messageOf(error)}`),
  );
}

/** Rounds of one loader, which stays open between them. The longest hold of each measured round goes into `holds`. */
function ours(
  bench: Bench,
  name: string,
  setUp: { source: string; decoder: 'auto' | 'sharp'; batchSize: number; epochs: number },
  holds: number[],
): Round<Metric> {
  const { device } = bench;
  const { source, decoder, batchSize } = setUp;
  const open = async () =>
    new DataLoader(await openImages(source, { ...OPTIONS, decoder }), { device, batchSize, shuffle: true });
  let opening: ReturnType<typeof open> | undefined;
  return async (round) => {
    opening ??= open();
    const loader = await opening;
    const stream = device.defaultStream;
    const epochs = round < 0 ? 1 : setUp.epochs;
    let [delivered, seconds] = [0, 0];
    const cpuBefore = familyCpuSeconds();
    const hold = await longestTick(async () => {
      const start = performance.now();
      for (let epoch = 1; epoch <= epochs; epoch++)
        for await (const batch of loader) {
          delivered += batch.size;
          if (epoch < epochs || batch.index + 1 !== loader.length) continue;
          const { image, label } = batch.data;
          ok(label);
          const [pixels, labels] = await Promise.all([
            stream.read(image.subarray(image.length - 4096)),
            stream.read(label),
          ]);
          seconds = (performance.now() - start) / 1000;
          const paths = batch.extra.path as string[];
          deepStrictEqual(
            [...labels],
            paths.map((path) => Number.parseInt(basename(path), 10) % 16),
          );
          ok(new Set(pixels).size > 1, 'the last picture is blank');
        }
    });
    const cpu = familyCpuSeconds() - cpuBefore;
    strictEqual(delivered, epochs * batchSize * (loader.length ?? 0));
    if (round >= 0) holds.push(hold);
    else bench.note(`${name}: the warm-up was decoded by ${inspect(loader.stats().decoded)}`);
    return { rate: delivered / seconds, CPU: (100 * cpu) / seconds };
  };
}

export default defineSuite({
  title: 'ImageNet-sized JPEGs, randomly cropped to 224, flipped and normalised, to the device',
  timeoutSeconds: 300,
  async run(bench) {
    const { info } = bench.device;
    const isCuda = info.backend === 'cuda';
    const batchSize = bench.quick ? 32 : 256;
    const pictures = await makePictures(bench.quick ? 256 : isCuda ? 8192 : 2048).catch((error) =>
      bench.absent('The pictures', `no Python can make them: ${messageOf(error)}`),
    );
    if (!pictures) return;
    const [nvjpeg, torch] = await Promise.all([
      startNvjpeg(bench, pictures, batchSize),
      bench.python('torchvision', 'pictures_torch.py', {
        args: [isCuda ? info.id : 'cpu', pictures.folder, `${batchSize}`],
        timeoutSeconds: 30,
      }),
    ]);

    const holds = new Map<string, number[]>();
    const contestant = (name: string, source: string, decoder: 'auto' | 'sharp') => {
      const epochs = decoder === 'sharp' ? 1 : NVJPEG_EPOCHS;
      const ownHolds: number[] = [];
      holds.set(name, ownHolds);
      return { [name]: ours(bench, name, { source, decoder, batchSize, epochs }, ownHolds) };
    };
    const contest = (decoder: string) => ({
      title: `107 kB JPEGs, batch ${batchSize}, decoded ${decoder}`,
      metrics: { rate: 'pictures/s', CPU: CORE },
    });
    const onGpu = await bench.compare({
      ...contest('by nvJPEG'),
      rounds: 3,
      contestants: isCuda
        ? {
            ...contestant(FOLDER, pictures.folder, 'auto'),
            ...contestant(SHARDS, pictures.shards, 'auto'),
            [NVJPEG]: nvjpeg?.round('decode', NVJPEG_EPOCHS, 1, 'pinned'),
            [NVJPEG_TWO]: nvjpeg?.round('decode', NVJPEG_EPOCHS, 2, 'pinned'),
            [NVJPEG_PAGEABLE]: nvjpeg?.round('decode', 1, 1, 'pageable'),
          }
        : {},
    });
    const rate = (name: string) => onGpu(name, 'rate').median;
    const bestNvjpeg = Math.max(...[NVJPEG, NVJPEG_TWO, NVJPEG_PAGEABLE].map(rate));
    const reportHold = (name: string) => {
      const ownHolds = holds.get(name) ?? [];
      const longest = ownHolds.length > 0 ? Math.max(...ownHolds) : Number.NaN;
      bench.target(`${name}: longest hold of the event loop`, longest, { atMost: 5, unit: 'ms' });
    };
    const defaults = isCuda ? [FOLDER, SHARDS] : [];
    for (const name of defaults) {
      bench.target(`${name}: rate over bare nvJPEG`, rate(name) / bestNvjpeg, { atLeast: 0.9 });
      bench.target(`${name}: CPU`, onGpu(name, 'CPU').median, { atMost: 300, unit: CORE });
      reportHold(name);
    }

    const onCpu = await bench.compare({
      ...contest('on the CPU'),
      rounds: 2,
      contestants: {
        ...contestant(SHARP, pictures.folder, 'sharp'),
        [PILLOW]: torch?.round('epoch', 'pillow'),
        [DECODE_IMAGE]: torch?.round('epoch', 'decode_image'),
      },
    });
    const cpuRate = (name: string) => onCpu(name, 'rate').median;
    bench.target(`${SHARP}: rate over Pillow`, cpuRate(SHARP) / cpuRate(PILLOW), { atLeast: 1 });
    reportHold(SHARP);

    const onCuda = await bench.compare({
      ...contest('by torchvision on CUDA'),
      rounds: 2,
      contestants: { [DECODE_JPEG]: isCuda ? torch?.round('epoch', 'decode_jpeg') : undefined },
    });
    const best = Math.max(cpuRate(PILLOW), cpuRate(DECODE_IMAGE), onCuda(DECODE_JPEG, 'rate').median);
    for (const name of defaults)
      bench.target(`${name}: rate over the best of torchvision`, rate(name) / best, { atLeast: 3.5 });
  },
});
