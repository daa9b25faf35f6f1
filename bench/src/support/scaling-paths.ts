// Uses of the library in which each item could be made to look at all the others, at a cost of the size squared.
import { ok, strictEqual } from 'node:assert';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Device, GpuEvent } from 'gpu-streams';
import { concat, openDataset } from 'gpu-streams/data';
import { queueHeld } from './command-costs.js';

interface Path {
  /** The smaller of the two sizes. */
  size: number;
  /** Throws if the result is wrong. */
  run(device: Device, size: number): Promise<void>;
}

function times<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index));
}

/** By title. */
export const paths: Record<string, Path> = {
  'Mapping the rows of one buffer': {
    size: 2000,
    async run(device, size) {
      const stream = device.defaultStream;
      using table = await device.allocShared('u32', [size, 16]);
      const rows = await Promise.all(
        times(size, (row) => stream.mapBuffer(table.rows(row, row + 1), 'write')),
      );
      for (const [index, row] of rows.entries()) row.fill(index);
      stream.unmapBuffer(table);
      strictEqual((await stream.read(table)).at(-1), size - 1);
    },
  },

  'Aborting waits for one event': {
    size: 2000,
    async run(device, size) {
      const stream = device.defaultStream;
      using word = device.alloc('u32', 1);
      const controller = new AbortController();
      let waits: Promise<void>[] = [];
      const held = queueHeld([stream], () => {
        const event = stream.fill(word, 1);
        waits = times(size, () => event.synchronize({ signal: controller.signal }));
        controller.abort();
      });
      const [outcomes] = await Promise.all([Promise.allSettled(waits), held]);
      ok(outcomes.every(({ status }) => status === 'rejected'));
    },
  },

  'Writing elements between reads of the whole buffer': {
    size: 1000,
    async run(device, size) {
      const stream = device.defaultStream;
      using source = device.alloc('u32', size);
      using copy = device.alloc('u32', size);
      await queueHeld([stream], () => {
        for (let index = 0; index < size; index++) {
          stream.fill(source.subarray(index, index + 1), index);
          stream.copy(copy, source);
        }
      });
      ok((await stream.read(copy)).every((value, index) => value === index));
    },
  },

  "Waiting inside a callback for another stream's events": {
    size: 1000,
    async run(device, size) {
      using other = device.createStream();
      using word = device.alloc('u32', 1);
      let waiting = () => {};
      const allWait = new Promise<void>((resolve) => {
        waiting = resolve;
      });
      other.addCallback(() => allWait.then(() => nextTurn()));
      const events: GpuEvent[] = times(size, (index) => other.fill(word, index));
      await device.defaultStream.addCallback(() => {
        waiting();
        return Promise.all(events);
      });
      strictEqual((await other.read(word))[0], size - 1);
    },
  },

  'Returning views from a pipeline stage': {
    size: 2000,
    async run(device, size) {
      await using pool = device.createPool();
      using table = device.alloc('f32', [size, 1]);
      const stages = pool.pipeline([0]).map(() => times(size, (row) => table.rows(row, row + 1)));
      for await (const count of stages.map((rows) => rows.length)) strictEqual(count, size);
    },
  },

  'Joining data sets one at a time': {
    size: 1000,
    async run(_, size) {
      await using numbers = await openDataset({ x: { data: Int32Array.of(0, 1) } });
      let all = numbers;
      for (let part = 0; part < size; part++) all = concat([all, numbers.select([1])]);
      strictEqual((await all.get(size + 1)).x[0], 1);
    },
  },

  'Queueing pool jobs of scattered priorities': {
    size: 10_000,
    async run(device, size) {
      await using pool = device.createPool();
      const jobs = times(size, (job) => pool.run(() => job, { priority: Math.imul(job, 2654435761) }));
      ok((await Promise.all(jobs)).every((result, job) => result === job));
    },
  },
};
