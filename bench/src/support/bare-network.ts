// An embedder's network with nothing around it. This uses the package's inner parts, since no entry gives it.

import { copyFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Device, Stream } from 'gpu-streams';
import type { Model, NamedBuffers } from 'gpu-streams/models';
import { loadOps } from 'gpu-streams/ops';
import { Resources } from '../../../packages/support/dist/index.js';
import { Folder } from '../../../packages/tasks/dist/folder/folder.js';
import { chooseNetwork } from '../../../packages/tasks/dist/networks/choose.js';
import { writeEncoder } from '../../../packages/tasks/dist/networks/encoder.js';
import { TextNetwork } from '../../../packages/tasks/dist/networks/text-network.js';
import { Weights } from '../../../packages/tasks/dist/networks/weights.js';
import { Scheduler } from '../../../packages/tasks/dist/running/scheduler.js';
import { findTokeniser } from '../../../packages/tasks/dist/tokeniser/definition.js';
import type { Sequence } from '../../../packages/tasks/dist/tokeniser/template.js';
import { Tokeniser } from '../../../packages/tasks/dist/tokeniser/tokeniser.js';

const [WINDOW, MAX_LENGTH] = [1024, 256];

export interface BareNetwork {
  /** Runs all its batches, which are on the device already, on two streams. */
  run(): Promise<unknown>;
  /** Writes the graph, its weights and the batches into a folder, for a peer. */
  save(folder: string): Promise<void>;
}

/** Loads the built-in network of a model, or else `file`, with the batches that `embedEach` would make of `texts`. */
export async function loadBareNetwork(
  device: Device,
  id: string,
  texts: string[],
  file?: string,
): Promise<BareNetwork> {
  const folder = await Folder.open(id, {});
  const config = await folder.settings('config.json');
  const { architecture, load } = await chooseNetwork({
    folder,
    config,
    task: 'feature-extraction',
    labelCount: undefined,
    file,
    dtype: undefined,
  });
  const model = await load(device, {});
  const batches: NamedBuffers[] = [];
  const { inputs, outputs, batchSizes } = model;
  const recorder = {
    inputs,
    outputs,
    batchSizes,
    run: (_: Stream, batch: NamedBuffers) => batches.push(batch) && {},
  };
  const options = { architecture, onCuda: true, padId: 0, maxLength: MAX_LENGTH, gives: 'states' } as const;
  const network = new TextNetwork(recorder as unknown as Model, await loadOps(device), options);
  const record = async (stream: Stream, items: Sequence[]) =>
    (await network.run(stream, items, new Resources())) && items;
  await using scheduler = new Scheduler(
    [{ device, streams: 1, fits: network.fits.bind(network), run: record }],
    ({ ids }: Sequence) => ids.length,
  );
  await using tokeniser = await Tokeniser.open(await findTokeniser(folder, false), false);
  const windows: Sequence[][] = [];
  for (let at = 0; at < texts.length; at += WINDOW)
    windows.push(await tokeniser.encode(texts.slice(at, at + WINDOW), MAX_LENGTH));
  await Promise.all(windows.map((window) => scheduler.run(windows, window, undefined)));

  const streams = [device.createStream(), device.createStream()];
  const share = async (stream: Stream, first: number) => {
    for (let at = first; at < batches.length; at += streams.length)
      for (const output of Object.values(await model.run(stream, batches[at] as NamedBuffers)))
        output.close();
    await stream.synchronize();
  };
  return {
    run: () => Promise.all(streams.map(share)),
    async save(target) {
      const path = await folder.require('model.safetensors');
      if (!architecture) throw new Error('Only the built-in network can be saved');
      const graph = writeEncoder(architecture, await Weights.open(path), {
        isPacked: true,
        dtype: 'f16',
        labelCount: undefined,
      });
      await writeFile(join(target, 'model.onnx'), graph.bytes());
      await copyFile(path, join(target, 'model.safetensors'));
      await symlink(await folder.require('tokenizer.json'), join(target, 'tokenizer.json'));
      const named = batches.flatMap((batch) => Object.entries(batch));
      await writeFile(
        join(target, 'batches.bin'),
        await Promise.all(named.map(([, buffer]) => device.defaultStream.read(buffer))),
      );
      const shapes = batches.map((batch) => Object.entries(batch).map(([name, { shape }]) => [name, shape]));
      await writeFile(join(target, 'batches.json'), JSON.stringify(shapes));
    },
  };
}
