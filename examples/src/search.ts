// Finds the paragraphs of a text file that best answer a question, by their meaning.
//
//   node examples/dist/search.js docs/guarantees.md 'What happens if a kernel crashes?'
import { readFile } from 'node:fs/promises';
import { openDevice } from 'gpu-streams';
import { loadEmbedder } from 'gpu-streams/tasks';

const [file = 'README.md', question = 'How do I install it?'] = process.argv.slice(2);
const text = await readFile(file, 'utf8');
const paragraphs = text.split(/\n\s*\n/).flatMap((paragraph) => paragraph.trim() || []);

await using device = await openDevice();
await using embedder = await loadEmbedder(device, 'sentence-transformers/all-MiniLM-L6-v2', {
  provider: process.env.CPU ? 'cpu' : undefined,
});
const [query = [], ...vectors] = await embedder.embed([question, ...paragraphs]);

// This model's vectors have length 1, so their dot product is their cosine.
const scores = vectors.map((vector) => vector.reduce((sum, value, i) => sum + value * (query[i] ?? 0), 0));
const best = [...scores.entries()].sort(([, a], [, b]) => b - a).slice(0, 3);
for (const [index, score] of best) console.log(`${score.toFixed(2)}  ${paragraphs[index]}\n`);
