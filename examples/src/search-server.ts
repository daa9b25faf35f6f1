// An HTTP server that batches concurrent requests into a top-k cosine search on the device.
//
//   node examples/dist/search-server.js --dimensions 4
//   curl 127.0.0.1:8080/search -d '{ "vector": [1, 0, 2, 0], "k": 3 }'
import { program } from 'commander';
import { openDevice } from 'gpu-streams';
import { serveUntilStopped } from './json-server.js';
import { serve } from './search-server/server.js';
import { createIndex } from './search-server/vector-index.js';
import { randomVectors, readVectors } from './search-server/vectors.js';
import { wholeNumber } from './whole-number.js';

interface Options {
  port: number;
  rows: number;
  dimensions: number;
}

async function main(file: string | undefined, { port, rows, dimensions }: Options): Promise<void> {
  await using device = await openDevice();
  const index = await createIndex(device, file ? await readVectors(file) : randomVectors(rows, dimensions));
  // Two streams: one batch is on the device while the other's answers go out.
  await using pool = device.createPool({ streams: 2 });
  const server = await serve(index, pool, port);
  await serveUntilStopped(server, device, `Searching ${index.rows} vectors of ${index.dimensions}`);
}

await program
  .name('search-server')
  .description('Serves a cosine similarity search on loopback: POST /search and GET /health')
  .argument('[vectors]', 'a .npy file of float32 vectors, one in each row (default: random ones)')
  .option('--port <number>', 'the port, or 0 for any free one', wholeNumber(0, 65_535), 8080)
  .option('--rows <number>', 'how many random vectors', wholeNumber(1, 2 ** 24), 100_000)
  .option('--dimensions <number>', 'the length of each random vector', wholeNumber(1, 4096), 128)
  .action(main)
  .parseAsync()
  .catch((error) => program.error(`error: ${error.message}`));
