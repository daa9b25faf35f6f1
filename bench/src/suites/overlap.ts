import type { Device, StreamPool } from 'gpu-streams';
import { mergeMapGpu } from 'gpu-streams/rx';
import { lastValueFrom, range } from 'rxjs';
import { CORE, defineSuite, median, timePer, withCpu } from '../harness/index.js';
import { checkSame, fillWithPattern, MIB } from '../support/data.js';
import { startFloor } from '../support/floor.js';
import { compileKernels } from '../support/workload.js';

const STREAMS = 4;
const CHECKED_WORDS = 64;
const MAP = `gpu-streams, pool.map on ${STREAMS} streams`;
const MERGE = `gpu-streams, mergeMapGpu on ${STREAMS} streams`;
const IN_C = `C, ${STREAMS} streams`;

function scrambleOnHost(word: number, key: number, rounds: number): number {
  let x = word + key;
  for (let round = 0; round < rounds; round++) x = Math.imul(x ^ (x >>> 7), 2654435761);
  return x;
}

/** Milliseconds on the device, for the median of a few runs of what `enqueue` puts on the default stream. */
async function deviceTime(device: Device, enqueue: () => unknown): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run < 5; run++) {
    using before = device.defaultStream.record({ timing: true });
    enqueue();
    using after = device.defaultStream.record({ timing: true });
    times.push(await after.elapsedTimeSince(before));
  }
  return median(times);
}

export default defineSuite({
  title: 'Overlapping uploads, kernels and downloads',
  async run(bench) {
    const { device } = bench;
    const c = await startFloor(bench);
    const stream = device.defaultStream;
    const bytes = (bench.quick || device.info.kind === 'cpu' ? 4 : 64) * MIB;
    const chunks = bench.quick ? 12 : 64;
    const length = bytes / Uint32Array.BYTES_PER_ELEMENT;
    const scramble = (await compileKernels(device)).kernel('scramble', ['u32*', 'u32', 'u32', 'u32']);
    const data = fillWithPattern(new Uint32Array(length));
    const input = await device.allocShared('u32', length);
    await stream.write(input, data, { borrow: true });
    const newSlot = async () => ({
      work: await device.allocAsync('u32', length),
      output: await device.allocShared('u32', length),
    });
    const first = await newSlot();
    const slots = [first, ...(await Promise.all(Array.from({ length: STREAMS - 1 }, newSlot)))];
    const slotOf = (chunk: number) => slots[chunk % STREAMS] ?? first;

    let rounds = 16;
    const upload = await deviceTime(device, () => stream.copy(first.work, input));
    const download = await deviceTime(device, () => stream.copy(first.output, first.work));
    const timeKernel = () =>
      deviceTime(device, () =>
        stream.launch(scramble, { threads: length, block: 256 }, [first.work, length, 0, rounds]),
      );
    for (let step = 0; step < 5; step++) rounds = Math.ceil((rounds * upload) / (await timeKernel()));
    const stages = [upload, await timeKernel(), download].map((ms) => ms.toFixed(2));
    bench.note(
      `A chunk of ${bytes / MIB} MiB takes ${stages.join(', ')} ms to upload, scramble and download`,
    );

    const job = (chunk: number, on: typeof stream) => {
      const { work, output } = slotOf(chunk);
      on.copy(work, input);
      on.launch(scramble, { threads: length, block: 256 }, [work, length, chunk, rounds]);
      on.copy(output, work);
    };
    const viaMap = async (pool: StreamPool, count = chunks) => {
      for await (const _ of pool.map(Array(count).keys(), job));
    };

    /** Times a run, then checks the end of each chunk that is still in a slot. */
    const round = (run: () => Promise<unknown>) => async () => {
      await Promise.all(slots.map(({ output }) => stream.fill(output, 0)));
      const samples = await withCpu(async () => ({ time: (await timePer(1, run)) / 1000 }));
      for (let chunk = chunks - STREAMS; chunk < chunks; chunk++) {
        using end = slotOf(chunk).output.subarray(length - CHECKED_WORDS, length);
        const expected = data.slice(-CHECKED_WORDS).map((word) => scrambleOnHost(word, chunk, rounds));
        checkSame(await stream.read(end), expected);
      }
      return samples;
    };

    await using single = device.createPool({ streams: 1 });
    await using three = device.createPool({ streams: 3, name: 'stream' });
    await using several = device.createPool({ streams: STREAMS });
    const result = await bench.compare({
      title: `Uploading, scrambling and downloading ${chunks} chunks of ${bytes / MIB} MiB`,
      metrics: { time: 'ms', CPU: CORE },
      contestants: {
        [MAP]: round(() => viaMap(several)),
        [MERGE]: round(() => lastValueFrom(range(chunks).pipe(mergeMapGpu(several, job)))),
        [IN_C]: c?.round('pipeline', chunks, STREAMS, bytes, rounds),
        'gpu-streams, pool.map on 1 stream': round(() => viaMap(single)),
        'C, 1 stream': c?.round('pipeline', chunks, 1, bytes, rounds),
      },
    });
    for (const name of [MAP, MERGE]) {
      const speed = result(IN_C, 'time').median / result(name, 'time').median;
      bench.target(`${name}, speed over the same pipeline in C`, speed, { atLeast: 0.95 });
    }

    // A stream for each stage: with more, spans would also show the wait for a busy engine.
    const recording = device.startTrace();
    await viaMap(three, 9);
    const trace = await recording.stop();
    await trace.save(bench.artefact('timeline.svg'));
    await trace.save(bench.artefact('timeline.json'));
  },
});
