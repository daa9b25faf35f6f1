import { Graph } from 'gpu-streams';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import {
  bytesOf,
  delays,
  eventually,
  failureOf,
  gpuError,
  held,
  kernelRig,
  range,
  rig,
} from './support/rig.ts';

onEachDevice('graphs', ({ open }) => {
  test('capture runs nothing; each replay runs fills, launches and copies in order', async () => {
    const { device, stream, other, add, sum, upload, download } = await kernelRig(open);
    const [total, step, copy] = [await upload([1, 2]), await upload([0, 0]), await upload([0, 0])];
    const graph = await device.capture((recorder) => {
      recorder.fill(step, 10);
      recorder.launch(add, { threads: 1 }, [step, 5, 1]);
      recorder.launch(sum, { threads: 2 }, [total, total, step, 2]);
      recorder.copy(copy, total);
    });
    expect(graph).toBeInstanceOf(Graph);
    expect(await download(total)).toEqual([1, 2]);
    for (const target of [stream, other, stream]) target.launchGraph(graph);
    expect(await download(copy)).toEqual([46, 32]);
  });

  test('a replay of 100 kernels is one command', async () => {
    const { device, stream, add, upload, download } = await kernelRig(open);
    const x = await upload([0]);
    const graph = await device.capture((recorder) => {
      for (let i = 1; i <= 100; i++) recorder.launch(add, { threads: 1 }, [x, i, 1]);
    });
    const gate = held(stream);
    stream.launchGraph(graph);
    expect(stream.pending).toBe(2);
    gate.release();
    expect(await download(x)).toEqual([5050]);
  });

  test('scalars and patterns are fixed at capture, and buffers are read at replay', async () => {
    const { device, stream, add, upload, download } = await kernelRig(open);
    const [x, filled] = [await upload([0]), await upload([0, 0])];
    const args = [x, 5, 1];
    const pattern = Uint32Array.of(1, 2);
    const graph = await device.capture((recorder) => {
      recorder.launch(add, { threads: 1 }, args);
      recorder.fill(filled, pattern);
      args[1] = 1000;
      pattern.fill(0);
    });
    stream.launch(add, { threads: 1 }, [x, 100, 1]);
    stream.launchGraph(graph);
    expect([await download(x), await download(filled)]).toEqual([[105], [1, 2]]);
  });

  test('wide, unaligned fills and shared memory can be recorded', async () => {
    const { device, stream } = await rig(open);
    const [x, shared] = [device.alloc('u8', 400), await device.allocShared('u8', 400)];
    const pattern = Uint8Array.from(range(128, (i) => i + 1));
    const graph = await device.capture((recorder) => {
      recorder.fill(x, 0);
      recorder.fill(x.subarray(3, 387), pattern);
      recorder.copy(shared, x);
    });
    stream.launchGraph(graph);
    expect(bytesOf(await stream.mapBuffer(shared, 'read'))).toEqual(Buffer.alloc(400).fill(pattern, 3, 387));
  });

  test('an empty graph replays', async () => {
    const { device, stream } = await rig(open);
    expect(await stream.launchGraph(await device.capture(() => {}))).toBeUndefined();
  });

  test.for(delays)('a replay behind $behind takes part in automatic ordering', async ({ delay }) => {
    const parts = await kernelRig(open);
    const { device, stream, other, upload, download } = parts;
    const [source, target] = [await upload([1]), await upload([0])];
    const graph = await device.capture((recorder) => recorder.copy(target, source));
    delay(parts);
    stream.launchGraph(graph);
    other.fill(source, 2);
    expect(await download(target)).toEqual([1]);

    delay(parts);
    stream.fill(source, 3);
    other.launchGraph(graph);
    expect(await download(target)).toEqual([3]);
  });

  test('a graph holds its buffers until it is closed and its last replay has ended', async () => {
    const { device, stream, upload, download } = await rig(open);
    const [source, target] = [await upload([1, 2]), await upload([0, 0])];
    const graph = await device.capture((recorder) => recorder.copy(target, source));
    source.close();
    const bystander = await upload([8, 9]);
    const gate = held(stream);
    stream.launchGraph(graph);
    graph[Symbol.dispose]();
    graph.close();
    expect(() => stream.launchGraph(graph)).toThrow(gpuError('CLOSED'));
    expect(device.stats().liveBytes).toBe(24);
    gate.release();
    expect(await download(target)).toEqual([1, 2]);
    await eventually(() => device.stats().liveBytes).toBe(target.byteLength + bystander.byteLength);
  });

  test('a capture that fails holds nothing, and the next one works', async () => {
    const { device, stream } = await rig(open);
    const x = device.alloc('u32', 2);
    const failing = device.capture((recorder) => {
      recorder.fill(x, 1);
      recorder.copy(x, x.subarray(0, 1));
    });
    expect(await failureOf(failing)).toBeInstanceOf(RangeError);
    x.close();
    expect(device.stats().liveBytes).toBe(0);
    await stream.launchGraph(await device.capture((recorder) => recorder.fill(device.alloc('u8', 1), 0)));
  });

  test('a leased buffer is refused, and so are its views', async () => {
    const device = await open();
    const lease = device.alloc('u32', 2).lease();
    for (const buffer of [lease, lease.subarray(0, 1)]) {
      const error = await failureOf(device.capture((recorder) => recorder.fill(buffer, 0)));
      expect(error.message).toMatch(/lease/);
    }
  });

  test('the recorder has no host commands, and ends with the capture', async () => {
    const device = await open();
    const recorders = [];
    await device.capture((recorder) => void recorders.push(recorder));
    for (const name of ['write', 'read', 'addCallback']) expect(name in recorders[0], name).toBe(false);
    expect(() => recorders[0].fill(device.alloc('u8', 1), 0)).toThrow(gpuError('CLOSED'));
  });
});
