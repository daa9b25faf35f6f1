import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import OpenAI from 'openai';
import { Tokenizer } from 'tokenizers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { range } from '../../conformance/support/rig.ts';
import { runScript } from '../../support/child.ts';
import { expectLabels, expectVectors, withTaskModels } from '../../tasks/support.ts';
import { BIN } from '../command.js';
import { startServer } from './support.ts';

await withTaskModels('serve', ['small_bert', 'small_reranker', 'small_distilbert'], (suite) => {
  const { source, texts, vectors } = suite.models.small_bert;
  const short = [...texts.keys()].filter((at) => texts[at] !== '' && texts[at].length < 60);
  const [input, expected] = [short.map((at) => texts[at]), short.map((at) => vectors[at])];
  let server: Awaited<ReturnType<typeof startServer>>;
  let client: OpenAI;
  beforeAll(async () => {
    server = await startServer(suite, source, ['--max-body', 100_000], {
      keep: true,
      env: { GPU_STREAMS_API_KEY: 'secret' },
    });
    client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: 'secret', maxRetries: 0 });
  });
  afterAll(() => void server.child.kill('SIGKILL'));
  const embed = async (body) =>
    (await client.embeddings.create({ model: 'any', ...body })).data.map(({ embedding }) =>
      Float32Array.from(embedding),
    );

  test("OpenAI's client gets the vectors of strings and lists, in both encodings", async () => {
    expectVectors(await embed({ input: input[0] }), expected.slice(0, 1));
    for (const format of [undefined, 'float']) {
      const many = range(300, (i) => i % input.length);
      expectVectors(
        await embed({ input: many.map((i) => input[i]), encoding_format: format }),
        many.map((i) => expected[i]),
      );
    }
    expect((await client.models.list()).data).toMatchObject([{ id: source, object: 'model' }]);
    expect(await client.models.retrieve(source)).toMatchObject({ id: source });
  });

  test('token ids give the vector of their text, with or without the special ones, and are counted', async () => {
    const tokenizer = Tokenizer.fromString(readFileSync(join(source, 'tokenizer.json'), 'utf8'));
    const ids = (await tokenizer.encode(input[0])).getIds();
    expectVectors(await embed({ input: ids }), expected.slice(0, 1));
    expectVectors(await embed({ input: [ids.slice(1, -1), ids] }), [expected[0], expected[0]]);
    const { usage } = await client.embeddings.create({ model: 'any', input: [input[0], ids] });
    const tokens = 2 * (await tokenizer.encode(`query: ${input[0]}`)).getLength();
    expect(usage).toEqual({ prompt_tokens: tokens, total_tokens: tokens });
  });

  test('dimensions cuts a vector, and keeps it at length 1 if it was', async () => {
    const start = expected[0].slice(0, 5);
    const length = Math.abs(Math.hypot(...expected[0]) - 1) < 1e-3 ? Math.hypot(...start) : 1;
    expectVectors(await embed({ input: input[0], dimensions: 5 }), [start.map((value) => value / length)]);
  });

  test.for([
    [{ input: '' }, /not empty/],
    [{ input: [] }, /from 1 to 2048/],
    [{ input: range(2049, () => 'a') }, /from 1 to 2048/],
    [{ input: ['a', null] }, /must be a text/],
    [{ input: [1, 10 ** 9] }, /texts\[0\]\[1\] to be a token id/],
    [{ input: 'a', dimensions: 9999 }, /dimensions/],
    [{ input: 'a', encoding_format: 'hex' }, /encoding_format/],
    [{ input: ['a', 'word '.repeat(500)] }, /texts\[1\] is longer than the model's limit/],
  ])('bad request %# is a BadRequestError that fails no other', async ([body, message]) => {
    const [error, others] = await Promise.all([embed(body).catch((error) => error), embed({ input })]);
    expect(error).toBeInstanceOf(OpenAI.BadRequestError);
    expect(error.message).toMatch(message);
    expectVectors(others, expected);
  });

  test('a request may ask for its texts to be cut', async () => {
    expectVectors(await embed({ input: texts.at(-1), truncate: true }), vectors.slice(-1));
  });

  test("the other refusals have OpenAI's classes, and only /health needs no key", async () => {
    await expect(client.withOptions({ apiKey: 'wrong' }).models.list()).rejects.toBeInstanceOf(
      OpenAI.AuthenticationError,
    );
    await expect(client.models.retrieve('other')).rejects.toBeInstanceOf(OpenAI.NotFoundError);
    await expect(embed({ input: 'a'.repeat(100_001) })).rejects.toMatchObject({ status: 413 });
    const statuses = ['/health', '/metrics'].map(async (path) => (await fetch(server.url + path)).status);
    expect(await Promise.all(statuses)).toEqual([200, 401]);
    const metrics = await (
      await fetch(`${server.url}/metrics`, { headers: { authorization: 'Bearer secret' } })
    ).text();
    expect(metrics).toMatch(
      /^gpu_streams_request_duration_seconds_count\{route="\/v1\/embeddings",status="413"\} 1$/m,
    );
  });

  test("/rerank gives a cross-encoder's scores, best first, from a replica on each device", async () => {
    const { source, texts, scores } = suite.models.small_reranker;
    const { post } = await startServer(suite, source, [
      '--truncate',
      '--device',
      `${suite.info.id},${suite.info.id}`,
    ]);
    const [query, wanted] = Object.entries(scores)[0];
    const { body } = await post('/rerank', { query, texts, return_text: true });
    expectLabels(
      [body.map(({ index, score }) => ({ label: index, score }))],
      [wanted.map((score, label) => ({ label, score }))],
      0.02,
    );
    expect(body[0].text).toBe(texts[body[0].index]);
    expect(await post('/rerank', { query, texts, truncate: false })).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining('longer than') },
    });
    expect((await post('/rerank', { query, texts, raw_scores: true })).status).toBe(400);
  });

  test('/predict takes a text or a batch, and only by a loopback name', async () => {
    const { source, labels } = suite.models.small_distilbert;
    const { post, url } = await startServer(suite, source);
    expectLabels([(await post('/predict', { inputs: input[0] })).body], [labels[short[0]]], 0.02);
    expectLabels(
      (await post('/predict', { inputs: input.map((text) => [text]) })).body,
      short.map((at) => labels[at]),
      0.02,
    );
    expect(await post('/predict', { inputs: ['a', 'b'] })).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining('pair') },
    });
    const reply = await new Promise((resolve) =>
      request(`${url}/health`, { headers: { host: 'rebound.example' } }, resolve).end(),
    );
    expect(reply.resume().statusCode).toBe(403);
  });

  test('it listens beyond loopback only with a key or a waiver', async () => {
    expect(await runScript(BIN, { args: ['serve', source, '--host', '0.0.0.0'] })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^gpu-streams: .*--api-key, or --allow-anyone.*\n$/),
    });
  });
});
