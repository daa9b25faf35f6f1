// Copies ranges of many sizes and alignments on several threads, and throws if a byte is wrong or out of place.
// As the main thread it also starts workers that do the same, and so compete for the crew.
import { ok } from 'node:assert';
import { randomBytes } from 'node:crypto';
import { isMainThread, Worker } from 'node:worker_threads';
import fc from 'fast-check';
import { addon } from '../../../packages/native/dist/index.js';

const MOST_BYTES = 5 * 2 ** 20;
const MARGIN = 100;

if (isMainThread) for (let i = 0; i < Number(process.argv[2]); i++) new Worker(new URL(import.meta.url));

const source = randomBytes(MOST_BYTES + MARGIN);
const target = Buffer.alloc(MOST_BYTES + 2 * MARGIN);
const zeros = Buffer.alloc(MARGIN);
const cases = fc.record({
  bytes: fc.oneof(fc.nat(200_000), fc.nat(MOST_BYTES)),
  from: fc.nat(MARGIN),
  to: fc.nat(MARGIN),
  threads: fc.constantFrom(1, 2, 4, 100),
  hasHugePages: fc.boolean(),
  streaming: fc.boolean(),
});
fc.assert(
  fc.property(cases, ({ bytes, from, to, threads, hasHugePages, streaming }) => {
    const range = target.fill(0, 0, to + bytes + MARGIN).subarray(to, to + bytes);
    if (hasHugePages) addon().adviseHugePages(range);
    addon().copyBetweenArrays(range, source, from, hasHugePages, streaming, threads);
    ok(range.equals(source.subarray(from, from + bytes)));
    ok(zeros.subarray(0, to).equals(target.subarray(0, to)));
    ok(zeros.equals(target.subarray(to + bytes, to + bytes + MARGIN)));
  }),
  { seed: 12, numRuns: 200 },
);
console.log('right');
