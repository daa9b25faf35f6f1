// A classifier of pictures: the decoder and the network on each device.

import type { DeviceBuffer } from 'gpu-streams';
import { createImageDecoder, type Frame } from 'gpu-streams/pictures';
import { finishAll, inContext, isObject, show, wrongType } from '#support';
import { type Settings, unsupported } from './folder/folder.js';
import { type Preparation, preparationOf } from './folder/pictures.js';
import { type Loading, type Placed, placeOnDevices } from './loading.js';
import { chooseNetwork } from './networks/choose.js';
import { outputNamed, rowsFor } from './networks/text-network.js';
import type { ClassifierOptions } from './options.js';
import { type Replica, Scheduler } from './running/scheduler.js';
import { Service } from './running/service.js';
import { type Label, type Labelling, topLabels } from './top-labels.js';

export const PREPARATION = ['size', 'resize', 'fit', 'filter', 'mean', 'std'] as const;
const BATCH = { cuda: 64, cpu: 8 };
const WINDOW = 256;

export interface PictureItem {
  picture: Uint8Array | Frame;
  /** As errors name it. */
  name: string;
  topK: number;
}

export async function loadPictureTask(
  loading: Loading<ClassifierOptions>,
  config: Settings,
  labelling: Labelling,
): Promise<Service<PictureItem, Label[]>> {
  const { folder, options, parts } = loading;
  if (options.maxLength !== undefined)
    throw new TypeError('The option maxLength is only for a model of texts');
  const preparation = await preparationFor(loading, config);
  const { file, dtype } = options;
  const network = await chooseNetwork({
    folder,
    config,
    task: 'image-classification',
    labelCount: labelling.labels.length,
    file,
    dtype,
  });
  const replicas = await finishAll(
    (await placeOnDevices(loading, network)).map((placed) =>
      replicaOn(placed, loading, preparation, labelling),
    ),
  );
  for (const replica of replicas) {
    await using trial = new Scheduler([replica], () => 1);
    const picture = { data: new Uint8Array(3), width: 1, height: 1, channels: 3 } as const;
    await trial.run(trial, [{ picture, name: 'a trial', topK: 1 }], options.signal);
  }
  return new Service('classifier', parts.own(new Scheduler(replicas, () => 1)), 2 * replicas.length, parts);
}

/** The caller's options replace the file's. With `size`, `mean` and `std` among them, the file is not read. */
async function preparationFor(
  { folder, options }: Loading<ClassifierOptions>,
  config: Settings,
): Promise<Preparation> {
  const given = Object.fromEntries(
    PREPARATION.flatMap((key) => (options[key] === undefined ? [] : [[key, options[key]]])),
  );
  if (given.size !== undefined && given.mean !== undefined && given.std !== undefined)
    return given as Preparation;
  const own = preparationOf(await folder.settings('preprocessor_config.json', true), config.model_type);
  return {
    ...own,
    ...(given.size === undefined && given.fit === undefined ? {} : { resize: undefined }),
    ...given,
  };
}

async function replicaOn(
  { device, model, ops, onCuda }: Placed,
  { parts }: Loading<ClassifierOptions>,
  preparation: Preparation,
  labelling: Labelling,
): Promise<Replica<PictureItem, Label[]>> {
  const [input, other] = model.inputs;
  const dtype = input?.dtype;
  if (!input || other || (dtype !== 'f32' && dtype !== 'f16' && dtype !== 'bf16'))
    throw unsupported(
      `its network takes ${show(model.inputs.map(({ name }) => name))}, and not one tensor of floats`,
    );
  const decoder = parts.own(await createImageDecoder(device, { ...preparation, dtype }));
  const output = outputNamed(model, ['logits']);
  return {
    device,
    streams: 2,
    fits: (count) => count <= Math.min(onCuda ? BATCH.cuda : BATCH.cpu, model.batchSizes.max),
    async run(stream, items, buffers) {
      const rows = rowsFor(model, items.length, onCuda ? 1 : Infinity);
      const batch = buffers.own(await device.allocAsync(dtype, [rows, ...decoder.shape]));
      const { errors } = await decoder.run(
        stream,
        items.map(({ picture }) => picture),
        { into: batch.rows(0, items.length) },
      );
      const outputs = await model.run(stream, { [input.name]: batch });
      for (const buffer of Object.values(outputs)) buffers.own(buffer);
      const results = await topLabels(
        ops,
        stream,
        outputs[output] as DeviceBuffer,
        items.map(({ topK }) => topK),
        labelling,
        buffers,
      );
      return results.map((result, row) => {
        const error = errors[row];
        return error
          ? inContext('BAD_DATA', `Cannot classify ${items[row]?.name}`, error, 'classify')
          : result;
      });
    },
  };
}

/** Checks a picture's kind, and gives its share of a window. The decoder checks the rest. */
export function weighPicture(picture: unknown, name: () => string): number {
  if (picture instanceof Uint8Array || (isObject(picture) && ArrayBuffer.isView(picture.data)))
    return 1 / WINDOW;
  throw wrongType(name(), "the bytes of a picture's file, or a frame", picture);
}
