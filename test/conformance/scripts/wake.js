// Awaits kernels on four streams in such a way that only the driver's callbacks can end the waits.
import { createHook } from 'node:async_hooks';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers';

const WAITS = 20;

// The watchdog would hide a callback that never came. It still keeps the process alive, but never runs.
timers.setInterval = () => setTimeout(() => {}, 2 ** 31 - 1);
syncBuiltinESMExports();
const { openDevice } = await import('gpu-streams'); // Only now, as it takes its timers when it loads.

const device = await openDevice(undefined, { wait: 'sleep' });
const program = await device.compile(`
  __kernel void count(__global uint* x) {
    uint noise = x[1];
    for (uint i = 0; i < 1000000; i++) noise = (noise ^ (noise >> 7)) * 2654435761u + i;
    x[0] += 1;
    x[1] = noise;
  }`);
const count = program.kernel('count', ['u32*']);

async function countOnNewStream() {
  const stream = device.createStream();
  const x = device.alloc('u32', 2);
  stream.fill(x, 0);
  for (let i = 0; i < WAITS; i++) await stream.launch(count, { grid: 1, block: 1 }, [x]);
  return (await stream.read(x))[0];
}

const timerIds = new Set();
let timerRuns = 0;
createHook({
  init(id, type) {
    if (type === 'Timeout') timerIds.add(id);
  },
  before(id) {
    if (timerIds.has(id)) timerRuns++;
  },
}).enable();

const counts = await Promise.all(Array.from({ length: 4 }, countOnNewStream));
console.log(JSON.stringify({ wakeUp: device.capabilities.wakeUp, counts, timerRuns }));
await device.close();
