import { concatMapGpu, fromGpuEvent, fromPipeline, fromStream, mapIterableGpu } from 'gpu-streams/rx';
import { BehaviorSubject, defer, of, repeat, retry, takeWhile, tap } from 'rxjs';
import { expect, test } from 'vitest';
import { rig } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';

function* endless() {
  for (;;) yield 0;
}

/** Each makes an endless observable that never has to wait for the device. */
const LOOPS = {
  'fromGpuEvent, repeated': async ({ stream }) => {
    const event = stream.record();
    await event;
    return fromGpuEvent(event).pipe(repeat());
  },
  'fromGpuEvent of a failed command, retried': async ({ stream }, goOn) => {
    const event = stream.addCallback(() => Promise.reject(new Error('failed')));
    await event.synchronize().catch(() => {});
    return defer(() => (goOn() ? fromGpuEvent(event) : of(0))).pipe(retry());
  },
  'fromStream, fed by its subscriber': ({ device, stream }) => {
    const queue = () => void stream.fill(device.alloc('u8', 0), 0);
    setTimeout(queue);
    return fromStream(stream).pipe(tap(queue));
  },
  'mapIterableGpu of an endless source': ({ device }) =>
    mapIterableGpu(device.createPool(), endless(), String),
  'fromPipeline of an endless source': ({ device }) => fromPipeline(device.createPool().pipeline(endless())),
  'fromPipeline of nothing, repeated': ({ device }, goOn) => {
    const nothing = fromPipeline(device.createPool().pipeline([]));
    return defer(() => (goOn() ? nothing : of(0))).pipe(repeat());
  },
  'an operator, fed by its subscriber': ({ device }) => {
    const source = new BehaviorSubject(0);
    return source.pipe(
      concatMapGpu(device.createPool(), String),
      tap((value) => source.next(value)),
    );
  },
  'an operator on a closed pool, retried': async ({ device }, goOn) => {
    const pool = device.createPool();
    await pool.close();
    return defer(() => (goOn() ? of(0).pipe(concatMapGpu(pool, String)) : of(0))).pipe(retry());
  },
  'mapIterableGpu of nothing, repeated': ({ device }, goOn) => {
    const nothing = mapIterableGpu(device.createPool(), [], String);
    return defer(() => (goOn() ? nothing : of(0))).pipe(repeat());
  },
};

onEachDevice('timers run beside', ({ open }) => {
  test.for(Object.keys(LOOPS))('%s', async (name) => {
    let fired = false;
    // A loop that starves the timer is ended by the clock.
    const deadline = performance.now() + 20_000;
    const goOn = () => !fired && performance.now() < deadline;
    const loop = await LOOPS[name](await rig(open), goOn);
    setTimeout(() => {
      fired = true;
    }, 20);
    await loop.pipe(takeWhile(goOn)).forEach(() => {});
    expect(fired).toBe(true);
  });
});
