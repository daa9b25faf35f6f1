// Each task gives what sentence-transformers and transformers give.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadClassifier, loadEmbedder, loadReranker } from 'gpu-streams/tasks';
import { expect, test } from 'vitest';
import { expectLabels, expectVectors, withTaskModels } from './support.ts';

const SMALL = ['bert', 'xlm_roberta', 'mpnet', 'reranker', 'roberta', 'distilbert', 'vit', 'resnet'].map(
  (name) => `small_${name}`,
);
const LARGE = ['e5', 'multilingual', 'mpnet', 'ms_marco', 'sst2', 'roberta_base', 'resnet', 'vit'];

function suite({ models, onCuda, load }) {
  const cases = (key) =>
    Object.entries(models).flatMap(([name, model]) => (model[key] ? { ...model, name } : []));
  /** On CUDA the default is f16 or TF32, and `dtype: 'f32'` must be as exact as the CPU. */
  const precisions = onCuda
    ? [
        [undefined, 0.02],
        ['f32', 2e-4],
      ]
    : [[undefined, 2e-4]];
  const each = (key, title, body) => {
    for (const model of cases(key))
      for (const [dtype, tolerance] of precisions)
        test(`${model.name} ${title}${dtype ? ` in ${dtype}` : ''}`, () =>
          body(model, { dtype, file: model.file }, tolerance));
  };

  each('vectors', 'embeds', async ({ source, texts, vectors, prompted }, options) => {
    const embedder = await load(loadEmbedder, source, options);
    expectVectors(await embedder.embed(texts), vectors);
    expectVectors(
      (await Promise.all(texts.slice(-6).map(async (text) => embedder.embed([text])))).flat(),
      vectors.slice(-6),
    );
    for (const at of [0, 20, 23, 0, 20, 23, 0])
      expectVectors(await embedder.embed([texts[at]]), [vectors[at]]);
    for (const [promptName, wanted] of Object.entries(prompted)) {
      expectVectors(await embedder.embed(texts.slice(0, 5), { promptName }), wanted);
      expectVectors(
        await embedder.embed(texts.slice(0, 5), { prompt: embedder.prompts[promptName] }),
        wanted,
      );
    }
    expect(embedder.dimensions).toBe(vectors[0].length);
  });

  each('pooled', "gives its tokens' states", async ({ source, texts, pooled }, options) => {
    for (const [pooling, wanted] of Object.entries(pooled)) {
      await using embedder = await load(loadEmbedder, source, { ...options, pooling });
      expectVectors(await embedder.embed(texts), wanted);
    }
  });

  each('scores', 'ranks', async ({ source, texts, scores }, options, tolerance) => {
    const reranker = await load(loadReranker, source, options);
    for (const [query, wanted] of Object.entries(scores)) {
      const ranked = await reranker.rank(query, texts);
      const asLabels = (list) => [list.map(({ index, score }) => ({ label: index, score }))];
      expectLabels(asLabels(ranked), asLabels(wanted.map((score, index) => ({ index, score }))), tolerance);
      expect(await reranker.rank(query, texts, { topK: 3 })).toEqual(ranked.slice(0, 3));
    }
  });

  each('labels', 'classifies', async ({ source, folder, texts, pictures, labels }, options, tolerance) => {
    const classifier = await load(loadClassifier, source, options);
    const inputs = pictures?.map((name) => readFileSync(join(folder, name))) ?? texts;
    const topK = labels[0].length;
    const [all, first] = await Promise.all([
      classifier.classify(inputs, { topK }),
      classifier.classify(inputs, { topK: 1 }),
    ]);
    // Decoders and filters differ from Pillow's by a level here and there.
    for (const [actual, count] of [
      [all, topK],
      [first, 1],
    ])
      expectLabels(
        actual,
        labels.map((row) => row.slice(0, count)),
        pictures ? 0.03 : tolerance,
      );
    const isClear = ([best, second]) => best.score - second.score > 0.06;
    expect(first.filter((_, i) => isClear(labels[i])).map(([{ label }]) => label)).toEqual(
      labels.filter(isClear).map(([{ label }]) => label),
    );
    expect(classifier.takes).toBe(pictures ? 'pictures' : 'texts');
  });
}

await withTaskModels('a small model', SMALL, suite);
await withTaskModels('a public model', ['minilm'], suite);
if (process.env.GPU_STREAMS_TEST_LARGE_MODELS) await withTaskModels('a large public model', LARGE, suite);
else test.skip('the large public models: need GPU_STREAMS_TEST_LARGE_MODELS=1, and 2.5 GB of downloads');
