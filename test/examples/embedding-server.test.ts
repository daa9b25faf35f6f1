import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../../examples/dist/embedding-server/server.js';
import { eventually, held, range } from '../conformance/support/rig.ts';
import { withModels } from '../models/support.ts';
import { runScript, startScript } from '../support/child.ts';

const SCRIPT = new URL('../../examples/dist/embedding-server.js', import.meta.url);

async function embed(url, ids) {
  const response = await fetch(`${url}/embed`, { method: 'POST', body: JSON.stringify({ ids }) });
  return { status: response.status, ...(await response.json()) };
}

/** What the model `embedder` gives. */
function replyFor(ids) {
  const sum = ids.reduce((a, b) => a + b);
  return { status: 200, embedding: [ids.length, sum, -2 * sum] };
}

await withModels('the embedding server', 'onnx', ['embedder', 'mixed'], ({ info, paths, options, setUp }) => {
  const flags = ['--port', 0, ...(options.provider ? ['--cpu'] : [])];

  async function start() {
    const { device, model } = await setUp();
    const pool = device.createPool({ streams: 1 });
    const server = await serve(model, pool, { port: 0, vocabulary: 100, maxLength: 20, maxBatch: 8 });
    onTestFinished(() => server.shutDown(AbortSignal.timeout(5000)));
    return { pool, url: server.url, health: async () => (await fetch(`${server.url}/health`)).json() };
  }

  test('batches sequences of different lengths while the device is busy', async () => {
    const { pool, url, health } = await start();
    const gate = await new Promise((resolve) => pool.run((stream) => resolve(held(stream))));
    const sequences = range(20, (i) => range(i + 1, (at) => 1 + ((i * 31 + at) % 99)));
    const replies = Promise.all(sequences.map((ids) => embed(url, ids)));
    await eventually(health).toMatchObject({ queued: 20 });
    gate.release();
    expect(await replies).toEqual(sequences.map(replyFor));
    expect(await health()).toEqual({ queued: 0, requests: 20, batches: 3 });
  });

  test('keeps bad ids from the model', async () => {
    const { url, health } = await start();
    for (const ids of [undefined, [], range(21), [100], [-1], [1.5], ['1']]) {
      expect(await embed(url, ids)).toEqual({ status: 400, error: expect.stringContaining('"ids" must be') });
    }
    expect(await health()).toMatchObject({ requests: 0 });
  });

  test('serves a file from the command line, and exits on SIGTERM', async () => {
    const { child, printed, result } = startScript(SCRIPT, {
      device: info.id,
      args: [paths.embedder, ...flags],
    });
    const [url] = await printed(/http:\/\/127\.0\.0\.1:\d+(?=\n)/);
    expect(await embed(url, [4, 5])).toEqual(replyFor([4, 5]));
    child.kill('SIGTERM');
    expect(await result).toMatchObject({ status: 0, stderr: '' });
  });

  test('refuses another kind of model, in one line', async () => {
    expect(await runScript(SCRIPT, { device: info.id, args: [paths.mixed, ...flags] })).toMatchObject({
      status: 1,
      stderr: 'error: The model must have one output, not 4\n',
    });
  });
});
