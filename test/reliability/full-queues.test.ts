import { expect, test } from 'vitest';
import { kernelRig, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { fixture, reportOf } from './support';

onEachDevice("a full driver's queue", ({ info, open }) => {
  test.for([
    { workers: 0, streams: 1500, launches: 8, ms: 3000 },
    { workers: 0, streams: 150, launches: 100, ms: 3000 },
    { workers: 3, streams: 12, launches: 400, ms: 3000 },
  ])(
    'holds up no event loop, from $streams streams on each of $workers workers and the main thread',
    { tags: 'long' },
    async (plan) => {
      const outcomes = await reportOf(fixture('crowd'), { device: info.id, args: [JSON.stringify(plan)] });
      expect(outcomes).toEqual(range(plan.workers + 1, () => ({ turned: true, right: true })));
    },
  );

  test('on one stream holds up no other', async () => {
    const { stream, other, add, busy, upload } = await kernelRig(open);
    const [x, y] = [await upload([0]), await upload([0])];
    await other.launch(add, { threads: 1 }, [y, 0, 1]);
    const long = busy(stream, 3000);
    for (let i = 0; i < 3000; i++) stream.launch(add, { threads: 1 }, [x, 1, 1]);
    for (let i = 0; i < 100; i++) other.launch(add, { threads: 1 }, [y, 1, 1]);
    expect([...(await other.read(y)), long.query()]).toEqual([100, false]);
    expect([...(await stream.read(x))]).toEqual([3000]);
  });
});
