// Embeds distinct texts, and prints how much its memory grew after the first half of them.
import { openDevice } from 'gpu-streams';
import { loadEmbedder } from 'gpu-streams/tasks';

const [how, source, provider] = process.argv.slice(2);
const embedder = await loadEmbedder(await openDevice(), source, { provider, maxLength: 4 });
const count = how === 'million' ? 1_000_000 : 20_000;

function* texts() {
  for (let i = 0; i < count; i++) yield `w${i}`;
}

function memory() {
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

let [taken, halfway] = [0, 0];
for await (const _ of embedder.embedEach(texts(), { prompt: '' })) {
  if (++taken === count / 2) halfway = memory();
  if (how === 'exit' && taken === 100) process.exit();
}
console.log(taken === count ? memory() - halfway : Number.NaN);
