// How calls share a model, whatever else goes on.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { inspect } from 'node:util';
import { Embedder, findTask, loadClassifier, loadEmbedder, loadReranker } from 'gpu-streams/tasks';
import { expect, test } from 'vitest';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { refusal } from '../models/support.ts';
import { runScript } from '../support/child.ts';
import { openForTest } from '../support/devices.ts';
import { edited, expectLabels, expectVectors, withTaskModels } from './support.ts';

async function collect(vectors) {
  const all = [];
  for await (const vector of vectors) all.push(vector);
  return all;
}

await withTaskModels(
  'a task',
  ['small_bert', 'small_mpnet', 'small_reranker', 'small_vit'],
  ({ models, info, onCuda, load }) => {
    const { source, texts, vectors } = models.small_bert;
    const cycled = (list, count) => range(count, (i) => list[(7 * i) % list.length]);

    test.for(['small_bert', 'small_mpnet'])(
      '%s keeps a long input in order, from an array or a stream',
      async (name) => {
        const model = models[name];
        const embedder = await load(loadEmbedder, model.source);
        const [inputs, wanted] = [cycled(model.texts, 2500), cycled(model.vectors, 2500)];
        const results = await Promise.all([
          embedder.embed(inputs),
          collect(embedder.embedEach(Readable.from(inputs))),
        ]);
        for (const result of results) expectVectors(result, wanted);
        expect([await embedder.embed([]), await collect(embedder.embedEach([]))]).toEqual([[], []]);
        expect(results[0][0].buffer.byteLength).toBe(4 * embedder.dimensions);
      },
    );

    test('answers a source that waits for each answer', async () => {
      const embedder = await load(loadEmbedder, source);
      const input = new Readable({ objectMode: true, read() {} });
      input.push(texts[1]);
      let count = 0;
      for await (const vector of embedder.embedEach(input)) {
        expectVectors([vector], [vectors[++count]]);
        if (count === 4) break;
        input.push(texts[count + 1]);
      }
      expect([count, input.destroyed]).toEqual([4, true]);
    });

    test('reads an endless source only a little ahead, and answers a lone call meanwhile', async () => {
      const embedder = await load(loadEmbedder, source);
      let [read, isClosed] = [0, false];
      function* endless() {
        try {
          for (; ; read++) yield texts[read % 20];
        } finally {
          isClosed = true;
        }
      }
      let [taken, lone] = [0, undefined];
      for await (const _ of embedder.embedEach(endless())) {
        if (++taken === 1) embedder.embed([texts[3]]).then((result) => (lone = result));
        if (lone) break;
      }
      expectVectors(lone, [vectors[3]]);
      expect([read - taken < 16 * 1024, isClosed]).toEqual([true, true]);
    });

    test('gives the vectors before a bad item, or before an error of the source', async () => {
      const embedder = await load(loadEmbedder, source);
      async function* failing() {
        yield* texts.slice(0, 3);
        throw new Error('the disk');
      }
      for (const [input, message] of [
        [[...texts.slice(0, 3), null, 'a'], /texts\[3\] to be a string, but got null/],
        [failing(), /the disk/],
      ]) {
        const got = [];
        const loop = async () => {
          for await (const vector of embedder.embedEach(input)) got.push(vector);
        };
        await expect(loop()).rejects.toThrow(message);
        expectVectors(got, vectors.slice(0, 3));
      }
    });

    test("one call's abort or bad input fails it alone", async () => {
      const embedder = await load(loadEmbedder, source);
      const controller = new AbortController();
      const doomed = [
        embedder.embed(texts.slice(0, 2), controller),
        embedder.embed(cycled(texts, 5000), controller),
        collect(embedder.embedEach(new Readable({ read() {} }), controller)),
      ].map(failureOf);
      const wrong = failureOf(embedder.embed(['a', 5]));
      const others = Promise.all(range(30, (i) => embedder.embed([texts[i % 20]])));
      setImmediate(() => controller.abort('enough'));
      expect([await Promise.all(doomed), await wrong]).toEqual([
        range(3, () => 'enough'),
        expect.any(TypeError),
      ]);
      expectVectors(
        (await others).flat(),
        range(30, (i) => vectors[i % 20]),
      );
    });

    test('a broken picture fails its call alone', async () => {
      const { source, folder, pictures, labels } = models.small_vit;
      const classifier = await load(loadClassifier, source);
      const good = readFileSync(join(folder, pictures[0]));
      const frame = { data: new Uint8Array(5), width: 9, height: 9, channels: 3 };
      const calls = [[good, good.subarray(0, 300)], [good], [frame], ['text']].map((inputs) =>
        classifier.classify(inputs).catch((error) => error),
      );
      const [broken, fine, short, text] = await Promise.all(calls);
      expect([broken, short, text]).toEqual([
        refusal('BAD_DATA', /inputs\[1\]/),
        expect.any(Error),
        expect.any(TypeError),
      ]);
      expectLabels(fine, [labels[0]], 0.03);
    });

    test('takes lone surrogates and a text of 10 MB, and refuses one past the limit', async () => {
      const embedder = await load(loadEmbedder, source);
      const [surrogate, replaced, huge] = await embedder.embed([
        'a \ud800 b',
        'a \ufffd b',
        `${texts.at(-1)} `.repeat(2000),
      ]);
      expectVectors([surrogate, huge], [replaced, vectors.at(-1)]);
      await expect(embedder.embed(['a'.repeat(2 ** 25 + 1)])).rejects.toThrow(
        /length of texts\[0\] to be at most/,
      );
    });

    test('spreads its batches over two replicas', async () => {
      const devices = [await openForTest(info), await openForTest(info)];
      const embedder = await load(loadEmbedder, source, {}, devices);
      const traces = devices.map((device) => device.startTrace());
      expectVectors(await embedder.embed(cycled(texts, 3000)), cycled(vectors, 3000));
      for (const trace of traces)
        expect((await trace.stop()).spans.map(({ name }) => name)).toContain('model.safetensors');
    });

    test('close finishes the calls under way, ends loops, and frees everything', async () => {
      const device = await openForTest(info);
      const embedder = await load(loadEmbedder, source, {}, device);
      expect(inspect(embedder)).toMatch(/^Embedder <.*, 24 dimensions>$/);
      const [call, loop] = [
        embedder.embed(cycled(texts, 3000)),
        failureOf(collect(embedder.embedEach(cycled(texts, 100_000)))),
      ];
      await embedder.close();
      expectVectors(await call, cycled(vectors, 3000));
      expect([await loop, await failureOf(embedder.embed(['a'])), embedder.closed]).toEqual([
        gpuError('CLOSED'),
        gpuError('CLOSED'),
        true,
      ]);
      await device.synchronize();
      expect(device.stats().liveBytes).toBe(0);
    });

    test('fails its calls when its device has closed', async () => {
      const device = await openForTest(info);
      const embedder = await load(loadEmbedder, source, {}, device);
      await device.close();
      expect(await failureOf(embedder.embed(['a']))).toEqual(gpuError('CLOSED'));
    });

    test('names the option for a result that is not finite', async () => {
      const weights = readFileSync(join(source, 'model.safetensors'));
      const start = 8 + Number(weights.readBigUInt64LE());
      const [at] = JSON.parse(weights.subarray(8, start))['embeddings.position_embeddings.weight']
        .data_offsets;
      weights.writeFloatLE(onCuda ? 1e6 : Number.NaN, start + at + 4 * 64 * 50);
      const embedder = await load(loadEmbedder, edited(models.small_bert, { 'model.safetensors': weights }));
      const [long, short] = await Promise.all([
        failureOf(embedder.embed([texts.at(-1)])),
        embedder.embed(['']),
      ]);
      expect(long).toEqual(refusal('OVERFLOW', /not finite.*dtype: 'f32'/));
      expectVectors(short, [vectors[texts.indexOf('')]]);
    });

    test('counts tokens and cut texts, refuses a long text on request, and tells what a model is for', async () => {
      const embedder = await load(loadEmbedder, source, { maxLength: 5 });
      const usages = [];
      await embedder.embed(['a a a', 'a a a a', '', range(9)], {
        prompt: '',
        onTokens: (usage) => usages.push(usage),
      });
      expect(usages).toEqual([{ tokens: 17, truncated: 2 }]);
      await expect(embedder.embed(['a a a', 'a a a a'], { prompt: '', truncate: false })).rejects.toThrow(
        new RangeError("texts[1] is longer than the model's limit of 5 tokens"),
      );
      expect(embedder.files).toContain(join(source, 'model.safetensors'));
      const sources = [source, models.small_reranker.source, models.small_vit.source];
      expect(await Promise.all(sources.map((each) => findTask(each)))).toEqual([
        'embed',
        'rerank',
        'classify',
      ]);
    });

    test('refuses bad arguments', async () => {
      const [embedder, reranker] = [
        await load(loadEmbedder, source),
        await load(loadReranker, models.small_reranker.source),
      ];
      await expect(embedder.embed('a text')).rejects.toThrow(/texts to be an array/);
      expect(() => embedder.embedEach('a text')).toThrow(/texts to be an iterable/);
      await expect(embedder.embed(['a'], { promptName: 'question' })).rejects.toThrow(/'query'.*'passage'/);
      await expect(embedder.embed(['a'], { prompt: 'a', promptName: 'query' })).rejects.toThrow(/not both/);
      await expect(reranker.rank(['a'], ['b'])).rejects.toThrow(/query to be a string/);
      await expect(reranker.rank('a', ['b'], { topK: 0 })).rejects.toThrow(RangeError);
      await expect(load(loadEmbedder, source, { maxLength: 67 })).rejects.toThrow(
        /maxLength to be from 3 to 66/,
      );
      await expect(load(loadEmbedder, source, { normalise: true })).rejects.toThrow(/normalize/);
      await expect(loadEmbedder([], source)).rejects.toThrow(/at least one/);
      expect(await failureOf(load(loadEmbedder, source, { signal: AbortSignal.timeout(5) }))).toMatchObject({
        name: 'TimeoutError',
      });
      expect(() => new Embedder()).toThrow(/use loadEmbedder/);
    });

    test.for([
      ['embed a million texts in level memory', 'million'],
      ['end with it open', 'return'],
      ['exit under load', 'exit'],
    ])('a process can %s', { tags: 'long' }, async ([, how]) => {
      const result = await runScript(new URL('scripts/process.mjs', import.meta.url), {
        device: info.id,
        args: [how, source, onCuda ? 'cuda' : 'cpu'],
        nodeArgs: ['--expose-gc'],
      });
      expect(result).toMatchObject({ status: 0, stderr: '' });
      expect(Number(result.stdout)).toBeLessThan(64 * 2 ** 20);
    });
  },
);
