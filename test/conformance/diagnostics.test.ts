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

// A warning comes once in a process, so these run on one device only.
test('an option that would be ignored gets one warning that names it, and the call goes on', async () => {
  const warnings = watchWarnings();
  await using device = await gpu.openDevice(undefined, { memorylimit: 1 });
  const [stream, pool] = [device.createStream(), device.createPool()];
  const x = await device.allocShared('u32', 1);
  expect(warnings()).toEqual([
    "openDevice ignores the unknown option 'memorylimit'. Did you mean memoryLimit?",
  ]);
  const event = stream.record();
  const calls = [
    [/^fill .*'waitfor'. Did you mean waitFor/, () => stream.fill(x, 1, { waitfor: [event] })],
    [/^fill ignores the GpuEvent given as its options/, () => stream.fill(x, 1, event)],
    [/^synchronize ignores the AbortSignal/, () => stream.synchronize(new AbortController().signal)],
    [
      /^write .*'signal'. Its options are { waitFor, borrow }/,
      () => stream.write(x, Uint32Array.of(1), { signal: 1 }),
    ],
    [/^read .*'out'/, () => stream.read(x, { out: new Uint32Array(1) })],
    [/^external .*'write'/, () => stream.external({ write: [x] }, () => {})],
    [/^record .*'timed'/, () => stream.record({ timed: false })],
    [/^createEvent .*'waitFor'/, () => device.createEvent({ waitFor: [] })],
    [/^createStream .*'nonblocking'/, () => device.createStream({ nonblocking: false })],
    [/^createPool .*'size'/, () => device.createPool({ size: 2 })],
    [/^run .*'prio'/, () => pool.run(() => {}, { prio: 1 })],
    [/^map .*'order'/, () => pool.map([], () => {}, { order: false })],
    [/^whenIdle .*'timeout'/, () => x.whenIdle({ timeout: 1 })],
  ];
  for (const [pattern, call] of calls) {
    await call();
    await call();
    expect(warnings()).toEqual([expect.stringMatching(pattern)]);
  }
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
