import type { DeviceBuffer, GpuEvent } from 'gpu-streams';
import { defineSuite, timeEach } from '../harness/index.js';
import { checkSame, fillWithPattern, MIB } from '../support/data.js';
import { startFloor } from '../support/floor.js';

const SHARED = 'gpu-streams, shared buffer';
const BORROWED = 'gpu-streams, SharedArrayBuffer';
const LOCKED = 'C, page-locked';
const PAGEABLE = 'C, pageable';

export default defineSuite({
  title: 'Transfers between host and device',
  async run(bench) {
    const { device } = bench;
    const bytes = (bench.quick ? 16 : 256) * MIB;
    const size = `${bytes / MIB} MiB`;
    const length = bytes / Uint32Array.BYTES_PER_ELEMENT;
    const starting = startFloor(bench);
    const data = fillWithPattern(new Uint32Array(new SharedArrayBuffer(bytes)));
    const plain = data.slice();
    using stream = device.createStream();
    using onDevice = await device.allocAsync('u32', length);
    using shared = await device.allocShared('u32', length);
    await stream.write(shared, data, { borrow: true });
    const c = await starting;

    /** Clears the destination, times the transfers, and checks the end of what arrived. */
    const round = (count: number, destination: DeviceBuffer<'u32'>, transfer: () => GpuEvent) => async () => {
      await stream.fill(destination, 0);
      const times = await timeEach(count, transfer);
      using end = destination.subarray(length - 1024, length);
      checkSame(await stream.read(end), data.subarray(-1024));
      return { rate: times.map((time) => bytes / time / 1000) };
    };

    const up = await bench.compare({
      title: `${size} to the device`,
      metrics: { rate: 'GB/s' },
      rounds: 10,
      contestants: {
        [SHARED]: round(4, onDevice, () => stream.copy(onDevice, shared)),
        [BORROWED]: round(1, onDevice, () => stream.write(onDevice, data, { borrow: true })),
        'gpu-streams, ArrayBuffer': round(1, onDevice, () => stream.write(onDevice, plain, { borrow: true })),
        [LOCKED]: c?.round('transfers', 4, 'locked', 'device', bytes),
        [PAGEABLE]: c?.round('transfers', 1, 'pageable', 'device', bytes),
      },
    });
    const down = await bench.compare({
      title: `${size} from the device`,
      metrics: { rate: 'GB/s' },
      rounds: 10,
      contestants: {
        [SHARED]: round(4, shared, () => stream.copy(shared, onDevice)),
        [LOCKED]: c?.round('transfers', 4, 'device', 'locked', bytes),
      },
    });
    checkSame(await stream.mapBuffer(shared, 'read'), data);
    stream.unmapBuffer(shared);

    const ratio = (result: typeof up, ours: string, peer: string) =>
      result(ours, 'rate').median / result(peer, 'rate').median;
    bench.target(`${size} from a shared buffer, rate over page-locked C`, ratio(up, SHARED, LOCKED), {
      atLeast: 0.95,
    });
    bench.target(`${size} to a shared buffer, rate over page-locked C`, ratio(down, SHARED, LOCKED), {
      atLeast: 0.95,
    });
    bench.target(
      `${size} borrowed from a SharedArrayBuffer, rate over pageable C`,
      ratio(up, BORROWED, PAGEABLE),
      { atLeast: 3 },
    );
  },
});
