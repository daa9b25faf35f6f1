import assert from 'node:assert/strict';
import { flagsOf, Ledger, overlap } from './ledger.mjs';
import { STREAMS, TABLE, UNITS } from './programs.mjs';

export const onHost = ({ host, start, end }) => host.subarray(start, end);

export function ramp(array, first) {
  for (let i = 0; i < array.length; i++) array[i] = first + i;
  return array;
}

/** A range over a buffer that no slot holds, such as a model's output. */
export function rangeOver(view) {
  return { view, host: new Uint32Array(view.length), start: 0, end: view.length };
}

/** The streams and buffers of one running program, each buffer beside the host array that models it. */
export class Machine {
  ledger = new Ledger();
  slots = [];
  mappings = [];
  droppedBuffers = false;
  spoiltRuns = 0;
  #pool;

  constructor({ device, kernels, model }, unitLength, batchLaunches) {
    this.batchLaunches = batchLaunches;
    this.device = device;
    this.kernels = kernels;
    this.model = model;
    this.unitLength = unitLength;
    this.lanes = Array.from({ length: STREAMS }, () => ({ stream: this.createStream() }));
  }

  createStream() {
    return this.device.createStream({ batchLaunches: this.batchLaunches });
  }

  get pool() {
    this.#pool ??= this.device.createPool({ streams: 2, batchLaunches: this.batchLaunches });
    return this.#pool;
  }

  /** Puts a new buffer into a slot. Only `written` units of it get values, on the default stream, which never fails. */
  async allocate(index, { shared = false, written = [0, UNITS] } = {}) {
    const { device } = this;
    const host = new Uint32Array(UNITS * this.unitLength);
    const [start, end] = written.toSorted((a, b) => a - b).map((unit) => unit * this.unitLength);
    ramp(host.subarray(start, end), 1 + 1000 * this.ledger.entries.length);
    const variable = index === TABLE ? this.kernels.table?.subarray(0, host.length) : undefined;
    const buffer =
      variable ?? (shared ? await device.allocShared('u32', host.length) : device.alloc('u32', host.length));
    if (variable) device.defaultStream.fill(this.kernels.table, 0);
    device.defaultStream.write(buffer.subarray(start, end), host.subarray(start, end));
    this.slots[index] = { buffer, host, shared };
  }

  /** Ranges of one length at the given places, as long as fits, with any mapping of them ended. */
  async ranges(units, ...places) {
    const length = Math.min(units, ...places.map(({ start }) => UNITS - start)) * this.unitLength;
    const ranges = places.map((place) => {
      const { buffer, host } = this.slots[place.buffer];
      const start = place.start * this.unitLength;
      const end = start + length;
      const view = place.throughBytes
        ? buffer
            .view('u8')
            .subarray(4 * start, 4 * end)
            .view('u32')
        : buffer.subarray(start, end);
      return { view, host, start, end };
    });
    for (const mapping of this.mappings.filter(({ range }) =>
      ranges.some((other) => overlap(range, other)),
    )) {
      this.mappings.splice(this.mappings.indexOf(mapping), 1);
      await mapping.end();
    }
    return ranges;
  }

  async whole(buffer) {
    return (await this.ranges(UNITS, { buffer, start: 0 }))[0];
  }

  /** The entry of the earlier command that a step's command waits for. */
  awaitedBy({ waitFor }) {
    return typeof waitFor === 'number' ? this.ledger.recent(waitFor) : undefined;
  }

  /** Queues a step's command through `call(stream, options)`, and enters it in the ledger. A pool's job has its own `lane`. */
  queue(step, call, { after = [], ...effects } = {}) {
    const lane = step.lane ?? this.lanes[step.stream];
    const awaited = this.awaitedBy(step);
    const result = call(lane.stream, { waitFor: awaited ? [awaited.event] : [] });
    const predecessors = [lane.last, awaited, ...after].filter(Boolean);
    lane.last = this.ledger.add({ event: result.event ?? result, after: predecessors, ...effects });
    return result;
  }

  /** Like `queue`. If the step is `recorded`, `call` gets a graph's recorder, and the command is that graph's replay. */
  async queueOrReplay(step, call, effects) {
    if (!step.recorded) return void this.queue(step, call, effects);
    const graph = await this.device.capture(call);
    this.queue(step, (stream, options) => stream.launchGraph(graph, options), effects);
    graph.close();
  }

  /** Waits for a promise that a failing callback or an abort may reject; gives undefined then. */
  async tolerate(wait, signal) {
    try {
      return await wait;
    } catch (error) {
      if (!this.ledger.thrown.has(error) && !(signal?.aborted && error === signal.reason)) throw error;
    }
  }

  /** Compares every buffer with the model, and closes everything. */
  async finish() {
    for (const index of this.slots.keys()) await this.whole(index);
    await this.#pool?.close();
    await this.ledger.replay();
    for (const { buffer, host } of this.slots) {
      await this.#compare(
        buffer.view('u8'),
        new Uint8Array(host.buffer),
        flagsOf({ host, start: 0, end: host.length }),
      );
      buffer.close();
    }
    for (const { stream } of this.lanes) stream.close();
  }

  /** Each run of sound bytes must equal the model's, and a spoilt one must fail at its first byte and at its last. */
  async #compare(bytes, expected, flags) {
    const read = (start, end) => this.device.defaultStream.read(bytes.subarray(start, end));
    for (let start = 0, end = 0; start < flags.length; start = end) {
      end = flags.indexOf(1 - flags[start], start);
      if (end < 0) end = flags.length;
      if (!flags[start]) assert.deepEqual(await read(start, end), expected.subarray(start, end));
      else for (const at of [start, end - 1]) assert.equal(await this.tolerate(read(at, at + 1)), undefined);
      this.spoiltRuns += flags[start];
    }
  }
}
