// Trains a small network on Fashion-MNIST. Run it again with the same --checkpoint to go on where it stopped.
//
//   node examples/dist/fashion-mnist.js --checkpoint fashion.safetensors
import { existsSync } from 'node:fs';
import { Presets, SingleBar } from 'cli-progress';
import { Option, program } from 'commander';
import { openDevice } from 'gpu-streams';
import { loadTensors, saveTensors } from 'gpu-streams/data';
import { createLoader, openPart } from './fashion-mnist/data.js';
import { compileKernels } from './fashion-mnist/kernels.js';
import { Network } from './fashion-mnist/network.js';
import { wholeNumber } from './whole-number.js';

const PEAK_RATE = 0.05;
const STEPS_PER_CHECKPOINT = 200;

interface Options {
  data: string;
  epochs: number;
  checkpoint?: string;
  stopAfter?: number;
}

async function main({ data, epochs, checkpoint, stopAfter }: Options): Promise<void> {
  await using trainingSet = await openPart(data, 'train');
  await using testSet = await openPart(data, 't10k');
  await using device = await openDevice();
  using stream = device.createStream();
  const kernels = await compileKernels(device);
  const network = new Network(stream, kernels);
  await using training = createLoader(trainingSet, device, kernels, true);
  await using testing = createLoader(testSet, device, kernels, false);
  const stepsPerEpoch = training.length ?? 0;

  if (checkpoint && existsSync(checkpoint)) {
    const { parameters, loader } = await loadTensors(checkpoint);
    if (!(parameters?.data instanceof Float32Array) || !loader)
      throw new Error(`${checkpoint} is not a checkpoint`);
    const state = JSON.parse(new TextDecoder().decode(loader.data));
    training.restore(state);
    stream.write(network.parameters, parameters.data);
    console.log(`Resuming at batch ${state.batch} of epoch ${state.epoch + 1}`);
  }
  // One file holds the weights and the loader's state, so that a crash cannot leave them out of step.
  const save = async () => {
    const loader = new TextEncoder().encode(JSON.stringify(training.state()));
    if (checkpoint) await saveTensors(checkpoint, { parameters: network.parameters, loader });
  };
  const accuracy = async () => {
    await network.takeRightCount();
    for await (const batch of testing) network.run(batch.data);
    return `${((100 * (await network.takeRightCount())) / testSet.length).toFixed(1)}%`;
  };

  console.log(`Training on ${trainingSet.length} images, on ${device.info.name}`);
  const bar = new SingleBar({ clearOnComplete: true }, Presets.shades_classic);
  let steps = 0;
  for (let epoch = training.epoch; epoch < epochs; epoch++) {
    bar.start(stepsPerEpoch, training.state().batch);
    try {
      for await (const batch of training) {
        network.run(batch.data, PEAK_RATE * (1 - (epoch + batch.index / stepsPerEpoch) / epochs));
        bar.increment();
        if (++steps % STEPS_PER_CHECKPOINT === 0 || steps === stopAfter) await save();
        if (steps === stopAfter) return;
      }
    } finally {
      bar.stop();
    }
    await save();
    console.log(
      `Epoch ${epoch + 1} of ${epochs}: ${await accuracy()}, bottleneck: ${training.stats().bottleneck}`,
    );
  }
  console.log(`Test accuracy: ${await accuracy()}`);
}

await program
  .name('fashion-mnist')
  .description('Trains a network with one hidden layer on Fashion-MNIST')
  .addOption(
    new Option('--data <folder>', 'where the four IDX files are')
      .env('FASHION_MNIST_DIR')
      .default('/usr/share/datasets/fashion-mnist'),
  )
  .option('--epochs <number>', 'passes over the training set', wholeNumber(1, 1000), 8)
  .option('--checkpoint <file>', 'the safetensors file to save progress in, and to resume from')
  .option('--stop-after <batches>', 'save and stop after this many batches', wholeNumber(1, 2 ** 32))
  .action(main)
  .parseAsync()
  .catch((error) => program.error(`error: ${error.message}`));
