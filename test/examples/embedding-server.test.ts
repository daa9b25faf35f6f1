import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../../examples/dist/embedding-server/server.js';
import { eventually, failureOf, held, range, staysPending } from '../conformance/support/rig.ts';
import { withModels } from '../models/support.ts';
import { runScript, startScript } from '../support/child.ts';

const SCRIPT = new URL('../../examples/dist/embedding-server.js', import.meta.url);

async function embed(url, ids, signal?) {
  const response = await fetch(`${url}/embed`, { method: 'POST', body: JSON.stringify({ ids }), signal });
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
    let shuttingDown: Promise<void> | undefined;
    const shutDown = (deadline = AbortSignal.timeout(60_000)) => (shuttingDown ??= server.shutDown(deadline));
    onTestFinished(() => shutDown().catch(() => {}));
    return {
      url: server.url,
      shutDown,
      health: async () => (await fetch(`${server.url}/health`)).json(),
      occupy: () => new Promise((resolve) => pool.run((stream) => resolve(held(stream))).catch(() => {})),
    };
  }

  test('batches sequences of different lengths while the device is busy', async () => {
    const { occupy, url, health } = await start();
    const gate = await occupy();
    const sequences = range(20, (i) => range(i + 1, (at) => 1 + ((i * 31 + at) % 99)));
    const replies = Promise.all(sequences.map((ids) => embed(url, ids)));
    await eventually(health).toMatchObject({ queued: 20 });
    gate.release();
    expect(await replies).toEqual(sequences.map(replyFor));
    expect(await health()).toEqual({ queued: 0, requests: 20, batches: 3 });
  });

  test('takes a request out of its batch when the client leaves', async () => {
    const { health, url, occupy } = await start();
    const gate = await occupy();
    const client = new AbortController();
    const [leaves, stays] = [failureOf(embed(url, [1], client.signal)), embed(url, [2])];
    await eventually(health).toMatchObject({ queued: 2 });
    client.abort();
    await leaves;
    await eventually(health).toMatchObject({ queued: 1 });
    gate.release();
    expect([await stays, await health()]).toMatchObject([replyFor([2]), { requests: 1 }]);
  });

  test('answers the requests in hand before it shuts down', async () => {
    const { health, url, occupy, shutDown } = await start();
    const gate = await occupy();
    const reply = embed(url, [7]);
    await eventually(health).toMatchObject({ queued: 1 });
    const down = shutDown();
    expect(await staysPending(down)).toBe(true);
    gate.release();
    expect(await reply).toEqual(replyFor([7]));
    await down;
  });

  test('gives them up at the deadline', async () => {
    const { health, url, occupy, shutDown } = await start();
    await occupy();
    const reply = failureOf(embed(url, [7]));
    await eventually(health).toMatchObject({ queued: 1 });
    expect(await failureOf(shutDown(AbortSignal.timeout(5)))).toMatchObject({ name: 'TimeoutError' });
    expect(await reply).toBeInstanceOf(TypeError);
  });

  test('says what is wrong with a body, and takes one with a byte order mark', async () => {
    const { url } = await start();
    const bodies = ['{ "ids":', 'null', ' '.repeat(2 ** 20 + 1), '\uFEFF{ "ids": [1] }\r\n'];
    const statuses = bodies.map(
      async (body) => (await fetch(`${url}/embed`, { method: 'POST', body })).status,
    );
    expect(await Promise.all(statuses)).toEqual([400, 400, 413, 200]);
    expect((await fetch(`${url}/other`)).status).toBe(404);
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
