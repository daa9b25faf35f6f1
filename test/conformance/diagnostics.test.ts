import { inspect } from 'node:util';
import * as gpu from 'gpu-streams';
import { expect, onTestFinished, test, vi } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { failureOf, held, kernelRig, rig } from './support/rig.ts';

function watchWarnings() {
  const warned = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warned.mockRestore());
  return () => warned.mock.calls.splice(0).map(([message]) => message);
}

test('an option that would be ignored is a TypeError that names the nearest right one', async () => {
  await expect(gpu.openDevice(undefined, { memorylimit: 1 })).rejects.toThrow(
    "Unexpected 'memorylimit' in the options of openDevice, which can have wait, memoryLimit. Did you mean memoryLimit?",
  );
  await using device = await gpu.openDevice();
  const [stream, pool] = [device.createStream(), device.createPool()];
  const x = await device.allocShared('u32', 1);
  const kernel = (await device.compile('__kernel void none() {}')).kernel('none');
  const event = stream.record();
  const calls = [
    [/'waitfor' .* fill.* mean waitFor/, () => stream.fill(x, 1, { waitfor: [event] })],
    [/options of fill to be { waitFor }, but got GpuEvent/, () => stream.fill(x, 1, event)],
    [
      /synchronize to be { signal }, but got AbortSignal/,
      () => stream.synchronize(new AbortController().signal),
    ],
    [
      /'signal' .* write, which can have waitFor, borrow/,
      () => stream.write(x, Uint32Array.of(1), { signal: new AbortController().signal }),
    ],
    [/'out' .* mean into/, () => stream.read(x, { out: new Uint32Array(1) })],
    [/'write' .* mean writes/, () => stream.external({ write: [x] }, () => {})],
    [/'timed' .* mean timing/, () => stream.record({ timed: false })],
    [/'waitFor' .* createEvent/, () => device.createEvent({ waitFor: [] })],
    [/'nonblocking' .* mean nonBlocking/, () => device.createStream({ nonblocking: false })],
    [/'size' .* createPool/, () => device.createPool({ size: 2 })],
    [/'zeros' .* mean zero/, () => device.alloc('u8', 1, { zeros: false })],
    [/'flags' .* compile/, () => device.compile('', { flags: [] })],
    [/'prio' .* mean priority/, () => pool.run(() => {}, { prio: 1 })],
    [/'order' .* mean ordered/, () => pool.map([], () => {}, { order: false })],
    [/'timeout' .* whenIdle/, () => x.whenIdle({ timeout: 1 })],
    [/'exakt' in the launch size.* mean exact/, () => stream.launch(kernel, { threads: 1, exakt: true }, [])],
    [/'blocks' in the launch size.* mean block/, () => stream.launch(kernel, { threads: 1, blocks: 1 }, [])],
  ];
  await stream.launch(kernel, { threads: 1 }, []);
  for (const [pattern, call] of calls) {
    const refusal = expect.objectContaining({ name: 'TypeError', message: expect.stringMatching(pattern) });
    await expect(async () => call()).rejects.toEqual(refusal);
  }
  expect(stream.pending).toBe(0);
});

test("known options, undefined ones and a job's context as the options get no warning", async () => {
  await using device = await gpu.openDevice();
  const warnings = watchWarnings();
  const x = device.alloc('u32', 1);
  await device.defaultStream.record({ timing: false, blockingSync: true, waitFor: [], other: undefined });
  await device
    .createPool()
    .map([0], (_, stream, context) => stream.read(x, context))
    .next();
  expect(warnings()).toEqual([]);
});

test.for(
  Object.entries({
    Device: 'openDevice',
    DeviceBuffer: 'device.alloc',
    SharedBuffer: 'allocShared',
    Stream: 'device.createStream',
    GpuEvent: 'device.createEvent',
    Program: 'device.compile',
    Kernel: 'program.kernel',
    Graph: 'device.capture',
    StreamPool: 'device.createPool',
    Trace: 'device.startTrace',
    TraceRecording: 'device.startTrace',
  }),
)('new %s names its factory', ([name, factory]) => {
  const Class = Reflect.get(gpu, name);
  expect(() => new Class()).toThrow(TypeError);
  expect(() => new Class({})).toThrow(factory);
});

onEachDevice('diagnostics', ({ info: { id, name }, open }) => {
  test('each object prints as one line', async () => {
    const { device, add } = await kernelRig(open);
    const stream = device.createStream({ name: 'a\nb' });
    const x = device.alloc('f32', [2, 3]);
    const closed = await device.allocShared('u8', 4);
    closed.close();
    const recording = device.startTrace();
    const lines = new Map([
      [device, `Device <${id}, ${name}>`],
      [x, `DeviceBuffer <f32[2, 3] on ${id}>`],
      [closed, `SharedBuffer <u8[4] on ${id}, closed>`],
      [add, 'Kernel <add(u32*, u32, u32)>'],
      [await device.capture((recorder) => recorder.fill(x, 0)), `Graph <1 commands on ${id}>`],
      [device.createPool(), `StreamPool <4 streams on ${id}, 0 running, 0 queued>`],
      [await recording.stop(), `Trace <0 spans on ${name}>`],
      [recording, `TraceRecording <stopped on ${name}>`],
      [held(stream).event, `GpuEvent <pending on ${id}>`],
      [stream, `Stream <"a\\nb" on ${id}, 1 pending>`],
    ]);
    for (const [object, line] of lines) expect(inspect(object)).toBe(line);
    expect(inspect(add.program)).toMatch(/^Program <.*\badd\b.* on \w+:\d+>$/);
  });

  test("an asynchronous failure has the caller's stack", async () => {
    const { device, stream } = await rig(open, { memoryLimit: 1024 });
    const failures = [
      () => device.compile('__kernel void broken( {'),
      () => gpu.openDevice('nothing:0'),
      () => device.alloc('u8', 1024) && device.allocAsync('u8', 2048),
      () => stream.addCallback(() => stream.synchronize()),
      () => stream.addCallback(() => stream.flush()) && stream.synchronize(),
    ];
    for (const fail of failures) {
      async function theCaller() {
        await fail();
      }
      const error = await failureOf(theCaller());
      expect(error).toBeInstanceOf(gpu.GpuError);
      expect(error.stack, String(fail)).toContain('theCaller');
    }
  });

  test("the user's own error keeps its stack", async () => {
    const { stream } = await rig(open);
    const error = new Error('mine');
    const { stack } = error;
    expect((await failureOf(stream.addCallback(() => Promise.reject(error)))).stack).toBe(stack);
  });
});
