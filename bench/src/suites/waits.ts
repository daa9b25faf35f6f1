import { createHash } from 'node:crypto';
import { openDevice } from 'gpu-streams';
import {
  type Bench,
  CORE,
  defineSuite,
  measureEach,
  measurePer,
  type Peer,
  type Round,
} from '../harness/index.js';
import { startCudaPeer, startFloor } from '../support/floor.js';
import { loadWorkload, type Workload } from '../support/workload.js';

const SLEEPING = "gpu-streams, wait: 'sleep'";

/** The same kernels on a device with the default wait and on one that always sleeps, and in the peers. */
interface Field {
  adaptive: Workload;
  sleeping: Workload;
  c: Peer | undefined;
  cupy: Peer | undefined;
}

function bothWaits<Metric extends string>(field: Field, round: (work: Workload) => Round<Metric>) {
  return { 'gpu-streams': round(field.adaptive), [SLEEPING]: round(field.sleeping) };
}

/** Awaits kernels of these durations, one after another. */
function awaitEach(work: Workload, durations: number[]) {
  return measureEach(durations.length, (index) => work.spin(durations[index] ?? 0));
}

async function inFlight(bench: Bench, { adaptive: work, c }: Field) {
  const [ms, lanes] = [0.02, 32];
  const count = lanes * (bench.quick ? 10 : 60);
  const lane = async () => {
    for (let launch = 0; launch < count / lanes; launch++) await work.spin(ms);
  };
  const unawaited = () => {
    for (let launch = 0; launch < count; launch++) work.spin(ms);
    return work.stream.synchronize();
  };
  const result = await bench.compare({
    title: '20 µs kernels',
    metrics: { time: 'µs a kernel', CPU: CORE },
    contestants: {
      'gpu-streams, 32 awaited at a time': () =>
        measurePer(count, () => Promise.all(Array.from({ length: lanes }, lane))),
      'gpu-streams, unawaited': () => measurePer(count, unawaited),
      'C, unawaited': c?.round('spins', count, work.ticks(ms)),
    },
  });
  const time = (way: string) => result(`gpu-streams, ${way}`, 'time').median;
  bench.target(
    '20 µs kernels, time awaited over unawaited',
    time('32 awaited at a time') / time('unawaited'),
    { atMost: 1.08 },
  );
}

async function repeated(
  bench: Bench,
  field: Field,
  ms: number,
  count: number,
  limits: { time: number; cpu: number },
) {
  const title = `Repeated ${ms} ms kernels`;
  const ticks = field.adaptive.ticks(ms);
  const result = await bench.compare({
    title,
    metrics: { time: 'µs', CPU: CORE },
    rounds: 5,
    contestants: {
      ...bothWaits(field, (work) => () => awaitEach(work, Array(count).fill(ms))),
      'C, blocking': field.c?.round('waits', count, ticks, 'blocking'),
      'C, sleeping on an event': field.c?.round('waits', count, ticks, 'sleeping'),
      'CuPy, asyncio polling an event': field.cupy?.round('awaited_spins', count, ticks),
    },
  });
  const ratio = result('gpu-streams', 'time').median / result('C, blocking', 'time').median;
  bench.target(`${title}, time over blocking C`, ratio, { atMost: limits.time });
  bench.target(`${title}, CPU`, result('gpu-streams', 'CPU').median, { atMost: limits.cpu, unit: CORE });
}

async function longWait(bench: Bench, { adaptive, c }: Field) {
  const title = 'One 300 ms kernel';
  const result = await bench.compare({
    title,
    metrics: { time: 'µs', CPU: CORE },
    warmUps: 0,
    rounds: 1,
    contestants: {
      'gpu-streams': () => awaitEach(adaptive, [300]),
      'C, sleeping on an event': c?.round('waits', 1, adaptive.ticks(300), 'sleeping'),
    },
  });
  bench.target(`${title}, CPU`, result('gpu-streams', 'CPU').median, { atMost: 5, unit: CORE });
}

/** Durations from 0.05 to 10 ms, evenly spread on a log scale. They depend only on the round. */
function randomDurations(round: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => {
    const uniform = createHash('sha256').update(`${round} ${index}`).digest().readUInt32LE() / 2 ** 32;
    return 0.05 * 200 ** uniform;
  });
}

async function unpredictable(bench: Bench, field: Field) {
  const title = 'Kernels of 0.05 to 10 ms at random';
  const result = await bench.compare({
    title,
    metrics: { time: 'µs', 'time beyond the kernel': 'µs', CPU: CORE },
    rounds: 4,
    contestants: bothWaits(field, (work) => async (round) => {
      const durations = randomDurations(round, bench.quick ? 10 : 50);
      const { time, CPU } = await awaitEach(work, durations);
      return {
        time,
        CPU,
        'time beyond the kernel': time.map((taken, index) => taken - 1000 * (durations[index] ?? 0)),
      };
    }),
  });
  const ratio = result('gpu-streams', 'time').mean / result(SLEEPING, 'time').mean;
  bench.target(`${title}, total time over sleeping`, ratio, { atMost: 1 });
}

async function longThenShort(bench: Bench, field: Field) {
  const title = 'A 0.5 ms kernel after four of 5 ms';
  const result = await bench.compare({
    title,
    metrics: { time: 'µs', CPU: CORE },
    rounds: 60,
    contestants: bothWaits(field, (work) => async () => {
      const { time, CPU } = await awaitEach(work, [5, 5, 5, 5, 0.5]);
      return { time: time.slice(-1), CPU };
    }),
  });
  const ratio = result('gpu-streams', 'time').median / result(SLEEPING, 'time').median;
  bench.target(`${title}, time over sleeping`, ratio, { atMost: 1 });
}

export default defineSuite({
  title: 'The time and CPU that waiting costs',
  async run(bench) {
    await using sleeper = await openDevice(bench.device.info.id, { wait: 'sleep' });
    const [c, cupy] = await Promise.all([startFloor(bench), startCudaPeer(bench, 'CuPy', 'launch_cupy.py')]);
    const field = {
      c,
      cupy,
      adaptive: await loadWorkload(bench.device),
      sleeping: await loadWorkload(sleeper),
    };
    await inFlight(bench, field);
    await repeated(bench, field, 2, bench.quick ? 10 : 40, { time: 1.05, cpu: 20 });
    await repeated(bench, field, 20, bench.quick ? 2 : 8, { time: 1.01, cpu: 5 });
    await longWait(bench, field);
    await unpredictable(bench, field);
    await longThenShort(bench, field);
    await field.adaptive.checkSpins();
    await field.sleeping.checkSpins();
  },
});
