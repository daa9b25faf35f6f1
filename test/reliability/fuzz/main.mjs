// Usage: main.mjs TRIES SEED [MODEL]. Gives every argument and option of the API that many wrong values, one at a time.
// MODEL is the ONNX model `mixed` of scripts/models. Files are written in the working folder.
import { writeSync } from 'node:fs';
import fc from 'fast-check';
import { GpuError, Stream } from 'gpu-streams';
import { callsOn, openWorld, populate } from './calls.mjs';
import { prepareFileCalls } from './file-calls.mjs';
import { describe, JunkError, junkValues, pathsIn, replaceAt } from './junk.mjs';

const [tries, seed] = process.argv.slice(2).map(Number);
/** How the engine words a value that got past the library's own checks. */
const UNCHECKED =
  /Cannot (read properties|destructure|convert|use 'in')|is not (a function|iterable|async iterable|a constructor)|Invalid (typed )?array length|was expected|native object/;

/** Where a stream is no wrong value, but an async iterable that rightly waits until it is closed. */
const SOURCES = /^(pool.(map|pipeline) 0|mapIterableGpu 1|DataLoader.* 0)$/;

function isExplained(error) {
  if (error instanceof JunkError) return true;
  const typed = [TypeError, RangeError, GpuError].some((type) => error instanceof type);
  return typed && !UNCHECKED.test(error.message);
}

async function closeAll({ device, program, kernel, ...objects }) {
  for (const object of Object.values(objects)) await object.close();
}

const [world, foreignWorld] = [await openWorld(), await openWorld()];
const { device } = world;
const foreign = await populate(foreignWorld);
const closed = await populate(world);
await closeAll(closed);
const fileCallsOn = await prepareFileCalls(device, process.argv[4]);
const allCallsOn = (objects) => ({ ...callsOn(objects), ...fileCallsOn(objects) });
const complaints = [];
let attempts = 0;

async function attempt(name, path, pick) {
  const open = await populate(world);
  const junk = junkValues({ open, closed, foreign });
  const picked = junk[pick % junk.length];
  const value = picked instanceof Stream && SOURCES.test(`${name} ${path}`) ? closed.stream : picked;
  const [call, ...args] = allCallsOn(open)[name];
  const title = `${name} with ${describe(value)} at ${path.join('.')}`;
  writeSync(2, `${title}\n`); // After a crash or a hang, the last line names its cause.
  attempts++;
  try {
    const made = call(...replaceAt(args, path, value));
    await (await made)?.close?.();
  } catch (error) {
    const forged = value instanceof Uint32Array && Object.hasOwn(value, 'length');
    if (!isExplained(error) && !(forged && error instanceof RangeError))
      complaints.push(`${title}: ${error}`);
  }
  await closeAll(open);
  await device.synchronize().catch((error) => {
    if (!isExplained(error)) throw error;
  });
}

// A call that fails with its valid arguments would hide what the wrong ones do.
const valid = await populate(world);
for (const [call, ...args] of Object.values(fileCallsOn(valid))) await (await call(...args))?.close?.();
await closeAll(valid);

const calls = Object.entries(allCallsOn(closed));
const places = calls.flatMap(([name, [, ...args]]) => pathsIn(args).map((path) => [name, path]));
for (const [index, [name, path]] of places.entries()) {
  const [first] = fc.sample(fc.noBias(fc.nat()), { seed: seed + index, numRuns: 1 });
  // A prime stride goes through all of the junk before it repeats any.
  for (let i = 0; i < tries; i++) await attempt(name, path, first + i * 7919);
}

const probe = device.alloc('u32', 1);
device.defaultStream.fill(probe, 42);
const [answer] = await device.defaultStream.read(probe);
console.log(
  JSON.stringify({ attempts, complaints, answer, pendingCommands: device.stats().pendingCommands }),
);
