// What each kind of step does to the device, and what it enters in the ledger.
import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { accumulateOnHost, scrambleOnHost } from './kernels.mjs';
import { overlap } from './ledger.mjs';
import { onHost, ramp } from './machine.mjs';

async function pause(turns) {
  for (let turn = 0; turn < turns; turn++) await nextTurn();
}

/** One block size for all lengths, since PoCL compiles a kernel again for each. */
const over = ({ view }) => ({ threads: view.length, block: 32 });

async function useMapping(machine, step, range, mapped) {
  const array = await machine.tolerate(mapped);
  if (!array) return;
  assert.throws(() => machine.device.defaultStream.fill(range.view, 0), { code: 'MAPPED' });
  const seen = array.slice();
  if (step.mode !== 'read') ramp(array, step.value);
  machine.ledger.addHostStep(() => {
    if (step.mode !== 'write') assert.deepEqual(seen, onHost(range));
    if (step.mode !== 'read') ramp(onHost(range), step.value);
  });
  const elsewhere = { stream: step.value % machine.lanes.length };
  machine.queue(elsewhere, (stream) => stream.unmapBuffer(range.view), { writes: [range] });
  assert.equal(array.length, 0);
}

export const steps = {
  async write(machine, step) {
    const [to] = await machine.ranges(step.units, step.to);
    const Memory = step.mode === 'borrowShared' ? SharedArrayBuffer : ArrayBuffer;
    const source = ramp(new Uint32Array(new Memory(to.view.byteLength)), step.value);
    const borrow = step.mode !== 'snapshot';
    machine.queue(step, (stream, options) => stream.write(to.view, source, { ...options, borrow }), {
      writes: [to],
      replay: () => ramp(onHost(to), step.value),
    });
    if (!borrow) source.fill(0);
  },

  async fill(machine, step) {
    const [to] = await machine.ranges(step.units, step.to);
    machine.queue(step, (stream, options) => stream.fill(to.view, step.value, options), {
      writes: [to],
      replay: () => onHost(to).fill(step.value),
    });
    to.view.close();
  },

  async copy(machine, step) {
    const [to, from] = await machine.ranges(step.units, step.to, step.from);
    const copy = (stream, options) => stream.copy(to.view, from.view, options);
    if (overlap(to, from)) return assert.throws(() => machine.queue(step, copy), RangeError);
    machine.queue(step, copy, { reads: [from], writes: [to], replay: () => onHost(to).set(onHost(from)) });
  },

  async scramble(machine, step) {
    const [to] = await machine.ranges(step.units, step.to);
    const args = [to.view, step.value, step.rounds, to.view.length];
    machine.queue(
      step,
      (stream, options) => stream.launch(machine.kernels.scramble, over(to), args, options),
      {
        writes: [to],
        replay: () => scrambleOnHost(onHost(to), step.value, step.rounds),
      },
    );
    args.fill(0);
  },

  async accumulate(machine, step) {
    const [to, from] = await machine.ranges(step.units, step.to, step.from);
    if (overlap(to, from) && to.start !== from.start) return; // The kernel would race with itself.
    const args = [to.view, from.view, to.view.length];
    machine.queue(
      step,
      (stream, options) => stream.launch(machine.kernels.accumulate, over(to), args, options),
      {
        reads: [from],
        writes: [to],
        replay: () => accumulateOnHost(onHost(to), onHost(from)),
      },
    );
  },

  /** Enough launches at once for the submission thread to take them, and to fold them if it may. */
  async burst(machine, { launches, ...step }) {
    for (let i = 0; i < launches; i++) {
      if (i % 2) await steps.accumulate(machine, step);
      else await steps.scramble(machine, { ...step, value: step.value + i, rounds: 1 });
    }
  },

  async graph(machine, step) {
    const [to, from] = await machine.ranges(step.units, step.to, step.from);
    if (overlap(to, from)) return;
    const graph = await machine.device.capture((recorder) => {
      recorder.copy(to.view, from.view);
      recorder.launch(machine.kernels.scramble, over(to), [to.view, step.value, 0, to.view.length]);
    });
    machine.queue(step, (stream, options) => stream.launchGraph(graph, options), {
      reads: [from],
      writes: [to],
      replay() {
        onHost(to).set(onHost(from));
        scrambleOnHost(onHost(to), step.value, 0);
      },
    });
    graph.close();
  },

  async read(machine, step) {
    const [from] = await machine.ranges(step.units, step.from);
    const controller = new AbortController();
    const { signal } = controller;
    const read = machine.queue(step, (stream, options) => stream.read(from.view, { ...options, signal }), {
      reads: [from],
      async replay() {
        const values = await machine.tolerate(read, signal);
        if (values || !step.abort) assert.deepEqual(values, onHost(from));
      },
    });
    if (step.abort) controller.abort();
  },

  async map(machine, step) {
    const [range] = await machine.ranges(step.units, step.to);
    if (!machine.slots[step.to.buffer].shared || range.view.length === 0) return;
    const map = (stream, options) => stream.mapBuffer(range.view, step.mode, options);
    const mapped = machine.queue(step, map, { writes: [range] });
    machine.mappings.push({ range, end: () => useMapping(machine, step, range, mapped) });
  },

  callback(machine, step) {
    const previous = machine.lanes[step.stream].last;
    let calls = 0;
    const finish = () => {
      if (!step.fails) return;
      const error = new Error('failed on purpose');
      machine.ledger.thrown.add(error);
      throw error;
    };
    const callback = () => {
      calls++;
      if (previous && !previous.mayFail)
        assert(previous.event.query(), 'A callback ran before an earlier command ended');
      return step.turns === 0 ? finish() : pause(step.turns).then(finish);
    };
    machine.queue(step, (stream, options) => stream.addCallback(callback, options), {
      fails: step.fails,
      replay: () => assert.equal(calls, 1),
    });
  },

  waitForStream(machine, step) {
    const other = machine.lanes[step.other];
    machine.queue(step, (stream) => stream.waitFor(other.stream), { after: [other.last] });
  },

  async closeBuffer(machine, { buffer, shared }) {
    const { view } = await machine.whole(buffer);
    machine.slots[buffer].buffer.close();
    assert.throws(() => machine.device.defaultStream.fill(view, 0), { code: 'CLOSED' });
    await machine.allocate(buffer, shared);
  },

  async free(machine, step) {
    const writes = [await machine.whole(step.buffer)];
    machine.queue(step, (stream, options) => stream.free(machine.slots[step.buffer].buffer, options), {
      writes,
    });
    await machine.allocate(step.buffer, step.shared);
  },

  async dropBuffer(machine, { buffer, shared }) {
    const { host } = await machine.whole(buffer);
    await machine.allocate(buffer, shared);
    machine.ledger.forgetViews(host);
    machine.droppedBuffers = true;
  },

  closeStream(machine, { stream }) {
    machine.lanes[stream].stream.close();
    machine.lanes[stream] = { stream: machine.createStream() };
  },

  async abortedSynchronize(machine, { stream }) {
    const controller = new AbortController();
    const synchronized = machine.lanes[stream].stream.synchronize({ signal: controller.signal });
    controller.abort();
    await machine.tolerate(synchronized, controller.signal);
  },

  awaitCommand: (machine, { earlier }) => machine.tolerate(machine.ledger.recent(earlier)?.event),
  pause: (_, { turns }) => pause(turns),
  collect: () => globalThis.gc(),
};
