// The steps whose commands are queued by a pool's jobs. Each job starts a lane, since it inherits no failure.
import assert from 'node:assert/strict';
import { queueAccumulate, queueScramble } from './launch-steps.mjs';
import { onHost, rangeOver } from './machine.mjs';

/** A new buffer with a copy of a range. */
function copyOf(machine, job, from) {
  const copy = rangeOver(machine.device.alloc('u32', from.view.length));
  machine.queue(job, (stream) => stream.copy(copy.view, from.view), {
    reads: [from],
    writes: [copy],
    uses: [from],
    replay: () => copy.host.set(onHost(from)),
  });
  return copy;
}

export const poolSteps = {
  /** Each item scrambles a range and gets its values. One caller leaves at once. */
  async batcher(machine, step) {
    const ranges = await machine.ranges(step.units, ...step.places);
    const answer = (job, range) => {
      queueScramble(machine, job, range);
      const read = machine.queue(job, (stream) => stream.read(range.view), {
        reads: [range],
        replay: async () => assert.deepEqual(await read, onHost(range)),
      });
      return read.then(() => range);
    };
    const work = (items, stream) => {
      const job = { lane: { stream }, value: step.value, rounds: 100 };
      return Promise.all(items.map((range) => answer(job, range)));
    };
    const batcher = machine.pool.batcher(work, { maxSize: 3 });
    const asked = ranges.map(async (range, index) => {
      const controller = new AbortController();
      const { signal } = controller;
      const running = batcher.run(range, { signal });
      if (index === step.aborted) controller.abort();
      const result = await machine.tolerate(running, signal);
      if (result) assert.equal(result, range);
    });
    await Promise.all([...asked, batcher.close()]);
  },

  /** Copies each range and combines neighbours, in buffers that only the pipeline closes. The loop may leave early. */
  async pipeline(machine, step) {
    const pipeline = machine.pool
      .pipeline(await machine.ranges(step.units, ...step.places))
      .map((range, stream) => copyOf(machine, { lane: { stream } }, range))
      .window(2)
      .map(([first, second], stream) => {
        const job = { lane: { stream } };
        const sum = copyOf(machine, job, first);
        queueAccumulate(machine, job, sum, second);
        return sum;
      });
    const consume = async () => {
      let taken = 0;
      for await (const { view, host } of pipeline) {
        const values = await machine.device.defaultStream.read(view);
        view.close();
        machine.ledger.addHostStep(() => assert.deepEqual(values, host));
        if (++taken === step.taken) break;
      }
    };
    await machine.tolerate(consume());
  },
};
