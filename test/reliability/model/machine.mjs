import assert from 'node:assert/strict';
import { Ledger, overlap } from './ledger.mjs';
import { STREAMS, UNITS } from './programs.mjs';

export const onHost = ({ host, start, end }) => host.subarray(start, end);

export function ramp(array, first) {
  for (let i = 0; i < array.length; i++) array[i] = first + i;
  return array;
}

/** The streams and buffers of one running program, each buffer beside the host array that models it. */
export class Machine {
  ledger = new Ledger();
  slots = [];
  mappings = [];
  droppedBuffers = false;

  constructor(device, kernels, unitLength, batchLaunches) {
    this.batchLaunches = batchLaunches;
    this.device = device;
    this.kernels = kernels;
    this.unitLength = unitLength;
    this.lanes = Array.from({ length: STREAMS }, () => ({ stream: this.createStream() }));
  }

  createStream() {
    return this.device.createStream({ batchLaunches: this.batchLaunches });
  }

  /** Puts a new buffer into a slot. The default stream never fails, so its first values are certain. */
  async allocate(index, shared) {
    const host = ramp(new Uint32Array(UNITS * this.unitLength), 1000 * this.ledger.entries.length);
    const buffer = shared
      ? await this.device.allocShared('u32', host.length)
      : this.device.alloc('u32', host.length);
    this.device.defaultStream.write(buffer, host);
    this.slots[index] = { buffer, host, shared };
  }

  /** Ranges of one length at the given places, as long as fits, with any mapping of them ended. */
  async ranges(units, ...places) {
    const length = Math.min(units, ...places.map(({ start }) => UNITS - start)) * this.unitLength;
    const ranges = places.map((place) => {
      const { buffer, host } = this.slots[place.buffer];
      const start = place.start * this.unitLength;
      return { view: buffer.subarray(start, start + length), host, start, end: start + length };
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

  /** Queues a step's command through `call(stream, options)`, and enters it in the ledger. */
  queue(step, call, { after = [], ...effects } = {}) {
    const lane = this.lanes[step.stream];
    const awaited = typeof step.waitFor === 'number' ? this.ledger.recent(step.waitFor) : undefined;
    const result = call(lane.stream, { waitFor: awaited ? [awaited.event] : [] });
    const predecessors = [lane.last, awaited, ...after].filter(Boolean);
    lane.last = this.ledger.add({ event: result.event ?? result, after: predecessors, ...effects });
    return result;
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
    await this.ledger.replay();
    for (const { buffer, host } of this.slots) {
      assert.deepEqual(await this.device.defaultStream.read(buffer), host);
      buffer.close();
    }
    for (const { stream } of this.lanes) stream.close();
  }
}
