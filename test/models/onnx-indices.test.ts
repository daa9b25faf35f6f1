// An index out of range fails its run, wherever the file tells the table's size.
import { appendFileSync, copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadModel } from 'gpu-streams/models';
import { expect, test } from 'vitest';
import { findLookups } from '../../packages/models/dist/runtimes/onnx/indices.js';
import { outputsToAppend, readGraphs } from '../../packages/models/dist/runtimes/onnx/proto.js';
import { range } from '../conformance/support/rig.ts';
import { scratchFolder } from '../support/scratch.ts';
import { fetchMinilm, withModels } from './support.ts';

const minilm = await fetchMinilm();
const lookupsIn = async (path) => findLookups((await readGraphs(readFileSync(path)))[0]);

await withModels('indices', 'onnx', ['lookups', 'branches'], ({ onCuda, paths, options, setUp }) => {
  const inputsOf = ({ ids = [0, 0, 1, 1, 1, 9], pair = [2, 49], kind = 3 }) => ({
    ids: { data: Int32Array.from(ids), shape: [ids.length] },
    pair: { data: BigInt64Array.from(pair, BigInt), shape: [2] },
    kind: { data: Uint8Array.of(kind), shape: [1] },
  });

  test.for([
    [{ ids: [0, 0, 0, 0, 0, 10] }, /input ids to be from -10 to 9, but got 10/],
    [{ ids: [-11, 0, 0, 0, 0, 0] }, /input ids to be from -10 to 9, but got -11/],
    [{ kind: 255 }, /input kind to be from 0 to 3, but got 255/],
    [{ ids: [1, 1, 1, 1, 1, 1] }, onCuda ? /Gather.*from -6 to 5, but got 6/ : /out of data bounds/],
    [{ pair: [3, 0] }, onCuda ? /Gather.*from -3 to 2, but got 3/ : /out of data bounds/],
  ])('%j fails its run alone', async ([wrong, message]) => {
    const { model } = await setUp();
    for (const _ of range(4)) {
      await expect(model.predict(inputsOf(wrong))).rejects.toThrow(message);
      const data = Float32Array.of(54, 54, 56, 57, 58, 67);
      expect(await model.predict(inputsOf({}))).toEqual({ sum: { data, dtype: 'f32', shape: [6] } });
    }
  });

  test('are checked for both branches of an If', async () => {
    const { model } = await setUp('branches');
    const run = (id) =>
      model.predict({
        large: { data: Uint8Array.of(1), shape: [] },
        ids: { data: BigInt64Array.of(id), shape: [1] },
      });
    expect((await run(4095n)).rows.data).toEqual(Float32Array.of(4095));
    await expect(run(4096n)).rejects.toThrow(/from -4096 to 4095, but got 4096/);
  });

  test('that a model computes can be appended to its outputs', async () => {
    const { device } = await setUp();
    const { computed } = await lookupsIn(paths.lookups);
    const path = join(scratchFolder(), 'exposed.onnx');
    copyFileSync(paths.lookups, path);
    appendFileSync(path, outputsToAppend(computed.map(({ value }) => value)));
    const [, ...indices] = Object.values(
      await (await loadModel(device, path, options)).predict(inputsOf({})),
    );
    expect(indices.map(({ data }) => `${data}`)).toEqual(['0,0,1,2,3,4', '2', '49']);
  });
});

test("the trained MiniLM's positions are a constant, so only its inputs need checks", async ({ skip }) => {
  skip(!minilm, 'all-MiniLM-L6-v2 cannot be downloaded');
  const inputs = new Map([
    ['input_ids', { min: -30522, max: 30521 }],
    ['token_type_ids', { min: -2, max: 1 }],
  ]);
  for (const file of ['model.onnx', 'model_quantized.onnx'])
    expect(await lookupsIn(join(minilm, 'onnx', file))).toEqual({ inputs, computed: [] });
});
