import type { StreamPool } from 'gpu-streams';
import { type Bench, CORE, defineSuite, measurePer } from '../harness/index.js';
import { MIB } from '../support/data.js';
import { inWorker } from '../support/in-worker.js';
import { type Driver, driveChecked, driversOf, type Job, SERIAL } from '../support/operator-drivers.js';
import type { Growth, GrowthTask } from '../support/operator-growth.js';
import { loadWorkload, ONE_THREAD } from '../support/workload.js';

/** In the memory runs only every so many items get a command, so that a million take seconds. */
const COMMAND_EVERY = 16;

async function measureOverhead(bench: Bench, pool: StreamPool): Promise<void> {
  const { kernels } = await loadWorkload(bench.device);
  const count = bench.quick ? 200 : 2000;
  const job: Job = (item, stream) => {
    stream.launch(kernels.empty, ONE_THREAD, []);
    return item;
  };
  const drivers = Object.entries(driversOf(pool));
  const round = (drive: Driver) => () => measurePer(count, () => driveChecked(drive, count, job));
  const result = await bench.compare({
    title: 'An empty kernel for each item',
    metrics: { time: 'µs', CPU: CORE },
    rounds: 7,
    warmUps: 2,
    contestants: Object.fromEntries(drivers.map(([name, { drive }]) => [name, round(drive)])),
  });
  for (const [name, { baseline }] of drivers) {
    if (!baseline) continue;
    const added = result(name, 'time').median - result(baseline, 'time').median;
    bench.target(`${name}, time per item over ${baseline}`, added, { atMost: 5, unit: 'µs' });
  }
}

/** Each way runs in a worker, which gives it a heap of its own and lets all run at once. */
async function measureGrowth(bench: Bench, names: string[]): Promise<void> {
  const title = 'Growth of memory';
  if (!bench.wants(title)) return;
  const count = bench.quick ? 10_000 : 1_000_000;
  bench.note(`Each of ${count} items allocates a buffer, and one in ${COMMAND_EVERY} fills it`);
  const runs = names.map(async (name) => {
    const task = { deviceId: bench.device.info.id, name, count, commandEvery: COMMAND_EVERY };
    return { name, growth: await inWorker<GrowthTask, Growth>('operator-growth.js', task) };
  });
  const growths = await Promise.all(runs);
  for (const memory of ['heap', 'device'] as const) {
    const worst = growths.reduce((a, b) => (b.growth[memory] > a.growth[memory] ? b : a));
    const mib = worst.growth[memory] / MIB;
    bench.record(`${title} on the ${memory}, the worst of ${names.length} ways`, 'MiB', mib);
    bench.target(`${title} on the ${memory}, ${worst.name}`, mib, { atMost: 1, unit: 'MiB' });
  }
}

export default defineSuite({
  title: 'RxJS operators beside pool.map',
  timeoutSeconds: 240,
  async run(bench) {
    await using pool = bench.device.createPool();
    await measureOverhead(bench, pool);
    await measureGrowth(
      bench,
      Object.keys(driversOf(pool)).filter((name) => name !== SERIAL),
    );
  },
});
