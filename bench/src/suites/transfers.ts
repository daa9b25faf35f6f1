import type { DeviceBuffer, Stream } from 'gpu-streams';
import { type Bench, CORE, defineSuite, type Peer, timePer, withCpu } from '../harness/index.js';
import { checkSame, fillWithPattern, MIB } from '../support/data.js';
import { startCudaPeer, startFloor } from '../support/floor.js';

const SIZES = [1 / 16, 1 / 4, 1, 4, 16, 64, 256].map((mib) => mib * MIB);
const METRICS = { rate: 'GB/s', CPU: CORE };

/** A round moves about this much, so that the garbage collections that its arrays cause fall within it. */
const ROUND_BYTES = 128 * MIB;

interface Field {
  stream: Stream;
  c: Peer | undefined;
  cupy: Peer | undefined;
}

function nameOf(bytes: number): string {
  return bytes < MIB ? `${bytes / 1024} KiB` : `${bytes / MIB} MiB`;
}

/** Awaits `count` transfers, one after another. */
function measureRate(count: number, bytes: number, transfer: () => unknown) {
  const transferAll = async () => {
    for (let done = 0; done < count; done++) await transfer();
  };
  return withCpu(async () => ({ rate: bytes / (await timePer(count, transferAll)) / 1000 }));
}

/** A round that clears `buffer`, times transfers into it, and checks its end. A warm-up checks all of it. */
function filling(
  stream: Stream,
  buffer: DeviceBuffer<'u32'>,
  data: Uint32Array,
  count: number,
  transfer: () => unknown,
) {
  return async (round: number) => {
    await stream.fill(buffer, 0);
    const samples = await measureRate(count, buffer.byteLength, transfer);
    const start = round < 0 ? 0 : data.length - 1024;
    checkSame(await stream.read(buffer.subarray(start, data.length)), data.subarray(start));
    return samples;
  };
}

async function ordinaryArrays(bench: Bench, { stream, c, cupy }: Field, bytes: number) {
  const [writing, reading] = [`Writing ${nameOf(bytes)}`, `Reading ${nameOf(bytes)}`];
  if (!bench.wants(writing) && !bench.wants(reading)) return;
  const count = bench.quick ? 2 : Math.min(Math.ceil(ROUND_BYTES / bytes), 1000);
  const data = fillWithPattern(new Uint32Array(bytes / 4));
  const out = data.slice();
  using buffer = await bench.device.allocAsync('u32', data.length);
  const target = (title: string, ratio: number) =>
    bench.target(title, ratio, { atLeast: bytes < 256 * MIB ? 1 : 2 });

  const write = (borrow: boolean) =>
    filling(stream, buffer, data, count, () => stream.write(buffer, data, { borrow }));
  const up = await bench.compare({
    title: writing,
    group: 'Ordinary arrays to the device',
    metrics: METRICS,
    contestants: {
      'gpu-streams': write(false),
      'gpu-streams, borrow': write(true),
      CuPy: cupy?.round('set', count, bytes),
      C: c?.round('transfers', count, 'pageable', 'device', bytes),
    },
  });
  for (const ours of ['gpu-streams', 'gpu-streams, borrow']) {
    target(`${writing}, ${ours}, rate over CuPy's set`, up(ours, 'rate').median / up('CuPy', 'rate').median);
  }

  await stream.write(buffer, data);
  const read = (into: Uint32Array | undefined) => async (round: number) => {
    let values = out.fill(0, round < 0 ? 0 : -1024) as Uint32Array;
    const samples = await measureRate(count, bytes, async () => {
      values = await stream.read(buffer, { into });
    });
    const start = round < 0 ? 0 : -1024;
    checkSame(values.subarray(start), data.subarray(start));
    return samples;
  };
  const down = await bench.compare({
    title: reading,
    group: 'Ordinary arrays from the device',
    metrics: METRICS,
    contestants: {
      'gpu-streams': read(undefined),
      CuPy: cupy?.round('get', count, bytes),
      'gpu-streams, into': read(out),
      'CuPy, out': cupy?.round('get_into', count, bytes),
      'C, into': c?.round('transfers', count, 'device', 'pageable', bytes),
    },
  });
  const rate = (contestant: string) => down(contestant, 'rate').median;
  target(`${reading} as a new array, rate over CuPy's get`, rate('gpu-streams') / rate('CuPy'));
  target(
    `${reading} into an array, rate over CuPy's get with out`,
    rate('gpu-streams, into') / rate('CuPy, out'),
  );
}

async function pageLocked(bench: Bench, { stream, c }: Field, bytes: number) {
  const titles = {
    up: `Page-locked ${nameOf(bytes)} to the device`,
    down: `Page-locked ${nameOf(bytes)} from the device`,
  };
  if (!bench.wants(titles.up) && !bench.wants(titles.down)) return;
  const [ours, inC, count] = ['gpu-streams, shared buffer', 'C', 4];
  const data = fillWithPattern(new Uint32Array(new SharedArrayBuffer(bytes)));
  using onDevice = await bench.device.allocAsync('u32', data.length);
  using shared = await bench.device.allocShared('u32', data.length);
  await stream.write(shared, data, { borrow: true });
  await stream.copy(onDevice, shared);

  const up = await bench.compare({
    title: titles.up,
    metrics: METRICS,
    contestants: {
      [ours]: filling(stream, onDevice, data, count, () => stream.copy(onDevice, shared)),
      [inC]: c?.round('transfers', count, 'locked', 'device', bytes),
      'gpu-streams, borrowed SharedArrayBuffer': filling(stream, onDevice, data, count, () =>
        stream.write(onDevice, data, { borrow: true }),
      ),
    },
  });
  const down = await bench.compare({
    title: titles.down,
    metrics: METRICS,
    contestants: {
      [ours]: filling(stream, shared, data, count, () => stream.copy(shared, onDevice)),
      [inC]: c?.round('transfers', count, 'device', 'locked', bytes),
    },
  });
  for (const [title, result] of [
    [titles.up, up],
    [titles.down, down],
  ] as const) {
    bench.target(`${title}, rate over C`, result(ours, 'rate').median / result(inC, 'rate').median, {
      atLeast: 0.95,
    });
  }
}

export default defineSuite({
  title: 'Transfers between host and device',
  async run(bench) {
    const [c, cupy] = await Promise.all([
      startFloor(bench),
      startCudaPeer(bench, 'CuPy', 'transfers_cupy.py'),
    ]);
    using stream = bench.device.createStream();
    const largest = (bench.quick ? 16 : 256) * MIB;
    for (const bytes of SIZES.filter((size) => size <= largest))
      await ordinaryArrays(bench, { stream, c, cupy }, bytes);
    await pageLocked(bench, { stream, c, cupy }, largest);
  },
});
