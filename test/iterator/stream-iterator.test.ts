import { expect, test } from 'vitest';
import {
  afterCollection,
  failureOf,
  gpuError,
  held,
  kernelRig,
  range,
  rig,
  staysPending,
} from '../conformance/support/rig.ts';
import { collect } from '../pool/support.ts';
import { onEachDevice } from '../support/devices.ts';
import { heapUsed } from '../support/heap.ts';

const LIMIT = 65_536;
const boom = new Error('boom');
const iterate = (stream) => stream[Symbol.asyncIterator]();

/** Queues `count` markers, a thousand at a time, and waits for them. */
async function mark(stream, count) {
  using word = stream.device.alloc('u32', 1);
  for (let queued = 1; queued <= count; queued++) {
    const event = stream.fill(word, 0);
    if (queued % 1000 === 0 || queued === count) await event;
  }
}

onEachDevice('for await over a stream', ({ open }) => {
  test('gives the very events of later commands, in order, each once it has occurred', async () => {
    const { device, stream, busy } = await kernelRig(open);
    const x = device.alloc('u32', 1);
    stream.fill(x, 0);
    const seen = [];
    const loop = (async () => {
      for await (const event of stream) seen.push([events.indexOf(event), event.query()]);
    })();
    const events = [
      stream.write(x, Uint32Array.of(1)),
      busy(stream, 10),
      stream.addCallback(() => {}),
      stream.read(x).event,
      stream.record(),
    ];
    stream.close();
    await loop;
    expect(seen).toEqual(range(5, (i) => [i, true]));
  });

  test('gives an event without waiting for the commands behind it', async () => {
    const { stream } = await rig(open);
    const events = iterate(stream);
    const first = stream.record();
    const gate = held(stream);
    expect((await events.next()).value === first).toBe(true);
    const second = events.next();
    expect(await staysPending(second)).toBe(true);
    gate.release();
    expect((await second).value === gate.event).toBe(true);
  });

  test('waits on an idle stream, until the stream or its device closes', async () => {
    const { device, stream, other } = await rig(open);
    const loops = [collect(stream), collect(other)];
    expect(await staysPending(loops[0])).toBe(true);
    stream.close();
    expect(await loops[0]).toEqual([]);
    await device.close();
    expect(await loops[1]).toEqual([]);
  });

  test('gives every loop every event, and answers calls of next that overlap', async () => {
    const { stream } = await rig(open);
    const [all, manual] = [collect(stream), iterate(stream)];
    const steps = range(3, () => manual.next());
    const events = range(2, () => stream.record());
    stream.close();
    expect((await all).map((event) => events.indexOf(event))).toEqual([0, 1]);
    expect((await Promise.all(steps)).map(({ done, value }) => done || events.indexOf(value))).toEqual([
      0,
      1,
      true,
    ]);
  });

  test('can be left at once while the stream is held, which leaves the stream working', async () => {
    const { stream } = await rig(open);
    const events = iterate(stream);
    const gate = held(stream);
    const waiting = events.next();
    await events.return();
    expect([(await waiting).done, (await events.next()).done]).toEqual([true, true]);
    gate.release();
    await stream.record();
  });

  test('throws a failed command after the events before it, and counts as having seen it', async () => {
    const { stream } = await rig(open);
    const events = iterate(stream);
    stream.record();
    held(stream).fail(boom);
    expect((await events.next()).done).toBe(false);
    expect(await failureOf(events.next())).toBe(boom);
    expect((await events.next()).done).toBe(true);
    await stream.synchronize();
  });

  test.for(['break', 'throw'])('keeps nothing after a %s', async (how) => {
    const { stream } = await rig(open);
    const loop = (async () => {
      for await (const _ of stream) {
        if (how === 'break') break;
        throw boom;
      }
    })();
    const events = range(100, () => new WeakRef(stream.record()));
    await Promise.allSettled([loop]);
    events.push(...range(100, () => new WeakRef(stream.record())));
    await mark(stream, 10);
    await afterCollection(() => events.filter((event) => event.deref()).length).toBe(0);
  });

  test('keeps the heap flat under a consumer that keeps up', async () => {
    const { stream } = await rig(open);
    const heap = [];
    let count = 0;
    const loop = (async () => {
      for await (const _ of stream) if (++count % 10_000 === 0) heap.push(heapUsed());
    })();
    await mark(stream, 40_000);
    stream.close();
    await loop;
    expect(count).toBe(40_000);
    expect(heap[3] - heap[0]).toBeLessThan(2e6);
  });

  test('allows 65,536 finished events unread, and is an OVERFLOW at one more', async () => {
    const { stream } = await rig(open);
    const tooFar = iterate(stream);
    await stream.record();
    const justInTime = iterate(stream);
    await mark(stream, LIMIT);
    stream.record(); // The limit is checked as each command is queued.
    stream.close();
    expect(await collect({ [Symbol.asyncIterator]: () => justInTime })).toHaveLength(LIMIT + 1);
    const error = await failureOf(collect({ [Symbol.asyncIterator]: () => tooFar }));
    expect(error).toEqual(gpuError('OVERFLOW'));
    expect(error.message).toMatch(/65,?536/);
  });
});
