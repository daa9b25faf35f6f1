// Faults a CUDA device while jobs are running and queued, and prints how each consumer ended.
import { openDevice } from 'gpu-streams';
import { mapIterableGpu, mergeMapGpu } from 'gpu-streams/rx';
import { lastValueFrom, range } from 'rxjs';

const device = await openDevice();
const program = await device.compile('extern "C" __global__ void poke(size_t at) { *(int*)at = 1; }');
const poke = program.kernel('poke', ['u64']);
const pool = device.createPool({ streams: 2 });
let started = 0;
let sourcesClosed = 0;

function work(_, stream) {
  started++;
  stream.launch(poke, { threads: 1 }, [8]);
}

function* endless() {
  try {
    for (;;) yield;
  } finally {
    sourcesClosed++;
  }
}

async function exhaust(results) {
  for await (const _ of results);
}

const outcomes = await Promise.allSettled([
  exhaust(pool.map(endless(), work)),
  lastValueFrom(mapIterableGpu(pool, endless(), work)),
  lastValueFrom(range(100).pipe(mergeMapGpu(pool, work))),
]);
await pool.close();
console.log(JSON.stringify({ codes: outcomes.map(({ reason }) => reason?.code), started, sourcesClosed }));
