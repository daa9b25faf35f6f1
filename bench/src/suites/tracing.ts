import { strictEqual } from 'node:assert';
import { openDevice } from 'gpu-streams';
import { CORE, defineSuite, measurePer } from '../harness/index.js';
import { loadWorkload, type Workload } from '../support/workload.js';

const NEVER = 'never traced';
const STOPPED = 'trace stopped';
const ON = 'tracing';

export default defineSuite({
  title: 'The cost of tracing',
  async run(bench) {
    const count = bench.quick ? 500 : 5000;
    await using traced = await openDevice(bench.device.info.id);
    const plainWork = await loadWorkload(bench.device);
    const tracedWork = await loadWorkload(traced);

    const launchMany = async (work: Workload) => {
      const samples = await measurePer(count, () => {
        for (let launch = 0; launch < count; launch++) work.accumulate();
        return work.stream.synchronize();
      });
      await work.checkSum(count);
      return samples;
    };

    const result = await bench.compare({
      title: 'Launches with three buffers, traced and not',
      metrics: { time: 'µs a launch', CPU: CORE },
      rounds: 15,
      warmUps: 2,
      contestants: {
        [NEVER]: () => launchMany(plainWork),
        [STOPPED]: () => launchMany(tracedWork),
        async [ON]() {
          const recording = traced.startTrace();
          const samples = await launchMany(tracedWork);
          const { spans } = await recording.stop();
          strictEqual(spans.filter(({ kind }) => kind === 'kernel').length, count);
          return samples;
        },
      },
    });
    const ratio = result(STOPPED, 'time').median / result(NEVER, 'time').median;
    bench.target('A launch once a trace has stopped, time over a device never traced', ratio, {
      atMost: 1.05,
    });
  },
});
