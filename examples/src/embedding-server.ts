// An HTTP server that embeds token ids with a sentence encoder, and batches concurrent requests.
//
//   node examples/dist/embedding-server.js encoder.pt2
//   curl 127.0.0.1:8080/embed -d '{ "ids": [101, 7592, 2088, 102] }'
import { program } from 'commander';
import { openDevice } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';
import { serve } from './embedding-server/server.js';
import { serveUntilStopped } from './json-server.js';
import { wholeNumber } from './whole-number.js';

interface Options {
  port: number;
  vocabulary: number;
  maxLength: number;
  maxBatch: number;
  cpu?: boolean;
}

async function main(file: string, options: Options): Promise<void> {
  await using device = await openDevice();
  await using model = await loadModel(device, file, { provider: options.cpu ? 'cpu' : undefined });
  // Two streams: one batch is on the device while the other's answers go out.
  await using pool = device.createPool({ streams: 2 });
  await serveUntilStopped(await serve(model, pool, options), device, `Embedding with ${file}`);
}

await program
  .name('embedding-server')
  .description('Serves a sentence encoder on loopback: POST /embed and GET /health')
  .argument(
    '<model>',
    'a .pt2 or .onnx file that turns ids and a mask, both i64 [batch, length], into f32 vectors',
  )
  .option('--port <number>', 'the port, or 0 for any free one', wholeNumber(0, 65_535), 8080)
  .option('--vocabulary <number>', 'how many token ids the model knows', wholeNumber(1, 2 ** 31), 30_522)
  .option('--max-length <number>', 'the most tokens in a request', wholeNumber(1, 65_536), 512)
  .option('--max-batch <number>', 'the most requests in a batch', wholeNumber(1, 4096), 64)
  .option('--cpu', 'run the model on the CPU, whatever the device')
  .action(main)
  .parseAsync()
  .catch((error) => program.error(`error: ${error.message}`));
