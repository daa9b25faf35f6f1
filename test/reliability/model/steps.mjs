// What each kind of step does to the device, and what it enters in the ledger.
import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { dtypes } from 'gpu-streams';
import { launchSteps } from './launch-steps.mjs';
import { overlap } from './ledger.mjs';
import { onHost, ramp } from './machine.mjs';
import { poolSteps } from './pool-steps.mjs';

async function pause(turns) {
  for (let turn = 0; turn < turns; turn++) await nextTurn();
}

/** The array that a step writes, and whether it lends it. */
function sourceOf({ source, value }, length) {
  const Memory = source === 'borrowShared' ? SharedArrayBuffer : ArrayBuffer;
  return { values: ramp(new Uint32Array(new Memory(4 * length)), value), borrow: source !== 'snapshot' };
}

/** The rows of one side of a `copy2D`, as ranges. */
function rowsOf({ host, start }, { width, height }, pitch) {
  return Array.from({ length: height }, (_, row) => ({
    host,
    start: start + row * pitch,
    end: start + row * pitch + width,
  }));
}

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
  machine.queue(elsewhere, (stream) => stream.unmapBuffer(range.view), {
    writes: [range],
    uses: [],
    changes: [],
  });
  assert.equal(array.length, 0);
}

export const steps = {
  ...launchSteps,
  ...poolSteps,

  async write(machine, step) {
    const [to] = await machine.ranges(step.units, step.to);
    const { values, borrow } = sourceOf(step, to.view.length);
    machine.queue(step, (stream, options) => stream.write(to.view, values, { ...options, borrow }), {
      writes: [to],
      uses: [],
      replay: () => ramp(onHost(to), step.value),
    });
    if (!borrow) values.fill(0);
  },

  /** An upload has no event to tell whether it was skipped, so it is only queued behind what cannot fail. */
  async upload(machine, step) {
    const { view } = await machine.whole(step.buffer);
    const { stream, last } = machine.lanes[step.stream];
    const awaited = machine.awaitedBy(step);
    if (last?.mayFail || awaited?.mayFail) return;
    const { values, borrow } = sourceOf(step, view.length);
    machine.slots[step.buffer].buffer.close();
    const buffer = stream.upload(values, { borrow, waitFor: awaited ? [awaited.event] : [] });
    machine.ledger.commands++;
    machine.slots[step.buffer] = { buffer, host: Uint32Array.from(values), shared: false };
    if (!borrow) values.fill(0);
  },

  async fill(machine, step) {
    const [to] = await machine.ranges(step.units, step.to);
    machine.queue(step, (stream, options) => stream.fill(to.view, step.value, options), {
      writes: [to],
      uses: [],
      replay: () => onHost(to).fill(step.value),
    });
    to.view.close();
  },

  /** Fills a view of a narrower dtype, which starts and ends inside an element of the buffer. */
  async fillNarrow(machine, step) {
    const [to] = await machine.ranges(step.units, step.to);
    if (to.view.length === 0) return;
    const narrow = to.view.view(step.dtype);
    const inner = narrow.subarray(1, narrow.length - 1);
    const value = step.value % 256;
    const { buffer, byteOffset } = onHost(to);
    machine.queue(step, (stream, options) => stream.fill(inner, value, options), {
      writes: [to],
      uses: [],
      changes: [{ ...to, view: undefined, inset: dtypes[step.dtype].bytes }],
      replay: () => new dtypes[step.dtype].Array(buffer, byteOffset, narrow.length).fill(value, 1, -1),
    });
  },

  async copy(machine, step) {
    const [to, from] = await machine.ranges(step.units, step.to, step.from);
    const copy = (stream, options) => stream.copy(to.view, from.view, options);
    if (overlap(to, from)) return assert.throws(() => machine.queue(step, copy), RangeError);
    machine.queue(step, copy, {
      reads: [from],
      writes: [to],
      uses: [from],
      replay: () => onHost(to).set(onHost(from)),
    });
  },

  async copy2D(machine, step) {
    const [to, from] = await machine.ranges(Infinity, step.to, step.from);
    const { width, height, dstGap, srcGap } = step.rectangle;
    const rectangle = { width, height, dstPitch: width + dstGap, srcPitch: width + srcGap };
    const targets = rowsOf(to, rectangle, rectangle.dstPitch);
    const sources = rowsOf(from, rectangle, rectangle.srcPitch);
    const queued = machine.queueOrReplay(
      step,
      (queue, options) => queue.copy2D(to.view, from.view, rectangle, options),
      {
        reads: [from],
        writes: [to],
        uses: sources,
        changes: targets,
        replay: () => targets.map((row, i) => onHost(row).set(onHost(sources[i]))),
      },
    );
    const fits =
      width === 0 || height === 0 || (targets.at(-1).end <= to.end && sources.at(-1).end <= from.end);
    const isApart = !targets.some((target) => sources.some((source) => overlap(target, source)));
    await (fits && isApart ? queued : assert.rejects(queued, RangeError));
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
    const mapped = machine.queue(step, map, {
      writes: [range],
      uses: step.mode === 'write' ? [] : [range],
      changes: step.mode === 'read' ? [] : [range],
    });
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

  /** Another library's work on a range, which fails as it is being enqueued. */
  async failingExternal(machine, step) {
    const [to] = await machine.ranges(step.units, step.to);
    const enqueue = () => {
      const error = new Error('failed on purpose');
      machine.ledger.thrown.add(error);
      throw error;
    };
    machine.queue(step, (stream, options) => stream.external({ writes: [to.view] }, enqueue, options), {
      writes: [to],
      fails: true,
    });
  },

  waitForStream(machine, step) {
    const other = machine.lanes[step.other];
    machine.queue(step, (stream) => stream.waitFor(other.stream), { after: [other.last] });
  },

  async closeBuffer(machine, { buffer, fresh }) {
    const { view } = await machine.whole(buffer);
    machine.slots[buffer].buffer.close();
    assert.throws(() => machine.device.defaultStream.fill(view, 0), { code: 'CLOSED' });
    await machine.allocate(buffer, fresh);
  },

  async free(machine, step) {
    const writes = [await machine.whole(step.buffer)];
    machine.queue(step, (stream, options) => stream.free(machine.slots[step.buffer].buffer, options), {
      writes,
      uses: [],
      changes: [],
    });
    await machine.allocate(step.buffer, step.fresh);
  },

  async dropBuffer(machine, { buffer, fresh }) {
    const { host } = await machine.whole(buffer);
    await machine.allocate(buffer, fresh);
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
