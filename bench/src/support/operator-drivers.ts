import { strictEqual } from 'node:assert';
import type { Stream, StreamPool } from 'gpu-streams';
import {
  concatMapGpu,
  exhaustMapGpu,
  latestMapGpu,
  mapIterableGpu,
  mergeMapGpu,
  switchMapGpu,
} from 'gpu-streams/rx';
import { type Observable, Subject } from 'rxjs';

/** The job for an item. It returns the item, so that results can be checked. */
export type Job = (item: number, stream: Stream) => number;

/** Takes the numbers below `count` through a job, and gives the sum of the results. */
export type Driver = (count: number, job: Job) => Promise<number>;

export const SERIAL = 'pool.map, prefetch 1';
const PARALLEL = 'pool.map';

function* numbersBelow(count: number): Generator<number> {
  for (let item = 0; item < count; item++) yield item;
}

async function sumOf(results: Observable<number>, prime?: () => void, feed?: () => void): Promise<number> {
  let sum = 0;
  const done = results.forEach((result) => {
    sum += result;
    feed?.();
  });
  prime?.();
  await done;
  return sum;
}

/** Each way to run jobs, with the `pool.map` that has as many in flight. */
export function driversOf(pool: StreamPool): Record<string, { drive: Driver; baseline?: string }> {
  const viaMap = (prefetch: number) => ({
    async drive(count: number, job: Job) {
      let sum = 0;
      for await (const result of pool.map(numbersBelow(count), job, { prefetch })) sum += result;
      return sum;
    },
  });
  /** Each result brings on the next value, so that no operator has a reason to drop one. */
  const viaOperator = (operator: typeof switchMapGpu, inFlight: number) => ({
    baseline: inFlight === 1 ? SERIAL : PARALLEL,
    drive(count: number, job: Job) {
      const source = new Subject<number>();
      let item = 0;
      const feed = () => (item < count ? source.next(item++) : source.complete());
      return sumOf(source.pipe(operator(pool, job)), () => Array.from({ length: inFlight }, feed), feed);
    },
  });
  return {
    [PARALLEL]: viaMap(pool.size),
    mergeMapGpu: viaOperator(mergeMapGpu, pool.size),
    mapIterableGpu: {
      baseline: PARALLEL,
      drive: (count, job) => sumOf(mapIterableGpu(pool, numbersBelow(count), job)),
    },
    [SERIAL]: viaMap(1),
    concatMapGpu: viaOperator(concatMapGpu, 1),
    switchMapGpu: viaOperator(switchMapGpu, 1),
    exhaustMapGpu: viaOperator(exhaustMapGpu, 1),
    latestMapGpu: viaOperator(latestMapGpu, 1),
  };
}

/** Throws unless every item came through. */
export async function driveChecked(drive: Driver, count: number, job: Job): Promise<void> {
  strictEqual(await drive(count, job), (count * (count - 1)) / 2);
}
