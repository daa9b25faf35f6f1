// Awaits kernels on four streams with polling turned off, so that only the driver's callbacks can end the waits.
import { openDevice } from 'gpu-streams';

const device = await openDevice(undefined, { wait: 'sleep' });
const program = await device.compile(`
  __kernel void count(__global uint* x, uint rounds) {
    uint noise = x[1];
    for (uint i = 0; i < rounds; i++) noise = (noise ^ (noise >> 7)) * 2654435761u + i;
    x[0] += 1;
    x[1] = noise;
  }`);
const count = program.kernel('count', ['u32*', 'u32']);

async function countTo(total) {
  const stream = device.createStream();
  const x = device.alloc('u32', 2);
  stream.fill(x, 0);
  for (let i = 0; i < total; i++) await stream.launch(count, { grid: 1, block: 1 }, [x, i % 2 ? 20_000 : 0]);
  return (await stream.read(x))[0];
}

const counts = await Promise.all([10, 20, 30, 40].map(countTo));
console.log(JSON.stringify({ wakeUp: device.capabilities.wakeUp, counts }));
await device.close();
