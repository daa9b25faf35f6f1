// Feeds a language model from files of 16-bit tokens: shuffled windows, split into inputs and targets.
//
//   node examples/dist/token-windows.js 'train-*.bin'
import { program } from 'commander';
import { openDevice } from 'gpu-streams';
import { DataLoader, openDataset } from 'gpu-streams/data';
import { wholeNumber } from './whole-number.js';

const SOURCE = `
  __kernel void split(__global int* inputs, __global int* targets, __global const ushort* windows, uint context) {
    uint i = get_global_id(0);
    uint at = i + i / context;  // Each window is one token longer than the context.
    inputs[i] = windows[at];
    targets[i] = windows[at + 1];
  }

  // The simplest model there is: it guesses that each token comes again.
  __kernel void score(__global uint* right, __global const int* inputs, __global const int* targets) {
    uint i = get_global_id(0);
    if (inputs[i] == targets[i]) atomic_add(right, 1u);
  }`;

async function main(
  files: string[],
  { context, batchSize }: { context: number; batchSize: number },
): Promise<void> {
  // Windows overlap by one token, so that each token is a target once.
  await using dataset = await openDataset({
    tokens: { path: files, dtype: 'u16', window: context + 1, stride: context },
  });
  await using device = await openDevice();
  const kernels = await device.compile(SOURCE);
  const split = kernels.kernel('split', ['out i32*', 'out i32*', 'const u16*', 'u32']);
  const score = kernels.kernel('score', ['u32*', 'const i32*', 'const i32*']);

  await using loader = new DataLoader(dataset, {
    device,
    batchSize,
    shuffle: true,
    transform(batch, stream) {
      const inputs = batch.alloc('i32', [batch.size, context]);
      const targets = batch.alloc('i32', inputs.shape);
      stream.launch(split, { threads: inputs.length }, [inputs, targets, batch.data.tokens, context]);
      return { inputs, targets };
    },
  });

  using stream = device.createStream();
  using right = device.alloc('u32', 1);
  for await (const batch of loader) {
    const { inputs, targets } = batch.data;
    stream.launch(score, { threads: inputs.length }, [right, inputs, targets]);
  }
  const [repeats] = await stream.read(right);
  console.log(`${dataset.length} windows in ${loader.length} batches`);
  console.log(`${repeats} of ${dataset.length * context} targets repeat the token before them`);
}

await program
  .name('token-windows')
  .description('Runs one epoch over windows of tokens')
  .argument('<files...>', '16-bit tokens, raw or as llm.c shards, .npy or gzip; globs work too')
  .option('--context <tokens>', 'the length of an input', wholeNumber(1, 2 ** 20), 1024)
  .option('--batch-size <number>', 'windows in a batch', wholeNumber(1, 2048), 32)
  .action(main)
  .parseAsync()
  .catch((error) => program.error(`error: ${error.message}`));
