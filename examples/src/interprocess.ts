// An interprocess event orders work between two processes. This one queues a slow kernel that writes shared
// device memory; the other queues a read of it at once, and the event holds that read back on the GPU.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { program } from 'commander';
import { openDevice } from 'gpu-streams';
import { exportMemory, freeExported } from './interprocess/memory.js';
import type { Handles, Report } from './interprocess/messages.js';

const LENGTH = 256;
const ROUNDS = 3;
const KERNEL_NANOSECONDS = 300e6;

const SOURCE = `
  __device__ unsigned long long now() {
    unsigned long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
  }
  extern "C" __global__ void writeLate(unsigned* out, unsigned value, unsigned long long delay) {
    for (auto end = now() + delay; now() < end;) {}
    out[threadIdx.x] = value;
  }`;

program.description('Order GPU work between two processes with an interprocess event').parse();

await using device = await openDevice();
if (!device.capabilities.interprocessEvents) {
  program.error(`Interprocess events need a CUDA device, and this is ${device.info.id}`);
}

const writeLate = (await device.compile(SOURCE)).kernel('writeLate', ['u32*', 'u32', 'u64']);
using stream = device.createStream();
using written = device.createEvent({ interprocess: true });
const { buffer, handle } = await exportMemory(device, LENGTH);
await stream.fill(buffer, 0);

const consumer = fork(new URL('./interprocess/consumer.js', import.meta.url), {
  env: { ...process.env, GPU_STREAMS_DEVICE: device.info.id },
  serialization: 'advanced',
});
consumer.on('exit', (status, signal) => {
  if (status !== 0) program.error(`The consumer ended with ${signal ?? `status ${status}`}`);
});

await once(consumer, 'message');
consumer.send({ event: written.exportIpc(), memory: handle, length: LENGTH } satisfies Handles);
await once(consumer, 'message');
console.log(`Process ${process.pid} writes, process ${consumer.pid} reads`);

for (let round = 1; round <= ROUNDS; round++) {
  stream.launch(writeLate, { grid: 1, block: LENGTH }, [buffer, round, KERNEL_NANOSECONDS]);
  written.record(stream);
  // The other process can wait only for a recording that has reached the driver.
  await stream.flush();
  consumer.send(round);
  const [{ early, fresh }] = (await once(consumer, 'message')) as [Report];
  const when = early ? 'while the kernel ran' : 'after the kernel';
  console.log(`Round ${round}: a read queued ${when} saw ${fresh} of ${LENGTH} new values`);
  if (fresh !== LENGTH) process.exitCode = 1;
}

consumer.send('done');
await once(consumer, 'exit');
await freeExported(stream, buffer);
