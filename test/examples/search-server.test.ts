import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../../examples/dist/search-server/server.js';
import { createIndex } from '../../examples/dist/search-server/vector-index.js';
import { eventually, failureOf, held, range, staysPending } from '../conformance/support/rig.ts';
import { runScript, startScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';

const SCRIPT = new URL('../../examples/dist/search-server.js', import.meta.url);
const DIMENSIONS = 5;

const vectorOf = (seed) => range(DIMENSIONS, (d) => Math.fround(Math.sin((seed + 1) * (d + 1.7) ** 1.5)));
const cosine = (a, b) => a.reduce((sum, x, d) => sum + x * b[d], 0) / Math.hypot(...a) / Math.hypot(...b);
const vectorsOf = (rows) => ({
  rows,
  dimensions: DIMENSIONS,
  values: Float32Array.from(range(rows, vectorOf).flat()),
});

async function post(url, body, signal?) {
  const response = await fetch(`${url}/search`, {
    method: 'POST',
    body: body.trim ? body : JSON.stringify(body),
    signal,
  });
  return { status: response.status, ...(await response.json()) };
}

async function saveNpy(descr, shape, values) {
  const header = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.join(', ')},), }`.padEnd(
    117,
  );
  const path = join(scratchFolder(), 'vectors.npy');
  await writeFile(path, [Buffer.from(`\x93NUMPY\x01\0\x76\0${header}\n`, 'latin1'), values]);
  return path;
}

onEachDevice('the search server', ({ info, open }) => {
  /** A server in this process, whose one stream the test can hold. */
  async function setUp() {
    const device = await open();
    const pool = device.createPool({ streams: 1 });
    const server = await serve(await createIndex(device, vectorsOf(200)), pool, 0);
    let shuttingDown: Promise<void> | undefined;
    const shutDown = (deadline = new AbortController().signal) =>
      (shuttingDown ??= server.shutDown(deadline));
    onTestFinished(() => shutDown().catch(() => {}));
    return {
      url: server.url,
      shutDown,
      health: async () => (await fetch(`${server.url}/health`)).json(),
      search: (row, signal?) => post(server.url, { vector: vectorOf(row), k: 1 }, signal),
      occupy: () =>
        new Promise<ReturnType<typeof held>>((resolve) =>
          pool.run((stream) => resolve(held(stream))).catch(() => {}),
        ),
    };
  }

  test.for([3, 4097, 170_000])('finds what the host finds among %i vectors', async (rows) => {
    const device = await open();
    const index = await createIndex(device, vectorsOf(rows));
    const stored = range(rows, vectorOf);
    const queries = range(9, (q) => {
      const vector = vectorOf(q + 0.5);
      return { vector: vector.map((x) => x / Math.hypot(...vector)), k: Math.min(rows, 100 - 12 * q) };
    });
    const answers = await index.search(queries, device.defaultStream);
    for (const [q, { vector, k }] of queries.entries()) {
      const cosines = Float64Array.from(stored, (row) => cosine(row, vector));
      const best = [...cosines.toSorted().reverse().subarray(0, k)].map((score) => expect.closeTo(score, 5));
      const { ids, scores } = answers[q];
      expect([scores, ids.map((id) => cosines[id]), new Set(ids).size]).toEqual([best, best, k]);
    }
  });

  test('batches the requests that come while the device is busy, and stays responsive', async () => {
    const { health, search, occupy } = await setUp();
    const gate = await occupy();
    const replies = Promise.all(range(20, (row) => search(row)));
    await eventually(health).toMatchObject({ searching: 20, queued: 2, batches: 0 });
    gate.release();
    expect(await replies).toEqual(
      range(20, (row) => ({ status: 200, ids: [row], scores: [expect.closeTo(1, 5)] })),
    );
    expect(await health()).toMatchObject({ searching: 0, requests: 20, batches: 2 });
  });

  test('takes a request out of its batch when the client leaves', async () => {
    const { health, search, occupy } = await setUp();
    const gate = await occupy();
    const client = new AbortController();
    const [leaves, stays] = [failureOf(search(1, client.signal)), search(2)];
    await eventually(health).toMatchObject({ searching: 2 });
    client.abort();
    await leaves;
    await eventually(health).toMatchObject({ searching: 1 });
    gate.release();
    expect((await stays).ids).toEqual([2]);
    expect(await health()).toMatchObject({ requests: 1 });
  });

  test('answers the requests in hand before it shuts down', async () => {
    const { health, search, occupy, shutDown } = await setUp();
    const gate = await occupy();
    const reply = search(7);
    await eventually(health).toMatchObject({ searching: 1 });
    const down = shutDown();
    expect(await staysPending(down)).toBe(true);
    gate.release();
    expect((await reply).ids).toEqual([7]);
    await down;
  });

  test('gives them up at the deadline', async () => {
    const { health, search, occupy, shutDown } = await setUp();
    await occupy();
    const reply = failureOf(search(7));
    await eventually(health).toMatchObject({ searching: 1 });
    expect(await failureOf(shutDown(AbortSignal.timeout(5)))).toMatchObject({ name: 'TimeoutError' });
    expect(await reply).toBeInstanceOf(TypeError);
  });

  test('says what is wrong with a request, and goes on', async () => {
    const { url } = await setUp();
    const vector = vectorOf(3);
    const refusals = [
      ['{ "vector":', 400, /not JSON/],
      ['null', 400, /array of 5 numbers/],
      [{ vector: [1, 2] }, 400, /array of 5 numbers/],
      [{ vector: [1, 2, 3, 4, '5'] }, 400, /array of 5 numbers/],
      [{ vector: [0, 0, 0, 0, 0] }, 400, /all zeros/],
      [{ vector, k: 101 }, 400, /from 1 to 100/],
      [' '.repeat(2 ** 20 + 1), 413, /at most/],
    ] as const;
    for (const [body, status, error] of refusals) {
      expect(await post(url, body)).toEqual({ status, error: expect.stringMatching(error) });
    }
    expect((await fetch(`${url}/other`)).status).toBe(404);
    expect((await post(url, `\uFEFF${JSON.stringify({ vector })}\r\n`)).ids).toHaveLength(10);
  });

  test('serves a .npy file from the command line, and exits on SIGTERM', async () => {
    const file = await saveNpy('<f4', [50, DIMENSIONS], vectorsOf(50).values);
    const { child, printed, result } = startScript(SCRIPT, { device: info.id, args: [file, '--port', 0] });
    const [url] = await printed(/http:\/\/127\.0\.0\.1:\d+(?=\n)/);
    expect((await post(url, { vector: vectorOf(42) })).ids[0]).toBe(42);
    child.kill('SIGTERM');
    expect(await result).toMatchObject({ status: 0, stderr: '' });
  });

  test('refuses a file that holds no float32 matrix, in one line', async () => {
    const file = await saveNpy('<i4', [2, 2], new Int32Array(4));
    expect(await runScript(SCRIPT, { device: info.id, args: [file, '--port', 0] })).toMatchObject({
      status: 1,
      stderr: `error: ${file} must hold a float32 matrix with a vector in each row\n`,
    });
  });
});
