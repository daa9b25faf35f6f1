// The steps that run kernels, graphs and the model.
import { accumulateOnHost, blendOnHost, GROUP, scrambleOnHost } from './kernels.mjs';
import { overlap } from './ledger.mjs';
import { onHost, ramp, rangeOver } from './machine.mjs';
import { TABLE } from './programs.mjs';

/** One block size for all lengths, since PoCL compiles a kernel again for each. */
const over = ({ view }) => ({ threads: view.length, block: 32 });

/** Whether a kernel that writes `to` and reads `from` would race with itself. */
const isShifted = (to, from) => overlap(to, from) && to.start !== from.start;

/** The model takes up to this many rows of four values. */
const MAX_ROWS = 64;

export function queueScramble(machine, step, to) {
  const { scramble, modes } = machine.kernels;
  // Two blocks make one cluster, and are few enough to run at once.
  const config =
    to.view.length <= 64 && step.mode > 2
      ? { grid: 2, block: 32, ...modes[step.mode % modes.length] }
      : over(to);
  const args = [to.view, step.value, step.rounds, to.view.length];
  machine.queue(step, (stream, options) => stream.launch(scramble, config, args, options), {
    writes: [to],
    replay: () => scrambleOnHost(onHost(to), step.value, step.rounds),
  });
  args.fill(0);
}

export function queueAccumulate(machine, step, to, from) {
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
}

function firstElements({ view, host, start }, length) {
  return { view: view.subarray(0, length), host, start, end: start + length };
}

export const launchSteps = {
  async scramble(machine, step) {
    queueScramble(machine, step, ...(await machine.ranges(step.units, step.to)));
  },

  /** A kernel that writes all of its range and reads none, on exactly as many threads. */
  async count(machine, step) {
    const [to] = await machine.ranges(step.units, step.to);
    const launch = (queue, options) =>
      queue.launch(machine.kernels.count, { threads: to.view.length }, [to.view, step.value], options);
    await machine.queueOrReplay(step, launch, {
      writes: [to],
      uses: [],
      replay: () => ramp(onHost(to), step.value),
    });
  },

  async scrambleTable(machine, step) {
    const table = await machine.whole(TABLE);
    const kernel = machine.kernels.scrambleTable;
    if (!kernel) return queueScramble(machine, step, table);
    const args = [step.value, step.rounds, table.view.length];
    machine.queue(step, (stream, options) => stream.launch(kernel, over(table), args, options), {
      writes: [table],
      replay: () => scrambleOnHost(table.host, step.value, step.rounds),
    });
  },

  async accumulate(machine, step) {
    const [to, from] = await machine.ranges(step.units, step.to, step.from);
    if (!isShifted(to, from)) queueAccumulate(machine, step, to, from);
  },

  /** A launch of exact size, with `__local` memory, a vector, a struct, and a `void*` that may be null. */
  async blend(machine, step) {
    const [to, from] = await machine.ranges(step.units, step.to, ...(step.from ? [step.from] : []));
    if (from && isShifted(to, from)) return;
    const lanesOf = () => ramp(new Uint32Array(4), step.value);
    const termsOf = () => Uint32Array.of(5, step.value >>> 1, step.value >>> 2);
    const [lanes, terms] = [lanesOf(), termsOf()];
    const localBytes = 4 * GROUP + 100 * (step.value % 3);
    const args = [localBytes, to.view, lanes, from?.view ?? null, terms, localBytes];
    const config = { threads: to.view.length, block: GROUP, exact: true };
    const launch = (queue, options) => {
      const event = queue.launch(machine.kernels.blend, config, args, options);
      lanes.fill(0);
      terms.fill(0);
      return event;
    };
    await machine.queueOrReplay(step, launch, {
      reads: from ? [from] : [],
      writes: [to],
      replay: () => blendOnHost(onHost(to), from && onHost(from), lanesOf(), termsOf()),
    });
  },

  /** Enough launches at once for the submission thread to take them, and to fold them if it may. */
  async burst(machine, { launches, ...step }) {
    const kinds = ['scramble', 'accumulate', 'blend', 'scrambleTable'].slice(0, 1 + (step.value % 4));
    for (let i = 0; i < launches; i++) {
      const mode = i % 29 === 28 ? 3 + (launches % 3) : 0;
      await launchSteps[kinds[i % kinds.length]](machine, {
        ...step,
        value: step.value + i,
        rounds: 1,
        mode,
      });
    }
  },

  async graph(machine, step) {
    const [to, from] = await machine.ranges(step.units, step.to, step.from);
    if (overlap(to, from)) return;
    const record = (recorder) => {
      recorder.copy(to.view, from.view);
      recorder.launch(machine.kernels.scramble, over(to), [to.view, step.value, 0, to.view.length]);
    };
    await machine.queueOrReplay({ ...step, recorded: true }, record, {
      reads: [from],
      writes: [to],
      uses: [from],
      replay() {
        onHost(to).set(onHost(from));
        scrambleOnHost(onHost(to), step.value, 0);
      },
    });
  },

  /** The model's third output is its first input, so a run copies. Without `into`, another stream takes that output. */
  async runModel(machine, step) {
    const { device, model } = machine;
    const ranges = await machine.ranges(step.units, step.to, step.from);
    const rows = Math.min(Math.floor(ranges[0].view.length / 4), MAX_ROWS);
    const [to, from] = ranges.map((range) => firstElements(range, 4 * rows));
    if (!model || rows === 0 || overlap(to, from)) return;
    const asRows = ({ view }) => view.view('f32').reshape([rows, 4]);
    const zeros = [
      device.defaultStream.upload(new BigInt64Array(rows), { shape: [rows, 1] }),
      device.defaultStream.upload(new Uint8Array(rows)),
    ];
    const into = step.into
      ? [device.alloc('f32', [3, rows]), device.alloc('u8', [rows, 3]), asRows(to), device.alloc('f32', [])]
      : undefined;
    const output = step.into ? to : rangeOver(to.view);
    const run = machine.queue(
      step,
      (stream, options) => model.run(stream, [asRows(from), ...zeros], { ...options, into }),
      {
        reads: [from],
        writes: [output],
        uses: [from],
        replay: () => onHost(output).set(onHost(from)),
      },
    );
    for (const buffer of zeros) buffer.close();
    const outputs = into ?? (await machine.tolerate(run));
    if (outputs && !into) {
      const view = outputs[2].view('u32').reshape(4 * rows);
      queueAccumulate(machine, { stream: step.other }, to, { ...output, view });
    }
    for (const buffer of outputs ?? []) buffer.close();
  },
};
