// ONNX files as exporters really write them. What ONNX Runtime itself runs, we run.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { failureOf, range } from '../conformance/support/rig.ts';
import { allContentsOf, refusal, tensor, withModels } from './support.ts';

const BEYOND = ['no_kernel', 'own_operator', 'later_opset', 'later_format'];

await withModels('an ONNX file', 'onnx', ['loose', ...BEYOND], ({ onCuda, info, paths, setUp }) => {
  const inputsOn = (stream) => ({
    x: tensor(stream, 'f32', [3, 2], (i) => i),
    settings: tensor(stream, 'f32', [3], () => 100),
  });
  const matrix = (valueAt) => ({ dtype: 'f32', shape: [3, 2], values: range(6, valueAt) });
  const expected = (scale) => [matrix((i) => scale * i + 100), matrix((i) => 0 - i)];

  test('may list an output twice, and give one name to axes that differ', async () => {
    const { model, stream } = await setUp();
    const { y, z } = await model.run(stream, inputsOn(stream));
    expect(await allContentsOf(stream, [y, z])).toEqual(expected(2));
    expect([model.outputs.map(({ name }) => name), model.inputs[0].axes]).toEqual([
      ['y', 'z'],
      ['n', 'n'],
    ]);
  });

  test("may state an output's shape wrongly", async () => {
    const { model, stream, device } = await setUp();
    for (const _ of ['before its shapes are known', 'after']) {
      const into = range(2, () => device.alloc('f32', [3, 2]));
      model.run(stream, inputsOn(stream), { into });
      expect(await allContentsOf(stream, into)).toEqual(expected(2));
    }
  });

  test('may have a value for an input, which a run can replace for itself alone', async () => {
    const { model, stream } = await setUp();
    expect(model.optionalInputs).toEqual([{ name: 'scale', dtype: 'f32', shape: [1], axes: [null] }]);
    const run = async (more) =>
      allContentsOf(stream, Object.values(await model.run(stream, { ...inputsOn(stream), ...more })));
    expect(await run({ scale: tensor(stream, 'f32', [1], () => 7) })).toEqual(expected(7));
    expect(await run({})).toEqual(expected(2));
    await expect(run({ scale: tensor(stream, 'f32', [2]) })).rejects.toThrow(/shape of input scale/);
  });

  test('may take a vector of settings, which is not a batch', async () => {
    expect((await setUp()).model.batchSizes).toEqual({ min: 1, max: Infinity });
  });

  // The CUDA provider has the kernel that the CPU's lacks.
  test.for(BEYOND.slice(onCuda ? 1 : 0))('is not called damaged for %s', async (name) => {
    expect(await failureOf(setUp(name))).toEqual(refusal('UNSUPPORTED', /model\.onnx/));
  });

  test('runs on threads that stay on the cores of the process', () => {
    const [core] = /\d+(?=[^:]*$)/.exec(
      execFileSync('taskset', ['-cp', `${process.pid}`], { encoding: 'utf8' }),
    );
    const script = fileURLToPath(new URL('scripts/affinity.mjs', import.meta.url));
    const printed = execFileSync('taskset', ['-c', core, process.execPath, script, paths.loose], {
      encoding: 'utf8',
      env: { ...process.env, GPU_STREAMS_DEVICE: info.id },
    });
    expect(printed).toBe(`${core}\n`);
  });
});
