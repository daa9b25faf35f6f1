import { dtypes } from 'gpu-streams';
import { expect, test } from 'vitest';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { mixedCase, withModels } from './support.ts';

await withModels('model.predict', ['onnx', 'cpu', 'cuda'], ['mixed'], ({ setUp }) => {
  /** The case of `mixedCase` as typed arrays. */
  async function caseOf({ model, stream }, ...sizes) {
    const { inputs, expected } = mixedCase(stream, ...sizes);
    const given = {};
    for (const [i, { name }] of model.inputs.entries()) {
      using buffer = inputs[i];
      given[name] = { data: await stream.read(buffer), shape: buffer.shape };
    }
    const wanted = expected.map(({ dtype, shape, values }, i) => [
      model.outputs[i].name,
      { data: dtypes[dtype].Array.from(values), shape, dtype },
    ]);
    return { given, wanted: Object.fromEntries(wanted) };
  }

  async function expectNothingLeft({ model, device }) {
    await model.close();
    await device.synchronize();
    expect(device.stats().liveBytes).toBe(0);
  }

  test('answers many calls at once from the values that each had at its call', async () => {
    const rig = await setUp();
    const cases = await Promise.all(range(20, (seed) => caseOf(rig, 1 + (seed % 4), 3, seed)));
    const answers = cases.map(({ given }) => rig.model.predict(given));
    for (const { given } of cases) given.input0.data.fill(0);
    expect(await Promise.all(answers)).toEqual(cases.map(({ wanted }) => wanted));
    await expectNothingLeft(rig);
  });

  test('refuses wrong inputs, naming the cause', async () => {
    const rig = await setUp();
    const { given, wanted } = await caseOf(rig);
    const { data, shape } = given.input1;
    const refusals = [
      [Object.values(given), /inputs to be a record by name/],
      [{ ...given, musk: given.mask }, /Unexpected 'musk'/],
      [{ ...given, mask: undefined }, /input mask to be \{ data, shape \}, but got undefined/],
      [{ ...given, input1: data }, /input input1 to be \{ data, shape \}, but got BigInt64Array/],
      [{ ...given, input1: { data: new Int32Array(6), shape } }, /input input1 to be a BigInt64Array/],
      [{ ...given, input1: { data, shape: [3, 3] } }, /length of input input1/],
      [{ ...given, input1: { data, shape: [6] } }, /shape of input input1/],
    ];
    for (const [inputs, message] of refusals)
      await expect(rig.model.predict(inputs)).rejects.toThrow(message);
    expect(await rig.model.predict(given)).toEqual(wanted);
    await expectNothingLeft(rig);
  });

  test('fails only the call with an index out of range', async () => {
    const rig = await setUp();
    const { given, wanted } = await caseOf(rig);
    const bad = { ...given, input1: { ...given.input1, data: given.input1.data.with(0, 10n) } };
    const outcomes = range(9, (i) => rig.model.predict(i % 3 ? given : bad).catch((error) => error));
    expect(await Promise.all(outcomes)).toEqual(range(9, (i) => (i % 3 ? wanted : expect.any(RangeError))));
    await expectNothingLeft(rig);
  });

  test('ends at an abort, whether it has started or not', async () => {
    const rig = await setUp();
    const { given } = await caseOf(rig);
    const controller = new AbortController();
    const outcomes = range(5, () => failureOf(rig.model.predict(given, controller)));
    controller.abort('enough');
    expect(await Promise.all(outcomes)).toEqual(range(5, () => 'enough'));
    await expectNothingLeft(rig);
  });

  test('is finished by a close, and refused after it', async () => {
    const rig = await setUp();
    const { given, wanted } = await caseOf(rig);
    const answers = Promise.all(range(5, () => rig.model.predict(given)));
    const closing = rig.model.close();
    expect(await failureOf(rig.model.predict(given))).toEqual(gpuError('CLOSED'));
    await closing;
    expect(await answers).toEqual(range(5, () => wanted));
  });
});
