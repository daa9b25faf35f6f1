import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import {
  eventually,
  failureOf,
  held,
  kernelRig,
  range,
  rig,
  staysPending,
} from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';

/** What two device timestamps may differ by for being the same, in milliseconds. */
const TICK = 0.01;

async function traceOf(device, enqueue) {
  const recording = device.startTrace();
  await enqueue();
  return recording.stop();
}

onEachDevice('device.startTrace', ({ open }) => {
  test('gives a span for each command, in order and one after another', async () => {
    const { device, add } = await kernelRig(open);
    const stream = device.createStream({ name: 'work' });
    const [x, y] = range(2, () => device.alloc('u32', 256));
    const graph = await device.capture((recorder) => recorder.fill(y, 1));
    const trace = await traceOf(device, () => {
      stream.write(x, new Uint32Array(256));
      stream.launch(add, { threads: 256 }, [x, 1, 256]);
      stream.copy(y, x);
      stream.fill(x, 0);
      stream.launchGraph(graph);
      stream.external({}, () => {});
      stream.read(y);
    });
    expect([trace.device, trace.dropped]).toEqual([device.info.name, 0]);
    expect(trace.spans).toMatchObject([
      { stream: 'work', kind: 'write', bytes: 1024 },
      { kind: 'kernel', name: 'add' },
      { kind: 'copy', bytes: 1024 },
      { kind: 'fill', bytes: 1024 },
      { kind: 'graph' },
      { kind: 'external' },
      { kind: 'read', bytes: 1024 },
    ]);
    let end = 0;
    for (const { start, duration } of trace.spans) {
      expect(start).toBeGreaterThanOrEqual(end - TICK);
      expect(duration).toBeGreaterThanOrEqual(0);
      end = start + duration;
    }
  });

  test('tells uploads from downloads for shared buffers', async () => {
    const { device, stream } = await rig(open);
    const [shared, x] = [await device.allocShared('u8', 8), device.alloc('u8', 8)];
    const { spans } = await traceOf(device, () => [stream.copy(x, shared), stream.copy(shared, x)]);
    expect(spans.map(({ kind }) => kind)).toEqual(['write', 'read']);
  });

  test('times the device, not the wait in front of a command', async () => {
    const { device, stream, other, busy } = await kernelRig(open);
    const marks = [];
    const { spans } = await traceOf(device, () => {
      busy(other, 1);
      stream.waitFor(other);
      stream.addCallback(() => sleep(30));
      marks.push(stream.record({ timing: true }));
      busy(stream, 20);
      marks.push(stream.record({ timing: true }));
    });
    const [first, second] = spans.toSorted((a, b) => a.start - b.start);
    expect(first.streamId).not.toBe(second.streamId);
    expect(second.start - (first.start + first.duration)).toBeGreaterThan(25);
    expect(second.duration).toBeGreaterThan(1);
    expect(second.duration).toBeLessThanOrEqual((await marks[1].elapsedTimeSince(marks[0])) + TICK);
  });

  test('covers what was queued between start and stop, and stop waits for it', async () => {
    const { device, stream } = await rig(open);
    const fill = (bytes) => stream.fill(device.alloc('u8', bytes), 0);
    fill(1);
    const recording = device.startTrace();
    const gate = held(stream);
    fill(2);
    const stopping = recording.stop();
    fill(3);
    expect(await staysPending(stopping)).toBe(true);
    gate.release();
    expect((await stopping).spans.map(({ bytes }) => bytes)).toEqual([2]);
  });

  test('leaves out skipped commands, and leaves their failure to the stream', async () => {
    const { device, stream, other } = await rig(open);
    const { spans } = await traceOf(device, () => {
      held(stream).fail('boom');
      stream.fill(device.alloc('u8', 1), 0);
      other.fill(device.alloc('u8', 2), 0);
    });
    expect(spans.map(({ bytes }) => bytes)).toEqual([2]);
    expect(await failureOf(stream.synchronize())).toBe('boom');
  });

  test('keeps the spans of closed streams, gives its events back, and can be repeated', async () => {
    const device = await open();
    const x = device.alloc('u8', 1);
    const { liveEvents } = device.stats();
    for (const count of [300, 0, 5]) {
      const { spans } = await traceOf(device, () => {
        using stream = device.createStream();
        for (let i = 0; i < count; i++) stream.fill(x, 0);
      });
      expect(spans).toHaveLength(count);
    }
    await eventually(() => device.stats().liveEvents).toBe(liveEvents);
  });

  test('saves SVG or JSON by the name of the file', async () => {
    const { device, stream } = await rig(open);
    const trace = await traceOf(device, () => stream.fill(device.alloc('u8', 1), 0));
    const folder = scratchFolder();
    for (const [name, text] of [
      ['t.svg', trace.toSvg()],
      ['t.json', trace.toChromeJson()],
    ]) {
      await trace.save(join(folder, name));
      expect(await readFile(join(folder, name), 'utf8')).toBe(text);
    }
  });
});
