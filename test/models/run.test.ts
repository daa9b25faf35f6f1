// What every runtime must do alike, on the model `mixed`.
import { readdirSync } from 'node:fs';
import { inspect } from 'node:util';
import { Model } from 'gpu-streams/models';
import { expect, test } from 'vitest';
import { failureOf, gpuError, held, range, staysPending } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { openForTest } from '../support/devices.ts';
import { testKernels } from '../support/kernels.ts';
import { scratchFolder } from '../support/scratch.ts';
import { allContentsOf, contentsOf, mixedCase, tensor, withModels } from './support.ts';

const ENDING = new URL('scripts/ending.mjs', import.meta.url);
const FAULT = new URL('scripts/fault.mjs', import.meta.url);
const OUTPUTS = ['scores', 'positive', 'same', 'total'];

const byName = (names, values) => Object.fromEntries(names.map((name, i) => [name, values[i]]));
const buffersFor = (device, expected) => expected.map(({ dtype, shape }) => device.alloc(dtype, shape));
const closeAll = (buffers) => buffers.forEach((buffer) => void buffer.close());

function suite({ onCuda, info, paths, options, setUp }) {
  async function expectUsable({ model, stream }) {
    const { inputs, expected } = mixedCase(stream);
    expect(await allContentsOf(stream, await model.run(stream, inputs))).toEqual(expected);
    await stream.synchronize();
  }

  test('describes the model', async () => {
    const { model, device } = await setUp();
    expect(model.inputs).toMatchObject([
      { name: 'input0', dtype: 'f32', shape: [null, 4] },
      { name: 'input1', dtype: 'i64', shape: [null, null] },
      { name: 'mask', dtype: 'u8', shape: [null] },
    ]);
    expect([model.outputs.map(({ name }) => name), model.device]).toEqual([OUTPUTS, device]);
    expect(inspect(model)).toMatch(/^Model <model\.\w+ on \w+:\d, 3 inputs, 4 outputs>$/);
    expect(() => new Model()).toThrow(/use loadModel/);
  });

  test('gives exact results for new and repeated shapes, and leaves no memory behind', async () => {
    const { model, stream, device } = await setUp();
    const sizes = [
      [1, 1],
      [3, 2],
      [64, 32],
      [3, 2],
      [1, 1],
      [3, 7],
    ];
    for (const [seed, [batch, length]] of sizes.entries()) {
      const { inputs, expected } = mixedCase(stream, batch, length, seed);
      const outputs = await model.run(stream, inputs);
      closeAll(inputs);
      expect(await allContentsOf(stream, outputs)).toEqual(expected);
      closeAll(outputs);
    }
    await stream.synchronize();
    expect(device.stats().liveBytes).toBe(0);
  });

  test('takes and gives records', async () => {
    const { model, stream } = await setUp();
    const {
      inputs: [input0, input1, mask],
      expected,
    } = mixedCase(stream);
    const outputs = await model.run(stream, { mask, input1, input0 });
    expect(Object.keys(outputs)).toEqual(OUTPUTS);
    expect(await allContentsOf(stream, Object.values(outputs))).toEqual(expected);
  });

  test('fills buffers with nothing awaited, from views at any offset', async () => {
    const { model, stream, device } = await setUp();
    const shifted = ({ dtype, shape }) => {
      const length = shape.reduce((a, b) => a * b, 1);
      return device
        .alloc(dtype, length + 1)
        .subarray(1)
        .reshape(shape);
    };
    const checks = range(3, async (seed) => {
      const { inputs, expected } = mixedCase(stream, 3, 2, seed);
      const [views, into] = [inputs.map(shifted), expected.map(shifted)];
      for (const [i, view] of views.entries()) stream.copy(view, inputs[i]);
      model.run(stream, views, { into: seed === 1 ? byName(OUTPUTS, into) : into });
      expect(await allContentsOf(stream, into)).toEqual(expected);
    });
    await Promise.all(checks);
  });

  test('waits behind a held stream, keeps its closed inputs, and orders other streams after it', async () => {
    const { model, stream, other, device } = await setUp();
    const gate = held(stream);
    const { inputs, expected } = mixedCase(stream);
    const into = buffersFor(device, expected);
    const run = model.run(stream, inputs, { into });
    other.fill(inputs[0], 99);
    closeAll(inputs);
    const results = allContentsOf(other, into);
    expect([await staysPending(run), await staysPending(run.event), await staysPending(results)]).toEqual([
      true,
      true,
      true,
    ]);
    gate.release();
    expect([await run, await results]).toEqual([into, expected]);
  });

  test("waits for another stream's kernel and writes, and its new outputs are ordered too", async () => {
    const { model, stream, other, device } = await setUp();
    const { busy } = await testKernels(device);
    for (const seed of range(3)) {
      busy(other, 20);
      const { inputs, expected } = mixedCase(other, 5, 3, seed);
      expect(await allContentsOf(device.defaultStream, await model.run(stream, inputs))).toEqual(expected);
    }
  });

  test('waits for the events in waitFor, and is skipped if one fails', async () => {
    const rig = await setUp();
    const gate = held(rig.other);
    const run = rig.model.run(rig.stream, mixedCase(rig.stream).inputs, { waitFor: [gate.event] });
    expect(await staysPending(run)).toBe(true);
    gate.fail(new Error('upstream'));
    expect((await failureOf(run)).message).toBe('upstream');
    await expectUsable(rig);
  });

  test('runs on four streams at once', async () => {
    const { model, device } = await setUp();
    const job = async (seed, stream) => {
      const { inputs, expected } = mixedCase(stream, 1 + (seed % 5), 4, seed);
      expect(await allContentsOf(stream, await model.run(stream, inputs))).toEqual(expected);
    };
    await device
      .createPool({ streams: 4 })
      .pipeline(range(60))
      .map(job)
      .forEach(() => {});
  });

  test('appears in a trace', async () => {
    const { model, stream, device } = await setUp();
    const { inputs } = mixedCase(stream);
    const recording = device.startTrace();
    await model.run(stream, inputs).event;
    expect((await recording.stop()).spans.map(({ name }) => name)).toContainEqual(
      expect.stringMatching(/^model\./),
    );
  });

  test('an abort ends the wait at once and leaks nothing, but buffers given as into are still filled', async () => {
    const { model, stream, device } = await setUp();
    const { inputs, expected } = mixedCase(stream);
    const into = buffersFor(device, expected);
    const before = device.stats().liveBytes;
    const gate = held(stream);
    const controller = new AbortController();
    const runs = [{}, { into }].map((more) =>
      failureOf(model.run(stream, inputs, { ...more, signal: controller.signal })),
    );
    controller.abort('enough');
    expect(await Promise.all(runs)).toEqual(['enough', 'enough']);
    gate.release();
    expect(await allContentsOf(stream, into)).toEqual(expected);

    const late = new AbortController();
    await stream.synchronize();
    const started = failureOf(model.run(stream, inputs, late));
    await undefined;
    late.abort('late');
    expect(await started).toBe('late');
    await stream.synchronize();
    expect(device.stats().liveBytes).toBe(before);
  });

  test('refuses wrong inputs at the call, naming the cause', async () => {
    const rig = await setUp();
    const { model, stream, device } = rig;
    const { inputs, expected } = mixedCase(stream);
    const [x, ids, mask] = inputs;
    const into = buffersFor(device, expected);
    const closed = device.alloc('f32', [3, 4]);
    closed.close();
    const foreign = (await openForTest(info)).alloc('f32', [3, 4]);
    const refusals = [
      [[x, ids], RangeError, /3 buffers.*input0, input1, mask.*got 2/],
      [x, TypeError, /inputs to be an array or a record/],
      [{ input0: x, input1: ids }, TypeError, /input mask to be a DeviceBuffer, but got undefined/],
      [{ input0: x, input1: ids, mask, musk: mask }, TypeError, /Unexpected 'musk' in inputs/],
      [
        [new Float32Array(12), ids, mask],
        TypeError,
        /input input0 to be a DeviceBuffer, but got Float32Array/,
      ],
      [[x, device.alloc('i32', [3, 2]), mask], TypeError, /dtype of input input1 to be 'i64', but got 'i32'/],
      [
        [x.reshape([4, 3]), ids, mask],
        RangeError,
        /shape of input input0 to be \[any, 4\], but got \[4, 3\]/,
      ],
      [[x.reshape([3, 4, 1]), ids, mask], RangeError, /shape of input input0/],
      [[x.reshape(12), ids, mask], RangeError, /shape of input input0/],
      [[closed, ids, mask], Error, /closed/],
      [[foreign, ids, mask], Error, /another opening/],
    ];
    for (const [given, Type, message] of refusals) {
      expect(() => model.run(stream, given)).toThrow(Type);
      expect(() => model.run(stream, given)).toThrow(message);
    }
    expect(() => model.run(stream, inputs, { into: into.slice(1) })).toThrow(/into to have 4 buffers/);
    expect(() => model.run(stream, inputs, { into: into.with(2, x) })).toThrow(
      /output same overlaps input input0/,
    );
    expect(() => model.run(foreign.device.defaultStream, inputs)).toThrow(gpuError('WRONG_DEVICE'));
    expect(() => model.run(device, inputs)).toThrow(/stream to be a Stream/);
    await expectUsable(rig);
  });

  test('fails a run whose into has the wrong shape, before and after that shape is known', async () => {
    const rig = await setUp();
    const { model, stream, device } = rig;
    const { inputs, expected } = mixedCase(stream, 3);
    const into = buffersFor(device, expected).with(
      0,
      tensor(stream, 'f32', [3, 2], () => 5),
    );
    const wrong = expect.objectContaining({
      name: 'RangeError',
      message: expect.stringMatching(/output scores.*\[3, 3\].*\[3, 2\]/),
    });
    expect(await failureOf(model.run(stream, inputs, { into }))).toEqual(wrong);
    await expectUsable(rig);
    model.run(stream, inputs, { into });
    expect(await failureOf(stream.synchronize())).toEqual(wrong);
    expect(await failureOf(contentsOf(stream, into[0]))).toEqual(wrong);
  });

  test('fails a run with an index out of range, and what depends on it, and nothing else', async () => {
    const rig = await setUp();
    const { model, stream, other, device } = rig;
    const { busy } = await testKernels(device);
    for (const [round, id] of [10, -11, 2 ** 40, 10, 10].entries()) {
      const { inputs, expected } = mixedCase(stream);
      const bad = inputs.with(
        1,
        tensor(stream, 'i64', [3, 2], (i) => (i === round ? id : -10)),
      );
      const into = buffersFor(device, expected);
      const error = new RangeError(`Expected each index of input input1 to be from -10 to 9, but got ${id}`);
      expect(await failureOf(model.run(stream, bad))).toEqual(error);
      busy(stream, 5);
      model.run(stream, bad, { into });
      const outcomes = [stream.read(into[0]), other.read(into[2]), stream.synchronize()].map(failureOf);
      await expectUsable({ model, stream: device.defaultStream });
      expect(await Promise.all(outcomes)).toEqual([error, error, error]);
      await expectUsable(rig);
    }
  });

  test('prepares shapes in each form, and leaves no memory behind', async () => {
    const { model, device } = await setUp();
    const shapesFor = (batch) => [[batch, 4], [batch, 2], [batch]];
    await model.prepare(shapesFor(1));
    await model.prepare([shapesFor(2), byName(['input0', 'input1', 'mask'], shapesFor(3))]);
    expect([model.stats().runs, device.stats().liveBytes]).toEqual([6, 0]);
    await expect(model.prepare({ input0: [1, 4] })).rejects.toThrow(/shape of input input1/);
    await expect(model.prepare(shapesFor(1).slice(1))).rejects.toThrow(/a shape for each input/);
    await expect(model.prepare(shapesFor(1).with(0, [1, 5]))).rejects.toThrow(/\[any, 4\]/);
    expect(await failureOf(model.prepare(shapesFor(4), { signal: AbortSignal.abort('now') }))).toBe('now');
  });

  test('closes under load, with aborts, after every run that it took', async () => {
    const { model, device } = await setUp();
    const serve = async (seed) => {
      using stream = device.createStream();
      const { inputs, expected } = mixedCase(stream, 1 + (seed % 3), 2, seed);
      for (let count = 0; !model.closed; count++) {
        const controller = new AbortController();
        const run = Promise.resolve(model.run(stream, inputs, controller));
        if (count % 3 === 1) setImmediate(() => controller.abort('enough'));
        const outputs = await run.catch((error) => expect(error).toBe('enough') && undefined);
        if (outputs) expect(await allContentsOf(stream, outputs)).toEqual(expected);
        closeAll(outputs ?? []);
        if (count === 20 && seed === 0) await device.trim();
        if (count === 40) await model.close();
      }
      closeAll(inputs);
    };
    await Promise.all(range(6, serve));
    await device.synchronize();
    expect(device.stats().liveBytes).toBe(0);
  });

  test.runIf(onCuda)('fails a run when the device is lost, and still closes', async () => {
    const result = await runScript(FAULT, { device: info.id, args: [paths.mixed] });
    expect(result).toMatchObject({ status: 0, stdout: 'true DEVICE_FAULT\nclosed\n' });
  });

  test('fails a run whose outputs find no memory', async () => {
    const rig = await setUp('mixed', {}, { memoryLimit: 2500 });
    const { inputs } = mixedCase(rig.stream, 64, 1);
    expect(await failureOf(rig.model.run(rig.stream, inputs))).toEqual(gpuError('OUT_OF_MEMORY'));
    closeAll(inputs);
    await rig.stream.synchronize();
    expect(rig.device.stats().liveBytes).toBe(0);
    await expectUsable(rig);
  });

  test('reports a callback that waits for a run behind itself', async () => {
    const { model, stream } = await setUp();
    const { inputs } = mixedCase(stream);
    expect(await failureOf(stream.addCallback(() => model.run(stream, inputs)))).toEqual(
      gpuError('DEADLOCK'),
    );
  });

  test('close lets pending runs finish, and refuses new ones', async () => {
    const { model, stream } = await setUp();
    const gate = held(stream);
    const { inputs, expected } = mixedCase(stream);
    const run = model.run(stream, inputs);
    const closing = model.close();
    expect(() => model.run(stream, inputs)).toThrow(gpuError('CLOSED'));
    expect([model.closed, await staysPending(closing)]).toEqual([true, true]);
    expect(await failureOf(model.close({ signal: AbortSignal.abort('now') }))).toBe('now');
    gate.release();
    await Promise.all([closing, model.close()]);
    expect(await allContentsOf(stream, await run)).toEqual(expected);
  });

  test('reports a callback that waits to close the model of a run behind itself', async () => {
    const { model, stream } = await setUp();
    const { inputs } = mixedCase(stream);
    const callback = stream.addCallback(() => model.close());
    model.run(stream, inputs);
    expect(await failureOf(callback)).toEqual(gpuError('DEADLOCK'));
  });

  test('closes with its device, after its pending runs', async () => {
    const { model, stream, device } = await setUp();
    const { inputs, expected } = mixedCase(stream);
    const into = buffersFor(device, expected);
    model.run(stream, inputs, { into });
    const results = allContentsOf(stream, into);
    await device.close();
    expect([await results, model.closed]).toEqual([expected, true]);
    await model.close();
  });

  test.for(['return', 'exit', 'terminate', 'collect'])(
    'is safe to %s with runs pending, and leaves no files',
    async (how) => {
      const folder = scratchFolder();
      const args = [how, paths.mixed, JSON.stringify(options)];
      const result = await runScript(ENDING, {
        device: info.id,
        args,
        nodeArgs: ['--expose-gc'],
        env: { TMPDIR: folder },
      });
      expect(result).toMatchObject({ status: 0, stdout: 'ended\n', stderr: '' });
      expect(readdirSync(folder).filter((name) => name.startsWith('gpu-streams'))).toEqual([]);
    },
  );
}

await withModels('model.run', ['onnx', 'cpu', 'cuda'], ['mixed'], suite);
