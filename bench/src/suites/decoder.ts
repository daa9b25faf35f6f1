import { ok } from 'node:assert';
import { readFile, writeFile } from 'node:fs/promises';
import { DataLoader, openImages } from 'gpu-streams/data';
import { createImageDecoder, type ImageDecoder } from 'gpu-streams/pictures';
import sharp from 'sharp';
import { type Bench, defineSuite, median, timeEach } from '../harness/index.js';
import { messageOf } from '../harness/results.js';
import { makePictures } from '../support/pictures.js';
import { loadWorkload } from '../support/workload.js';

const OPTIONS = { size: 224, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225], dtype: 'f16' } as const;
const LONG_KERNEL_MS = 100;

async function rates(bench: Bench, decoder: ImageDecoder, folder: string) {
  const { device } = bench;
  const batchSize = bench.quick ? 32 : 256;
  await using images = await openImages(folder, OPTIONS);
  await using loader = new DataLoader(images, { device, batchSize });
  await using pool = device.createPool({ streams: 5 });
  const files: Buffer[] = [];
  for (const path of await images.paths()) files.push(await readFile(path));
  const batches = Array.from({ length: loader.length as number }, (_, i) =>
    files.slice(i * batchSize, (i + 1) * batchSize),
  );
  const rateOf = (epoch: () => Promise<void>) => async () => {
    const start = performance.now();
    await epoch();
    await device.synchronize();
    return { rate: (1000 * files.length) / (performance.now() - start) };
  };
  const result = await bench.compare({
    title: `107 kB JPEGs, batch ${batchSize}`,
    metrics: { rate: 'pictures/s' },
    warmUps: 2,
    rounds: 5,
    contestants: {
      'the decoder, from Buffers': rateOf(async () => {
        for await (const { image, errors } of pool.map(batches, (batch, stream) =>
          decoder.run(stream, batch),
        )) {
          ok(!errors.some(Boolean));
          image.close();
        }
      }),
      'the loader, from folders': rateOf(async () => {
        for await (const batch of loader) ok(batch.size > 0);
      }),
    },
  });
  const ratio =
    result('the decoder, from Buffers', 'rate').median / result('the loader, from folders', 'rate').median;
  bench.target("The decoder's rate over the loader's", ratio, { atLeast: 0.9 });
}

async function latency(bench: Bench, decoder: ImageDecoder, file: Buffer) {
  const { info } = bench.device;
  const count = bench.quick ? 3 : 100;
  const path = bench.artefact('500x375.jpg');
  await writeFile(path, file);
  const torch = await bench.python('torchvision', 'decode_torch.py', {
    args: [info.backend === 'cuda' ? info.id : 'cpu', path],
  });
  using stream = bench.device.createStream();
  const round = (once: () => Promise<unknown>) => async () => ({ time: median(await timeEach(count, once)) });
  const [ours, onHost, whole] = [
    'gpu-streams',
    'sharp, to bytes on the host',
    'torchvision, decode_jpeg on CUDA',
  ];
  const result = await bench.compare({
    title: 'One 500 x 375 JPEG to 224 x 224, awaited',
    metrics: { time: 'µs' },
    contestants: {
      [ours]: round(async () => {
        using image = (await decoder.run(stream, [file])).image;
        await image.whenIdle();
      }),
      [onHost]: round(() => sharp(file).resize(224, 224, { kernel: 'linear' }).raw().toBuffer()),
      [whole]: torch?.round('time', count, 'whole'),
      'torchvision, only decoding': torch?.round('time', count, 'decoding'),
    },
  });
  for (const peer of [onHost, whole])
    bench.target(`One JPEG, time over ${peer}`, result(ours, 'time').median / result(peer, 'time').median, {
      atMost: 1,
    });
}

/** A call that waited for all kernels would hold the other stream for the rest of a long one. */
async function holds(bench: Bench, decoder: ImageDecoder, file: Buffer) {
  const { device } = bench;
  const work = await loadWorkload(device);
  using stream = device.createStream();
  using other = device.createStream();
  using word = device.alloc('u32', 1);
  await other.fill(word, 1);
  let longest = 0;
  for (const width of bench.quick ? [100] : [100, 700, 1500, 3000, 4032, 9000]) {
    const picture = await sharp(file).resize(width).jpeg({ quality: 95 }).toBuffer();
    const spinning = work.spin(LONG_KERNEL_MS);
    let isRunning = true;
    const running = decoder.run(stream, Array(width < 1000 ? 200 : 2).fill(picture)).finally(() => {
      isRunning = false;
    });
    let hold = 0;
    while (isRunning) hold = Math.max(hold, ...(await timeEach(1, () => other.fill(word, 1))));
    (await running).image.close();
    await spinning;
    bench.record(`Another stream's longest fill beside a first picture ${width} wide`, 'µs', hold);
    longest = Math.max(longest, hold / 1000);
  }
  bench.target("Another stream's longest fill beside ever larger pictures", longest, {
    atMost: 10,
    unit: 'ms',
  });
}

export default defineSuite({
  title: 'The picture decoder, from bytes in memory',
  timeoutSeconds: 300,
  async run(bench) {
    const { device } = bench;
    const isCuda = device.info.backend === 'cuda';
    const pictures = await makePictures(bench.quick ? 256 : isCuda ? 8192 : 2048).catch((error) =>
      bench.absent('The pictures', `no Python can make them: ${messageOf(error)}`),
    );
    if (!pictures) return;
    await using images = await openImages(pictures.folder, OPTIONS);
    const [first] = await images.paths([0]);
    const file = await sharp(first).resize(500, 375).jpeg({ quality: 95 }).toBuffer();

    const [start, { free }] = [performance.now(), await device.memoryInfo()];
    await using decoder = await createImageDecoder(device, OPTIONS);
    bench.record('Making the decoder', 'ms', performance.now() - start);
    bench.record("The decoder's device memory", 'MiB', (free - (await device.memoryInfo()).free) / 2 ** 20);
    if (isCuda) await holds(bench, decoder, file);
    await latency(bench, decoder, file);
    await rates(bench, decoder, pictures.folder);
  },
});
