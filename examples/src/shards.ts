// Splits an epoch over the processes of a launcher, on one machine or many. Each rank saves what it was given.
//
//   mpirun -n 4 node examples/dist/shards.js --out seen 'part-*.npy'
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { program } from 'commander';
import { DataLoader, openDataset } from 'gpu-streams/data';
import { wholeNumber } from './whole-number.js';

async function main(files: string[], { out, batchSize }: { out: string; batchSize: number }): Promise<void> {
  await using dataset = await openDataset({ values: files });
  // The ranks need not talk to each other: with one seed, each works out the same order and takes its own part.
  await using loader = new DataLoader(dataset, { batchSize, shuffle: true, seed: 1, shard: 'env' });
  const batches: number[][] = [];
  for await (const batch of loader) batches.push(batch.indices.slice(0, batch.validSize));

  const { rank, world } = loader.shard;
  await mkdir(out, { recursive: true });
  await writeFile(join(out, `rank-${rank}.json`), JSON.stringify(batches));
  console.log(`Rank ${rank} of ${world} took ${loader.stats().samples} samples in ${batches.length} batches`);
}

await program
  .name('shards')
  .description("Saves the indices of this rank's batches, under mpirun, torchrun or srun")
  .argument('<files...>', 'the parts of one array, as .npy, .npz, safetensors or IDX files')
  .requiredOption('--out <folder>', 'where to write rank-0.json and so on')
  .option('--batch-size <number>', 'samples in a batch, on each rank', wholeNumber(1, 2 ** 20), 32)
  .action(main)
  .parseAsync()
  .catch((error) => program.error(`error: ${error.message}`));
