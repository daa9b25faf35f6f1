// Usage: node --expose-gc main.mjs PROGRAMS [SEED]. A plain script, so that it also runs under compute-sanitizer.
import assert from 'node:assert/strict';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { openDevice } from 'gpu-streams';
import { compileKernels } from './kernels.mjs';
import { Machine } from './machine.mjs';
import { program } from './programs.mjs';
import { steps } from './steps.mjs';

const [numRuns = 100, seed = 1] = process.argv.slice(2).map(Number);
const totals = { programs: 0, commands: 0, failedCallbacks: 0 };

async function open() {
  const device = await openDevice();
  await device.defaultStream.synchronize();
  return { device, kernels: await compileKernels(device) };
}

async function run({ device, kernels }, { unitLength, batchLaunches, shared, steps: list }) {
  const machine = new Machine(device, kernels, unitLength, batchLaunches);
  for (const [index, isShared] of shared.entries()) await machine.allocate(index, isShared);
  for (const step of list) await steps[step.kind](machine, step);
  await machine.finish();
  totals.programs++;
  totals.commands += machine.ledger.entries.filter(({ event }) => event).length;
  totals.failedCallbacks += machine.ledger.thrown.size;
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
const property = fc.asyncProperty(program, async (sample) => {
  try {
    await assertNothingLive(opened.device, await run(opened, sample));
  } catch (error) {
    opened = await open(); // What the failed program left behind must not fail the smaller ones tried next.
    throw error;
  }
});
await fc.assert(property, { numRuns, seed, timeout });
await opened.device.close();
console.log(JSON.stringify(totals));
