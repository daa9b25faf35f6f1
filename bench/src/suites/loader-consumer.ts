import { monitorEventLoopDelay } from 'node:perf_hooks';
import type { DeviceBuffer } from 'gpu-streams';
import type { Batch } from 'gpu-streams/data';
import { type Bench, CORE, measurePer, timeEach } from '../harness/index.js';

const SOURCE = `
  __kernel void consume(__global uint* out, __global const uchar* rows, uint spacing, uint rounds) {
    uint x = rows[get_global_id(0) * spacing];
    for (uint i = 0; i < rounds; i++) x = (x ^ (x >> 7)) * 2654435761u + i;
    out[get_global_id(0)] = x;
  }`;

/** Several times what a compute unit holds at once, so that the loader's kernel has to compete for room. */
const THREADS_PER_UNIT = 8192;

/** The histogram counts the interval of its own timer as delay. */
const RESOLUTION_MS = 1;

const FED = 'gpu-streams';
const RESIDENT = 'one batch that stays on the device';

type Rows = DeviceBuffer<'u8'>;

async function* endless(loader: AsyncIterable<Batch<{ rows: Rows }>>): AsyncGenerator<Rows, never> {
  for (;;) for await (const { data } of loader) yield data.rows;
}

/** Feeds a kernel that takes `kernelMs` a batch, and compares its speed with that on data that is already there. */
export async function feedSlowConsumer(
  bench: Bench,
  title: string,
  loader: AsyncIterable<Batch<{ rows: Rows }>>,
  kernelMs: number,
): Promise<void> {
  const { device } = bench;
  const kernel = (await device.compile(SOURCE)).kernel('consume', ['u32*', 'const u8*', 'u32', 'u32']);
  const threads = device.capabilities.computeUnits * THREADS_PER_UNIT;
  using stream = device.createStream({ name: 'consumer' });
  using out = device.alloc('u32', threads);
  let rounds = 64;
  const consume = (rows: Rows) =>
    stream.launch(kernel, { threads, block: 256 }, [out, rows, Math.floor(rows.length / threads), rounds]);

  const batches = endless(loader);
  const { value: first } = await batches.next();
  using resident = device.alloc('u8', first.shape);
  stream.copy(resident, first);
  const fastestMs = async () => Math.min(...(await timeEach(3, () => consume(resident)))) / 1000;
  while ((await fastestMs()) < 5) rounds *= 2;
  rounds = Math.ceil((rounds * kernelMs) / (await fastestMs()));

  const steps = Math.ceil((bench.quick ? 50 : 300) / kernelMs);
  const delay = monitorEventLoopDelay({ resolution: RESOLUTION_MS });
  const run = (next: () => Rows | Promise<Rows>) =>
    measurePer(steps, async () => {
      for (let step = 0; step < steps; step++) consume(await next());
      await stream.synchronize();
    });
  const scene = `${title}, a ${kernelMs.toFixed(1)} ms consumer`;
  const result = await bench.compare({
    title: scene,
    metrics: { time: 'µs', CPU: CORE },
    rounds: 3,
    contestants: {
      [FED]: async () => {
        delay.enable();
        return run(async () => (await batches.next()).value).finally(() => delay.disable());
      },
      [RESIDENT]: () => run(() => resident),
    },
  });
  await batches.return(undefined as never);

  const speed = result(RESIDENT, 'time').median / result(FED, 'time').median;
  bench.target(`${scene}: speed over that on resident data`, speed, { atLeast: 0.97 });
  const p99 = Math.max(0, delay.percentile(99) / 1e6 - RESOLUTION_MS);
  bench.target(`${scene}: p99 event-loop delay`, delay.count > 0 ? p99 : Number.NaN, {
    atMost: 2,
    unit: 'ms',
  });
}
