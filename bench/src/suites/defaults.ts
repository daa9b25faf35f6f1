import { strictEqual } from 'node:assert';
import type { AllocOptions, Kernel, LaunchConfig } from 'gpu-streams';
import { type Bench, CORE, defineSuite, measurePer } from '../harness/index.js';

const SOURCE = `
  __kernel void count(__global uint* x) { x[get_global_id(0)] += 1; }
  __kernel void number(__global uint* x) { x[get_global_id(0)] = get_global_id(0); }`;

async function primeLaunch(bench: Bench, kernel: Kernel<readonly ['u32*']>, threads: number) {
  const count = bench.quick ? 5 : 200;
  using stream = bench.device.createStream();
  using x = bench.device.alloc('u32', threads + 1024);
  const round = (config: LaunchConfig) => async () => {
    await stream.fill(x, 0);
    const samples = await measurePer(count, () => {
      for (let launch = 0; launch < count; launch++) stream.launch(kernel, config, [x]);
      return stream.synchronize();
    });
    const edge = await stream.read(x.subarray(threads - 1, threads + 1));
    strictEqual(edge.join(), `${count},${config.exact === false ? count : 0}`);
    return samples;
  };
  const title = `A launch of ${threads} threads, a prime`;
  const result = await bench.compare({
    title,
    metrics: { time: 'µs a launch', CPU: CORE },
    rounds: 15,
    warmUps: 2,
    contestants: { exact: round({ threads }), 'rounded up': round({ threads, exact: false }) },
  });
  const ratio = result('exact', 'time').median / result('rounded up', 'time').median;
  bench.target(`${title}, time over the rounded launch`, ratio, { atMost: 1.2 });
}

async function newBuffers(
  bench: Bench,
  plain: Kernel<readonly ['u32*']>,
  out: Kernel<readonly ['out u32*']>,
  length: number,
) {
  const count = bench.quick ? 5 : 100;
  using stream = bench.device.createStream();
  const round = (kernel: Kernel, options?: AllocOptions) => () =>
    measurePer(count, async () => {
      for (let launch = 0; launch < count; launch++) {
        using x = bench.device.alloc('u32', length, options);
        await stream.launch(kernel, { threads: length }, [x]);
      }
    });
  const title = `Allocating ${(4 * length) / 1024} KiB and awaiting a kernel that writes them`;
  const result = await bench.compare({
    title,
    metrics: { time: 'µs', CPU: CORE },
    rounds: 15,
    warmUps: 2,
    contestants: {
      'cleared first': round(plain),
      'an out parameter': round(out),
      'zero: false': round(plain, { zero: false }),
    },
  });
  const ratio = result('an out parameter', 'time').median / result('zero: false', 'time').median;
  bench.target(`${title}, an out parameter over zero: false`, ratio, { atMost: 1.03 });
}

export default defineSuite({
  title: 'The cost of exact launches and of zeroed memory',
  async run(bench) {
    using program = await bench.device.compile(SOURCE);
    for (const prime of [1009, 1_000_003]) await primeLaunch(bench, program.kernel('count', ['u32*']), prime);
    for (const length of [2 ** 10, 2 ** 22])
      await newBuffers(
        bench,
        program.kernel('number', ['u32*']),
        program.kernel('number', ['out u32*']),
        length,
      );
  },
});
