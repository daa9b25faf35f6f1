import { once } from 'node:events';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { eventually, failureOf, range, staysPending } from '../../conformance/support/rig.ts';
import { expectVectors, withTaskModels } from '../../tasks/support.ts';
import { startServer } from './support.ts';

const nodeArgs = ['--import', fileURLToPath(new URL('hold-model.mjs', import.meta.url))];
const PATH = '/v1/embeddings';
const QUEUED = 'gpu_streams_queued_inputs';

await withTaskModels('serve', ['small_bert'], (suite) => {
  const { source, texts, vectors } = suite.models.small_bert;
  const usable = [...texts.keys()].filter((at) => texts[at] !== '');
  const vectorsOf = ({ body }) => body.data.map(({ embedding }) => Float32Array.from(embedding));

  async function startHeld(args = []) {
    const server = await startServer(suite, source, args, { nodeArgs });
    server.child.kill('SIGUSR2');
    await server.printed(/held/);
    return { ...server, release: () => server.child.kill('SIGUSR2') };
  }

  test('refuses what is past its queue, and drops the work of a client that leaves', async () => {
    const { post, metric, url, release } = await startHeld(['--max-queue', 3]);
    const leaving = new AbortController();
    const left = failureOf(post(PATH, { input: ['a', 'b'] }, { signal: leaving.signal }));
    const staying = post(PATH, { input: texts[usable[0]] });
    await eventually(() => metric(QUEUED)).toBe(3);
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none', maxRetries: 0 });
    await expect(client.embeddings.create({ model: '', input: 'c' })).rejects.toBeInstanceOf(
      OpenAI.RateLimitError,
    );
    leaving.abort();
    await left;
    await eventually(() => metric(QUEUED)).toBe(1);
    release();
    expectVectors(vectorsOf(await staying), [vectors[usable[0]]]);
    expect(await metric('gpu_streams_inputs_total')).toBe(1);
  });

  test('answers the requests in hand after SIGTERM, and waits for no unused connection', async () => {
    const { post, metric, url, child, result, release } = await startHeld(['--drain', 3600]);
    await once(connect(new URL(url).port, '127.0.0.1'), 'connect');
    const reply = post(PATH, { input: 'a' });
    await eventually(() => metric(QUEUED)).toBe(1);
    child.kill('SIGTERM');
    expect(await staysPending(result)).toBe(true);
    release();
    expect([(await reply).status, await result]).toMatchObject([200, { status: 0, stderr: '' }]);
  });

  test('gives them up at the deadline', async () => {
    const { post, metric, child, result, release } = await startHeld(['--drain', 0]);
    const reply = failureOf(post(PATH, { input: 'a' }));
    await eventually(() => metric(QUEUED)).toBe(1);
    child.kill('SIGTERM');
    expect(await reply).toBeInstanceOf(TypeError);
    release();
    expect(await result).toMatchObject({ status: 0, stderr: '' });
  });

  test('exits with 1 when a device says that it is lost', async () => {
    const { child, result } = await startServer(suite, source, [], { nodeArgs, env: { LOSE_DEVICE: '1' } });
    child.kill('SIGUSR2');
    expect(await result).toMatchObject({ status: 1, stderr: 'gpu-streams: The device is lost\n' });
  });

  test('gives each text its own vector under mixed load, logs none, and keeps its memory level', {
    tags: 'long',
  }, async () => {
    const { post, metric, child, result } = await startServer(suite, source, ['--truncate']);
    const bad = ['{"input": "private', '[]', '{"input": [[-1]]}', '{"input": {"private": 1}}', ''];
    let answers = 0;
    async function client(seed, end) {
      for (let turn = seed; performance.now() < end; turn += 7) {
        const rows = range(1 + (turn % 13) * (seed % 3), (i) => usable[(turn + 5 * i) % usable.length]);
        const body = { input: rows.map((at) => texts[at]) };
        if (turn % 10 === 0) expect((await post(PATH, bad[(turn / 10) % bad.length])).status).toBe(400);
        else if (turn % 10 === 1)
          await post(PATH, body, { signal: AbortSignal.timeout(turn % 9) }).catch(() => {});
        else {
          expectVectors(
            vectorsOf(await post(PATH, body)),
            rows.map((at) => vectors[at]),
          );
          answers++;
        }
      }
    }
    const memory = [];
    for (const _ of range(4)) {
      const end = performance.now() + 15_000;
      await Promise.all(range(16, (seed) => client(seed, end)));
      memory.push(await metric('process_resident_memory_bytes'));
    }
    expect(answers).toBeGreaterThan(16);
    // The heap and the graphs of new shapes grow at first.
    expect(memory[3] / memory[1]).toBeLessThan(1.25);
    await eventually(() => metric(QUEUED)).toBe(0);
    child.kill('SIGTERM');
    expect(await result).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Serving .*\n$/),
      stderr: '',
    });
  });
});
