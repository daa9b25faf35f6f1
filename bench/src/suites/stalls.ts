import { setTimeout as sleep } from 'node:timers/promises';
import { defineSuite, longestHold } from '../harness/index.js';
import { MIB } from '../support/data.js';
import { causes, MANY_AT_LIMIT, ONE_AT_LIMIT, UNBORROWED } from '../support/stall-causes.js';
import { loadWorkload } from '../support/workload.js';

export default defineSuite({
  title: 'The longest hold of the event loop, with a 500 ms kernel running and launches going on',
  async run(bench) {
    const { device } = bench;
    const work = await loadWorkload(device);
    const largeMib = bench.quick ? 16 : 256;
    const scene = { device, work, length: (largeMib * MIB) / 4 };
    using side = device.createStream();
    using sideSum = work.newSum();
    await work.accumulate(side, sideSum);
    await work.checkSum(1, sideSum);

    const holds = new Map<string, number>();
    for (const [name, setUp] of Object.entries(causes)) {
      const title = `Event loop held by ${name.replace('large', `${largeMib} MiB`)}`;
      if (!bench.wants(title)) continue;
      await bench.attempt(title, async () => {
        const cause = await setUp(scene);
        globalThis.gc?.(); // The garbage of setting up is not this cause's.
        await sleep(20);
        let launches = 0;
        const hold = await longestHold(
          () => {
            const kernel = work.spin(500);
            return Promise.all([kernel, cause.provoke(kernel)]);
          },
          () => {
            work.accumulate(side, sideSum);
            launches++;
          },
        ).finally(() => work.checkSum(launches, sideSum));
        await cause.check?.();
        holds.set(name, hold);
        bench.record(title, 'ms', hold);
        if (![UNBORROWED, ONE_AT_LIMIT, MANY_AT_LIMIT].includes(name)) {
          bench.target(title, hold, { atMost: 5, unit: 'ms' });
        }
      });
    }
    const ratio = Number(holds.get(MANY_AT_LIMIT)) / Number(holds.get(ONE_AT_LIMIT));
    bench.target(`Event loop held by ${MANY_AT_LIMIT}, over one call`, ratio, { atMost: 2 });
    await work.checkSpins();
  },
});
