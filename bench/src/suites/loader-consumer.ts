import { monitorEventLoopDelay } from 'node:perf_hooks';
import type { DeviceBuffer } from 'gpu-streams';
import type { Batch } from 'gpu-streams/data';
import { type Bench, timeEach } from '../harness/index.js';

const SOURCE = `
  __kernel void consume(__global uint* out, __global const uchar* rows, uint spacing, uint rounds) {
    uint x = rows[get_global_id(0) * spacing];
    for (uint i = 0; i < rounds; i++) x = (x ^ (x >> 7)) * 2654435761u + i;
    out[get_global_id(0)] = x;
  }`;

/** The histogram counts the interval of its own timer as delay. */
const RESOLUTION_MS = 1;

/** Feeds a kernel that takes `kernelMs` a batch, and reports how busy the device and the event loop were. */
export async function feedSlowConsumer(
  bench: Bench,
  title: string,
  loader: AsyncIterable<Batch<{ rows: DeviceBuffer<'u8'> }>>,
  kernelMs: number,
): Promise<void> {
  const { device } = bench;
  const kernel = (await device.compile(SOURCE)).kernel('consume', ['u32*', 'const u8*', 'u32', 'u32']);
  const threads = device.capabilities.computeUnits * 256;
  using stream = device.createStream({ name: 'consumer' });
  using out = device.alloc('u32', threads);
  let rounds = 1024;
  const consume = (rows: DeviceBuffer<'u8'>) =>
    stream.launch(kernel, { threads, block: 256 }, [out, rows, Math.floor(rows.length / threads), rounds]);

  for await (const { data } of loader) {
    const fastestMs = async () => Math.min(...(await timeEach(3, () => consume(data.rows)))) / 1000;
    while ((await fastestMs()) < 5) rounds *= 2;
    rounds = Math.ceil((rounds * kernelMs) / (await fastestMs()));
    break;
  }

  const delay = monitorEventLoopDelay({ resolution: RESOLUTION_MS });
  const recording = device.startTrace();
  delay.enable();
  for (const end = performance.now() + (bench.quick ? 100 : 1000); performance.now() < end; ) {
    for await (const { data } of loader) consume(data.rows);
  }
  await stream.synchronize();
  delay.disable();

  const spans = (await recording.stop()).spans.filter((span) => span.stream === 'consumer');
  const first = Math.min(...spans.map(({ start }) => start));
  const last = Math.max(...spans.map(({ start, duration }) => start + duration));
  const busy = spans.reduce((sum, { duration }) => sum + duration, 0);
  const scene = `${title}, a ${kernelMs.toFixed(2)} ms consumer`;
  bench.target(`${scene}: device busy`, (100 * busy) / (last - first), { atLeast: 98, unit: '%' });
  bench.target(`${scene}: p99 event-loop delay`, Math.max(0, delay.percentile(99) / 1e6 - RESOLUTION_MS), {
    atMost: 2,
    unit: 'ms',
  });
}
