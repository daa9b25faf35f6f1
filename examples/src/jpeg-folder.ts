// Decodes a folder of JPEGs with sharp, and normalises them on the device into the planes that vision models take.
//
//   node examples/dist/jpeg-folder.js photos
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { program } from 'commander';
import { openDevice } from 'gpu-streams';
import { DataLoader } from 'gpu-streams/data';
import sharp from 'sharp';
import { wholeNumber } from './whole-number.js';

const SOURCE = `
  // From [image, pixel, channel] in bytes to [image, channel, pixel] in floats from -1 to 1.
  __kernel void normalise(__global float* planes, __global const uchar* rgb, uint pixels, uint n) {
    uint i = get_global_id(0);
    if (i >= n) return;
    uint image = i / (3 * pixels), channel = i / pixels % 3, pixel = i % pixels;
    planes[i] = rgb[(image * pixels + pixel) * 3 + channel] / 127.5f - 1.0f;
  }

  // This stands where a model would.
  __kernel void average(__global float* means, __global const float* planes, uint pixels, uint n) {
    uint plane = get_global_id(0);
    if (plane >= n) return;
    float sum = 0;
    for (uint i = 0; i < pixels; i++) sum += planes[plane * pixels + i];
    means[plane] = sum / pixels;
  }`;

async function openFolder(folder: string, size: number) {
  const names = (await readdir(folder, { recursive: true })).filter((name) => /\.jpe?g$/i.test(name)).sort();
  if (names.length === 0) throw new Error(`${folder} has no JPEG files`);
  return {
    names,
    length: names.length,
    fields: { image: { dtype: 'u8', shape: [size, size, 3] } } as const,
    async get(index: number) {
      const name = names[index] ?? '';
      const picture = sharp(join(folder, name), { autoOrient: true }).resize(size, size);
      return { name, image: await picture.removeAlpha().toColourspace('srgb').raw().toBuffer() };
    },
  };
}

async function main(folder: string, { size, batchSize }: { size: number; batchSize: number }): Promise<void> {
  const source = await openFolder(folder, size);
  await using device = await openDevice();
  const kernels = await device.compile(SOURCE);
  const normalise = kernels.kernel('normalise', ['f32*', 'const u8*', 'u32', 'u32']);
  const average = kernels.kernel('average', ['f32*', 'const f32*', 'u32', 'u32']);
  const pixels = size * size;

  await using loader = new DataLoader(source, {
    device,
    batchSize,
    onError: (error, index) => console.error(`Skipping ${JSON.stringify(source.names[index])}: ${error}`),
    transform(batch, stream) {
      const image = batch.alloc('f32', [batch.size, 3, size, size]);
      stream.launch(normalise, { threads: image.length }, [image, batch.data.image, pixels, image.length]);
      return { image };
    },
  });

  using stream = device.createStream();
  for await (const batch of loader) {
    const means = batch.alloc('f32', [batch.size, 3]);
    stream.launch(average, { threads: means.length }, [means, batch.data.image, pixels, means.length]);
    const values = Array.from(await stream.read(means), (mean) => mean.toFixed(2));
    batch.extra.name?.forEach((name, i) => {
      console.log(`${JSON.stringify(name)} ${values.slice(3 * i, 3 * i + 3).join(' ')}`);
    });
  }
  const { samples, skipped } = loader.stats();
  console.log(`Loaded ${samples} pictures and skipped ${skipped}`);
}

await program
  .name('jpeg-folder')
  .description('Prints the mean red, green and blue of each JPEG under a folder, from -1 to 1')
  .argument('<folder>')
  .option('--size <pixels>', 'the side of the square that pictures are cropped to', wholeNumber(1, 1024), 224)
  .option('--batch-size <number>', 'pictures in a batch', wholeNumber(1, 1024), 32)
  .action(main)
  .parseAsync()
  .catch((error) => program.error(`error: ${error.message}`));
