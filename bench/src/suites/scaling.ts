import { openDevice } from 'gpu-streams';
import { type Bench, CORE, defineSuite, measurePer, type Samples } from '../harness/index.js';
import { figure } from '../report/format.js';
import { byPendingCommands, byStreams, byViews } from '../support/command-costs.js';
import { paths } from '../support/scaling-paths.js';
import { loadWorkload } from '../support/workload.js';

const [SMALL, LARGE] = ['gpu-streams, small', 'gpu-streams, large'];

/** Measures at two sizes, and gives how many times the cost of one item is higher at the larger. */
async function growth(
  bench: Bench,
  what: string,
  [small, large]: [number, number],
  measure: (size: number) => Promise<Samples<'time' | 'CPU'>>,
) {
  const title = `${what}, ${figure(small)} and ${figure(large)}`;
  const result = await bench.compare({
    title,
    group: 'Time for one item',
    metrics: { time: 'µs', CPU: CORE },
    rounds: 3,
    contestants: { [SMALL]: () => measure(small), [LARGE]: () => measure(large) },
  });
  return { title, ratio: result(LARGE, 'time').median / result(SMALL, 'time').median };
}

async function commands(bench: Bench) {
  const work = await loadWorkload(bench.device);
  const scale = bench.quick ? 1 : 10;
  const streams = Array.from({ length: 64 }, () => bench.device.createStream());
  const check = async (...contest: [string, [number, number], Parameters<typeof growth>[3]]) => {
    const { title, ratio } = await growth(bench, ...contest);
    bench.target(`${title}: cost of a launch at the larger size`, ratio, { atMost: 1.3 });
  };
  await check('Pending launches', [1000 * scale, 10_000 * scale], (size) => byPendingCommands(work, size));
  await check('Streams that take launches in turn', [4, 64], (size) =>
    byStreams(work, streams.slice(0, size), 1280 * scale),
  );
  await check('Pending views of one buffer', [100, 1000], (size) =>
    byViews(work, streams.slice(0, 4), size, 1000 * scale),
  );
}

export default defineSuite({
  title: 'How costs grow with size',
  timeoutSeconds: 300,
  async run(bench) {
    await commands(bench);
    for (const [what, path] of Object.entries(paths)) {
      await using device = await openDevice(bench.device.info.id);
      const small = bench.quick ? path.size / 10 : path.size;
      const { title, ratio } = await growth(bench, what, [small, 10 * small], (size) =>
        measurePer(size, () => path.run(device, size)),
      );
      bench.target(`${title}: whole cost at 10 times the size`, 10 * ratio, { atMost: 15 });
    }
  },
});
