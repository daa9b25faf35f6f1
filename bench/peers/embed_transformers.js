// Embeds with transformers.js, on texts that are sorted by length first. It speaks the protocol of src/harness/peer.ts.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { env, pipeline } from '@huggingface/transformers';

const [folder, file, device] = process.argv.slice(2);
const texts = JSON.parse(readFileSync(file, 'utf8'));
const reply = (message) => console.log(JSON.stringify(message));
const extractor = await pipeline('feature-extraction', folder, { device, dtype: 'fp32' }).catch((error) => {
  reply({ absent: error.message });
  process.exit();
});
// The other contestants cut at the length that sentence-transformers gives this model.
Object.defineProperty(extractor.tokenizer, 'model_max_length', { value: 256 });
const embed = (batch) => extractor(batch, { pooling: 'mean', normalize: true });

const methods = {
  first: async () => (await embed(texts.slice(0, 1))).tolist()[0],
  async rate(count, batchSize) {
    const [start, before] = [performance.now(), process.cpuUsage()];
    const sorted = texts.slice(0, count).sort((a, b) => a.length - b.length);
    for (let at = 0; at < count; at += batchSize) await embed(sorted.slice(at, at + batchSize));
    const [ms, { user, system }] = [performance.now() - start, process.cpuUsage(before)];
    return { rate: (1000 * count) / ms, CPU: (user + system) / 10 / ms };
  },
};

reply({ result: `transformers.js ${env.version}` });
for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...words] = line.split(' ');
  reply(
    await methods[method](...words.map(Number)).then(
      (result) => ({ result }),
      (error) => ({ error: error.message }),
    ),
  );
}
