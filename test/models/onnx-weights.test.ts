// Weights in files of their own.
import { cpSync, mkdirSync, renameSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadModel } from 'gpu-streams/models';
import { expect, test } from 'vitest';
import { failureOf } from '../conformance/support/rig.ts';
import { openForTest } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';
import { allContentsOf, mixedCase, refusal, withModels } from './support.ts';

await withModels('external weights', 'onnx', ['mixed', 'branches'], ({ info, paths, options }) => {
  const load = async (path) => loadModel(await openForTest(info), path, options);

  function copyOf(name) {
    const folder = scratchFolder();
    cpSync(join(paths[name], '..'), join(folder, 'model'), { recursive: true });
    return (file) => join(folder, 'model', file);
  }

  async function expectMixed(model) {
    const stream = model.device.defaultStream;
    const { inputs, expected } = mixedCase(stream);
    expect(await allContentsOf(stream, await model.run(stream, inputs))).toEqual(expected);
  }

  async function expectBranches(model) {
    const inputs = {
      large: { data: Uint8Array.of(1), shape: [] },
      ids: { data: BigInt64Array.of(3000n), shape: [1] },
    };
    expect((await model.predict(inputs)).rows.data).toEqual(Float32Array.of(3000));
  }

  test.for([
    ['mixed', expectMixed],
    ['branches', expectBranches],
  ])('of %s may change once it has loaded', async ([name, expectRight]) => {
    const at = copyOf(name);
    const model = await load(at('model.onnx'));
    writeFileSync(at('weights.data'), new Float32Array(8192).fill(-1));
    await expectRight(model);
    truncateSync(at('weights.data'));
    await expectRight(model);
  });

  test("may be links beside a linked model, as in Hugging Face's cache, but lead nowhere else", async () => {
    const at = copyOf('mixed');
    mkdirSync(at('../blobs'));
    const link = (file, blob) => {
      renameSync(at(file), at(`../blobs/${blob}`));
      symlinkSync(`../blobs/${blob}`, at(file));
    };
    link('weights.data', '1');
    expect(await failureOf(load(at('model.onnx')))).toEqual(
      refusal('BAD_DATA', /outside the model's folder/),
    );
    link('model.onnx', '2');
    await expectMixed(await load(at('model.onnx')));
  });

  test('that are cut short are a damaged file', async () => {
    const at = copyOf('mixed');
    truncateSync(at('weights.data'), 20);
    expect(await failureOf(load(at('model.onnx')))).toEqual(refusal('BAD_DATA', /model\.onnx/));
  });
});
