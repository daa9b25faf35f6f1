// What a folder's files ask for is honoured, or refused by name.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadClassifier, loadEmbedder, loadReranker } from 'gpu-streams/tasks';
import { expect, test } from 'vitest';
import { preparationOf } from '../../packages/tasks/dist/folder/pictures.js';
import { failureOf } from '../conformance/support/rig.ts';
import { refusal } from '../models/support.ts';
import { edited, expectVectors, withTaskModels } from './support.ts';

const setting = (changes) => (settings) => ({ ...settings, ...changes });
const config = (changes) => ({ 'config.json': setting(changes) });
const lastModule = (changes) => ({ 'modules.json': (list) => list.with(-1, { ...list.at(-1), ...changes }) });

await withTaskModels(
  'a folder',
  ['small_bert', 'small_mpnet', 'small_reranker', 'small_distilbert', 'small_vit'],
  ({ models, load }) => {
    const bert = models.small_bert;

    test.for(
      [
        [
          config({ position_embedding_type: 'relative_key' }),
          'UNSUPPORTED',
          /position_embedding_type: 'relative_key'.*optimum-cli export onnx/,
        ],
        [config({ is_decoder: true }), 'UNSUPPORTED', /is_decoder/],
        [config({ pruned_heads: { 0: [1] } }), 'UNSUPPORTED', /pruned_heads/],
        [config({ auto_map: { AutoModel: 'own.Model' } }), 'UNSUPPORTED', /auto_map/],
        [config({ hidden_act: 'mish' }), 'UNSUPPORTED', /activation 'mish'/],
        [
          config({ model_type: 'constructor' }),
          'UNSUPPORTED',
          /architecture 'constructor'.*--task feature-extraction/,
        ],
        [
          config({ num_hidden_layers: 3 }),
          'BAD_DATA',
          /weights lack encoder\.layer\.2\.attention\.self\.query\.weight/,
        ],
        [
          config({ intermediate_size: 95 }),
          'BAD_DATA',
          /intermediate\.dense\.weight has the shape \[96, 64\].*\[95, 64\]/,
        ],
        [config({ hidden_size: '64' }), 'BAD_DATA', /hidden_size is '64'/],
        [{ 'config.json': '{ "a": ' }, 'BAD_DATA', /config\.json is not JSON/],
        [{ 'config.json': null }, 'BAD_DATA', /has no config\.json/],
        [{ 'model.safetensors': null }, 'UNSUPPORTED', /no model\.safetensors.*no ONNX file/],
        [{ 'model.safetensors': 'version https://git-lfs' }, 'BAD_DATA', /not a safetensors file/],
        [{ 'tokenizer.json': '{}' }, 'BAD_DATA', /tokenizer\.json is no tokeniser/],
        [{ 'tokenizer.json': null }, 'BAD_DATA', /has no tokenizer\.json/],
        [
          {
            'tokenizer.json': (t) => ({
              ...t,
              added_tokens: [...t.added_tokens, { ...t.added_tokens[0], id: 2000, content: 'new!' }],
            }),
          },
          'BAD_DATA',
          /2001 tokens/,
        ],
        [{ 'tokenizer_config.json': setting({ truncation_side: 'left' }) }, 'UNSUPPORTED', /truncation_side/],
        [
          { '1_Pooling/config.json': '{ "pooling_mode_weightedmean_tokens": true }' },
          'UNSUPPORTED',
          /pooling mode 'weightedmean'/,
        ],
        [
          { '1_Pooling/config.json': '{ "pooling_mode": ["cls", "mean"] }' },
          'UNSUPPORTED',
          /'cls' with 'mean'/,
        ],
        [{ '2_Dense/config.json': setting({ activation_function: 'own.Act' }) }, 'UNSUPPORTED', /'own\.Act'/],
        [lastModule({ type: 'sentence_transformers.models.LSTM' }), 'UNSUPPORTED', /module 'LSTM'/],
        [lastModule({ type: 'custom_st.Normalize' }), 'UNSUPPORTED', /its own code/],
        [
          lastModule({ type: 'sentence_transformers.models.Dense', path: '../..' }),
          'BAD_DATA',
          /outside its folder/,
        ],
        [{ 'modules.json': null }, 'UNSUPPORTED', /how its tokens are pooled.*option/],
      ].map(([edits, code, message]) => ({ edits, code, message })),
    )('is refused with $message', async ({ edits, code, message }) => {
      expect(await failureOf(load(loadEmbedder, edited(bert, edits)))).toEqual(refusal(code, message));
    });

    test('is refused if it is none, or is for another task', async () => {
      expect(await failureOf(load(loadEmbedder, './absent'))).toEqual(
        refusal('BAD_DATA', /absent: there is no such folder/),
      );
      expect(await failureOf(load(loadEmbedder, join(bert.folder, 'config.json')))).toEqual(
        refusal('BAD_DATA', /it is a file/),
      );
      expect(await failureOf(load(loadReranker, models.small_distilbert.source))).toEqual(
        refusal('UNSUPPORTED', /3 labels/),
      );
      const headless = edited(bert, { 'modules.json': null });
      expect(await failureOf(load(loadClassifier, headless))).toEqual(
        refusal('BAD_DATA', /lack classifier\.weight/),
      );
    });

    test('of a picture model is told that it lacks its picture settings', async () => {
      const folder = edited(models.small_vit, { 'preprocessor_config.json': null });
      expect(await failureOf(load(loadClassifier, folder))).toEqual(
        refusal('BAD_DATA', /has no preprocessor_config\.json/),
      );
    });

    test('never has its ONNX file taken for a .pt2 package', async () => {
      const folder = edited(models.small_mpnet, { 'model.onnx': 'PK\x03\x04' });
      expect(await failureOf(load(loadEmbedder, folder))).toEqual(refusal('BAD_DATA', /protobuf parsing/));
    });

    test('may have only vocab.txt, and files with a byte order mark and CRLF', async () => {
      const { vocab } = JSON.parse(readFileSync(join(bert.folder, 'tokenizer.json'))).model;
      const lines = Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
      const folder = edited(bert, {
        'tokenizer.json': null,
        'vocab.txt': `\ufeff${lines.join('\r\n')}\r\n`,
        'tokenizer_config.json': '\ufeff{\r\n"model_max_length": 64\r\n}',
      });
      expectVectors(await (await load(loadEmbedder, folder)).embed(bert.texts), bert.vectors);
    });

    test("has tokenizer_config.json override its tokeniser's case, and sentence_bert_config.json that", async () => {
      const cased = {
        'tokenizer_config.json': setting({ tokenizer_class: 'BertTokenizer', do_lower_case: false }),
      };
      const lowered = { ...cased, 'sentence_bert_config.json': setting({ do_lower_case: true }) };
      for (const [edits, isSame] of [
        [cased, false],
        [lowered, true],
      ]) {
        const [upper, lower] = await (await load(loadEmbedder, edited(bert, edits))).embed([
          'THE VALUE',
          'the value',
        ]);
        expect(upper.every((value, at) => Math.abs(value - lower[at]) < 0.01)).toBe(isSame);
      }
    });

    test('has its settings overridden by options', async () => {
      const { texts, vectors, folder: original } = models.small_mpnet;
      const folder = edited(models.small_mpnet, { 'modules.json': null, 'model.onnx': null });
      copyFileSync(join(original, 'model.onnx'), join(folder, 'other.onnx'));
      const embedder = await load(loadEmbedder, folder, {
        file: 'other.onnx',
        pooling: 'last',
        normalize: true,
      });
      expectVectors(await embedder.embed(texts), vectors);

      const short = await load(loadEmbedder, bert.source, { maxLength: 8, normalize: false });
      const [cut, whole] = await short.embed(['a b c d e f g h', 'a b c d e f'], { prompt: '' });
      expectVectors([cut], [whole]);
      expect(Math.hypot(...cut)).toBeGreaterThan(1.5);

      const {
        source,
        texts: [text],
        scores,
      } = models.small_reranker;
      const [[query, [wanted]]] = Object.entries(scores);
      const [{ score }] = await (await load(loadReranker, source, { activation: 'none' })).rank(query, [
        text,
      ]);
      expect(1 / (1 + Math.exp(-score))).toBeCloseTo(wanted, 2);

      const classifier = await load(loadClassifier, models.small_distilbert.source, {
        labels: ['a', 'b', 'c'],
        activation: 'softmax',
      });
      const [labels] = await classifier.classify([text]);
      expect([
        labels.map(({ label }) => label).sort(),
        labels.reduce((sum, each) => sum + each.score, 0),
      ]).toEqual([['a', 'b', 'c'], expect.closeTo(1)]);
    });
  },
);

test('the preparation of pictures follows each class of transformers, or is refused', () => {
  const of = (type, settings) =>
    preparationOf({ image_processor_type: `${type}ImageProcessor`, ...settings });
  expect(of('CLIP', { size: { shortest_edge: 256 } })).toMatchObject({
    size: [224, 224],
    resize: 256,
    filter: 'bicubic',
  });
  expect(of('ConvNext', {})).toMatchObject({ size: 384, fit: 'fill' });
  expect(of('ViT', { do_rescale: false, image_mean: [51, 102, 0], image_std: 255 })).toMatchObject({
    mean: [0.2, 0.4, 0],
    std: 1,
  });
  expect(() => of('DeiT', {})).toThrow(/stretching a picture and then cropping/);
  expect(() => of('ViT', { do_pad: true })).toThrow(/do_pad/);
  expect(() => of('ViT', { resample: 1 })).toThrow(/resample: 1/);
  expect(() => of('MobileViT', {})).toThrow(/MobileViTImageProcessor/);
});
