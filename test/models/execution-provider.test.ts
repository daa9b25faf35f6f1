import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { registerExecutionProvider } from 'gpu-streams/models';
import * as ort from 'onnxruntime-node';
import { expect, test } from 'vitest';
import { gpuError, range } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { openForTest } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';
import { fetchMinilm, withModels } from './support.ts';

const OURS = { executionProviders: ['gpu-streams'] };
const COLOURS = ['red', 'green', 'blue', 'cyan', 'magenta', 'yellow'];
const minilm = await fetchMinilm();

/** A folder as transformers.js reads it: these JSON files, and the model. */
function folderOf(model, files) {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'onnx'));
  copyFileSync(model, join(folder, 'onnx/model.onnx'));
  for (const [name, value] of Object.entries(files))
    writeFileSync(join(folder, `${name}.json`), JSON.stringify(value));
  return folder;
}

const classifierOf = (model) =>
  folderOf(model, {
    config: { model_type: 'resnet', id2label: { ...COLOURS } },
    preprocessor_config: {
      image_processor_type: 'ViTImageProcessor',
      do_resize: true,
      size: { height: 224, width: 224 },
    },
  });

const generatorOf = (model) =>
  folderOf(model, {
    config: { model_type: 'gpt2', n_layer: 1, n_head: 1, n_embd: 8, vocab_size: 26 },
    generation_config: {},
    tokenizer_config: {},
    tokenizer: {
      added_tokens: [],
      normalizer: null,
      pre_tokenizer: { type: 'Whitespace' },
      post_processor: null,
      decoder: { type: 'WordPiece', prefix: '##' },
      model: {
        type: 'WordPiece',
        unk_token: 'a',
        vocab: Object.fromEntries(range(26, (i) => [(i + 10).toString(36), i])),
      },
    },
  });

await withModels(
  'the execution provider',
  'onnx',
  ['mixed', 'embedder', 'pixels', 'generator'],
  ({ info, paths, options }) => {
    const register = async () => {
      const device = await openForTest(info);
      registerExecutionProvider(ort, device, options);
      return device;
    };
    const ids = (...values) =>
      new ort.Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
    const feeds = {
      input0: new ort.Tensor('float32', [1, 2, 3, 4], [1, 4]),
      input1: ids(1, 9),
      mask: new ort.Tensor('bool', [1], [1]),
    };

    test("describes and runs a model as onnxruntime-node's own does", async () => {
      await register();
      const [ours, theirs] = [
        await ort.InferenceSession.create(paths.mixed, OURS),
        await ort.InferenceSession.create(paths.mixed),
      ];
      for (const key of ['inputNames', 'outputNames', 'inputMetadata', 'outputMetadata'])
        expect(ours[key]).toEqual(theirs[key]);
      expect(await ours.run(feeds)).toEqual(await theirs.run(feeds));
      expect(await ours.run(feeds, ['positive'])).toEqual(await theirs.run(feeds, ['positive']));

      const same = new ort.Tensor('float32', new Float32Array(4), [1, 4]);
      expect([(await ours.run(feeds, { same })).same, same.data]).toEqual([same, feeds.input0.data]);
      await expect(ours.run(feeds, { total: same })).rejects.toThrow(/output total to be float32 \[\]/);
      await expect(ours.run({ ...feeds, input1: ids(10) })).rejects.toThrow(RangeError);
      await expect(ours.run({ ...feeds, mask: feeds.input1 })).rejects.toThrow(
        /type of input mask to be 'bool'/,
      );
      await ours.release();
      await expect(ours.run(feeds)).rejects.toEqual(gpuError('CLOSED'));
    });

    test('takes a model as bytes, on the device that was registered last', async () => {
      await (await register()).close();
      await register();
      const session = await ort.InferenceSession.create(readFileSync(paths.embedder), OURS);
      const { embedding } = await session.run({ input_ids: ids(3, 4), attention_mask: ids(1, 1) });
      expect(embedding.data).toEqual(Float32Array.of(2, 7, -14));
    });

    test('refuses bad arguments', async () => {
      const device = await openForTest(info);
      expect(() => registerExecutionProvider(device, device)).toThrow(/ort to be the module/);
      expect(() => registerExecutionProvider(ort, {})).toThrow(/device to be a Device/);
      expect(() => registerExecutionProvider(ort, device, { tf23: true })).toThrow(/tf32/);
    });

    test.for(['gpu-streams', 'transformers.js'])(
      'runs transformers.js unchanged, with %s loaded first',
      async (first, { skip }) => {
        skip(!minilm, 'all-MiniLM-L6-v2 cannot be downloaded');
        const folders = {
          embedder: minilm,
          classifier: classifierOf(paths.pixels),
          generator: generatorOf(paths.generator),
        };
        const result = await runScript(new URL('scripts/transformers.mjs', import.meta.url), {
          device: info.id,
          args: [JSON.stringify({ first, options, onnx: paths.mixed, ...folders })],
        });
        expect(result).toMatchObject({ status: 0, stderr: '' });
        const results = JSON.parse(result.stdout);
        const near = (value) =>
          JSON.parse(JSON.stringify(value), (_, x) => (typeof x === 'number' ? expect.closeTo(x, 4) : x));
        for (const [ours, theirs] of Object.values(results)) {
          expect([ours.handler, theirs.handler]).toEqual(['Object', 'OnnxruntimeSessionHandler']);
          expect(ours.value).toEqual(near(theirs.value));
        }
        expect(results['feature-extraction'][0].value[1]).toHaveLength(384);
        expect(results['image-classification'][0].value[0].label).toBe('yellow');
        expect(results['text-generation'][0].value[0].generated_text).toMatch(/^c a t( [a-z]){12}$/);
      },
    );
  },
);
