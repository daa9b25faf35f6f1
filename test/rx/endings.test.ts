import { concatMapGpu, exhaustMapGpu, latestMapGpu, mergeMapGpu, switchMapGpu } from 'gpu-streams/rx';
import { Observable, Subject, Subscriber } from 'rxjs';
import { describe, expect, test } from 'vitest';
import { eventually } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';

const OPERATORS = Object.entries({ concatMapGpu, mergeMapGpu, switchMapGpu, exhaustMapGpu, latestMapGpu });

onEachDevice('once a subscription has ended', ({ open }) => {
  describe.for(OPERATORS)('%s', ([, operator]) => {
    const endings = ['unsubscribing', 'an error of the source'];
    const hooks = ['onDrop', 'an abort listener', 'the error handler'];
    const cases = endings.flatMap((ending) =>
      hooks.flatMap((hook) => ['completes', 'feeds'].map((act) => ({ ending, hook, act }))),
    );

    test.for(cases)(
      'starts no job after $ending, when $hook $act the source',
      async ({ ending, hook, act }) => {
        const device = await open();
        const pool = device.createPool({ streams: 1 });
        const [source, failures] = [new Subject(), new Subject()];
        const [sent, started, dropped] = [[], [], []];
        let state = 'running';
        const send = (value) => {
          if (source.observed) sent.push(value);
          source.next(value);
        };
        const reach = (from) => {
          if (state !== 'ended' || from !== hook) return;
          state = 'reached';
          if (act === 'completes') source.complete();
          else send(9);
        };
        const work = (value, _, { signal }) => {
          started.push(value);
          signal.addEventListener('abort', () => reach('an abort listener'));
          return device.alloc('u8', 1024);
        };
        const options = {
          onDiscard: (buffer) => buffer.close(),
          onDrop(value) {
            dropped.push(value);
            reach('onDrop');
          },
        };
        const subscription = new Observable((subscriber) => {
          failures.subscribe(subscriber);
          return source.subscribe(subscriber);
        })
          .pipe(operator(pool, work, options))
          .subscribe({ next: options.onDiscard, error: () => reach('the error handler') });

        for (const value of [1, 2, 3]) send(value);
        state = 'ended';
        if (ending === 'unsubscribing') subscription.unsubscribe();
        else failures.error(new Error('failed'));
        await pool.onIdle();
        await eventually(() => device.stats().liveBytes).toBe(0);
        expect(started).toEqual([1]);
        expect(dropped).toEqual(expect.arrayContaining([2, 3]));
        expect(
          dropped.every((value, index) => sent.includes(value) && dropped.indexOf(value) === index),
        ).toBe(true);
      },
    );

    test("starts no job for a value that the handler of a job's error sends", async () => {
      const pool = (await open()).createPool();
      const [source, started] = [new Subject(), []];
      const fail = (value) => {
        started.push(value);
        throw new Error('failed');
      };
      await new Promise((resolve) => {
        source.pipe(operator(pool, fail)).subscribe({ error: () => resolve(source.next(2)) });
        source.next(1);
      });
      await pool.onIdle();
      expect(started).toEqual([1]);
    });

    test('does not subscribe to the source for a subscriber that is already closed', async () => {
      const pool = (await open()).createPool();
      const closed = new Subscriber();
      closed.unsubscribe();
      let subscriptions = 0;
      new Observable(() => void subscriptions++).pipe(operator(pool, String)).subscribe(closed);
      expect(subscriptions).toBe(0);
    });
  });
});
