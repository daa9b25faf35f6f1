import assert from 'node:assert/strict';

/** Whether two ranges, each `{ host, start, end }`, share an element. */
export const overlap = (a, b) => a.host === b.host && Math.max(a.start, b.start) < Math.min(a.end, b.end);

const touch = (some, others) => some.some((a) => others.some((b) => overlap(a, b)));
const conflict = (a, b) => touch(a.writes, [...b.reads, ...b.writes]) || touch(a.reads, b.writes);

/** For each host array, a flag for each of its bytes that a failed command should have written. */
const spoiltBytes = new WeakMap();

/** The flags of a range's bytes, without the `inset` bytes at either end. */
export function flagsOf({ host, start, end, inset = 0 }) {
  if (!spoiltBytes.has(host)) spoiltBytes.set(host, new Uint8Array(host.byteLength));
  return spoiltBytes.get(host).subarray(4 * start + inset, 4 * end - inset);
}

/**
 * The model: the commands in the order of their calls, to be run one after another on host arrays.
 * Whether a command near a failing callback is skipped depends on timing, so the ledger only bounds that,
 * and replays the commands that the library says have run. What follows from that for the data is exact.
 */
export class Ledger {
  entries = [];
  /** How many commands the program has queued. */
  commands = 0;
  /** What the failing callbacks have thrown so far. */
  thrown = new Set();

  /**
   * `after` are the entries that it explicitly follows; `replay` does on the host what the command does. `reads` and
   * `writes` order it. It `changes` all that it writes, and `uses` the values of both, unless it says otherwise.
   */
  add({ event, after = [], reads = [], writes = [], fails = false, replay = () => {}, ...flow }) {
    const { uses = [...reads, ...writes], changes = writes } = flow;
    const entry = { event, reads, writes, uses, changes, replay };
    const implied = this.entries.filter((earlier) => conflict(earlier, entry));
    entry.mayFail = fails || [...after, ...implied].some((earlier) => earlier.mayFail);
    entry.mustFail = fails || (this.thrown.size === 0 && after.some((earlier) => earlier.mustFail));
    this.entries.push(entry);
    if (event) this.commands++;
    return entry;
  }

  /** Adds something that happens whatever becomes of the commands round it. */
  addHostStep(replay) {
    this.add({ replay });
  }

  recent(back) {
    return this.entries.filter(({ event }) => event).at(-1 - back);
  }

  /** Lets go of the views of one buffer, so that the ledger does not keep it from the collector. */
  forgetViews(host) {
    for (const range of this.entries.flatMap(({ reads, writes }) => [...reads, ...writes])) {
      if (range.host === host) range.view = undefined;
    }
  }

  async replay() {
    const outcomes = await Promise.allSettled(this.entries.map(({ event }) => event));
    for (const [i, { status, reason }] of outcomes.entries()) {
      const entry = this.entries[i];
      if (status === 'fulfilled') {
        assert(!entry.mustFail, `Command ${i} succeeded behind a failure`);
        assert(!entry.uses.some((range) => flagsOf(range).includes(1)), `Command ${i} read spoilt bytes`);
        await entry.replay();
      } else {
        if (!this.thrown.has(reason)) throw reason;
        assert(entry.mayFail, `Command ${i} was skipped, though it depends on no failure`);
      }
      for (const range of entry.changes) flagsOf(range).fill(Number(status === 'rejected'));
    }
  }
}
