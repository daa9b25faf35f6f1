import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Device } from 'gpu-streams';
import { DataLoader, openDataset } from 'gpu-streams/data';
import type { Kernels } from './kernels.js';
import { PIXELS } from './network.js';

/** Opens the training or the test set. Its files may be gzipped or not. */
export async function openPart(folder: string, part: 'train' | 't10k') {
  const file = (name: string) => {
    const path = [`${name}.gz`, name].map((name) => join(folder, name)).find(existsSync);
    if (!path)
      throw new Error(
        `${folder} has no ${name}.gz. Install dataset-fashion-mnist, or name a folder with --data`,
      );
    return { path, dtype: 'u8' } as const;
  };
  const dataset = await openDataset({
    image: file(`${part}-images-idx3-ubyte`),
    label: file(`${part}-labels-idx1-ubyte`),
  });
  if (dataset.fields.image.shape.join() !== '28,28')
    throw new Error(`The images in ${folder} are not 28 by 28`);
  return dataset;
}

/** A loader whose images are turned into floats on the device, ahead of the network. */
export function createLoader(
  dataset: Awaited<ReturnType<typeof openPart>>,
  device: Device,
  { toFloat }: Kernels,
  shuffle: boolean,
) {
  return new DataLoader(dataset, {
    device,
    batchSize: 128,
    shuffle,
    seed: 1,
    transform(batch, stream) {
      const image = batch.alloc('f32', [batch.size, PIXELS]);
      stream.launch(toFloat, { threads: image.length }, [image, batch.data.image, image.length]);
      return { image, label: batch.data.label };
    },
  });
}
