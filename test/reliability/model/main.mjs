// Usage: node --expose-gc main.mjs PROGRAMS [SEED] [--model FILE [--provider cpu]] [--seconds N]
// FILE is the model `mixed` of scripts/models. No program starts after N seconds.
// This is a plain script, so that it also runs under compute-sanitizer.
import assert from 'node:assert/strict';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { openDevice } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';
import { compileKernels } from './kernels.mjs';
import { Machine } from './machine.mjs';
import { program, TABLE } from './programs.mjs';
import { steps } from './steps.mjs';

const text = { type: 'string' };
const { positionals, values: options } = parseArgs({
  allowPositionals: true,
  options: { model: text, provider: text, seconds: text },
});
const [numRuns = 100, seed = 1] = positionals.map(Number);
/** `byStep` counts the commands that each kind of step has queued. */
const totals = { programs: 0, commands: 0, failures: 0, spoiltRuns: 0, byStep: {} };

async function open() {
  const device = await openDevice();
  await device.defaultStream.synchronize();
  const model = options.model && (await loadModel(device, options.model, { provider: options.provider }));
  return { device, model, kernels: await compileKernels(device) };
}

async function run(opened, { unitLength, batchLaunches, buffers, steps: list }) {
  const machine = new Machine(opened, unitLength, batchLaunches);
  for (const [index, fresh] of buffers.entries()) await machine.allocate(index, fresh);
  await machine.allocate(TABLE);
  for (const step of list) {
    const before = machine.ledger.commands;
    await steps[step.kind](machine, step);
    const added = machine.ledger.commands - before;
    if (added > 0) totals.byStep[step.kind] = (totals.byStep[step.kind] ?? 0) + added;
  }
  await machine.finish();
  totals.programs++;
  totals.commands += machine.ledger.commands;
  totals.failures += machine.ledger.thrown.size;
  totals.spoiltRuns += machine.spoiltRuns;
  return machine.droppedBuffers;
}

async function assertNothingLive(device, needsCollection) {
  await device.synchronize();
  await nextTurn();
  for (let tries = 0; needsCollection && tries < 50 && device.stats().liveBytes > 0; tries++) {
    globalThis.gc();
    await sleep(1);
  }
  const { liveBytes, liveStreams, liveEvents, pendingCommands } = device.stats();
  assert.deepEqual(
    { liveBytes, liveStreams, liveEvents, pendingCommands },
    { liveBytes: 0, liveStreams: 1, liveEvents: 0, pendingCommands: 0 },
  );
}

/** A hang would otherwise end the script without a word on which program caused it. */
const timeout = 20_000;
let opened = await open();
let hasFailed = false;

async function finish() {
  await opened.device.close();
  console.log(JSON.stringify(totals));
}

const property = fc.asyncProperty(program, async (sample) => {
  if (process.uptime() > Number(options.seconds) && !hasFailed) await finish().then(() => process.exit());
  try {
    await assertNothingLive(opened.device, await run(opened, sample));
  } catch (error) {
    hasFailed = true;
    opened = await open(); // What the failed program left behind must not fail the smaller ones tried next.
    throw error;
  }
});
await fc.assert(property, { numRuns, seed, timeout });
await finish();
