// A program that opens the pictures at its argument, and prints what that took as JSON.
import { readFileSync } from 'node:fs';
import { openImages } from 'gpu-streams/data';
import { longestTick } from './models.js';

const rssBefore = process.memoryUsage.rss();
let [length, time] = [0, 0];
const hold = await longestTick(async () => {
  const start = performance.now();
  ({ length } = await openImages(process.argv[2] as string, { size: 224 }));
  time = performance.now() - start;
});
// Node's own figure for the peak includes that of the parent process.
const peakKib = Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]);
const memory = (peakKib * 1024 - rssBefore) / 2 ** 20;
console.log(JSON.stringify({ length, time, memory, hold }));
