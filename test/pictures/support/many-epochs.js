// Loads one epoch of a folder's pictures, and after its input ends as many more as asked. Prints what it saw of them.
import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { openDevice } from 'gpu-streams';
import { DataLoader, openImages } from 'gpu-streams/data';

const [folder, epochs] = process.argv.slice(2);
const device = await openDevice();
const images = await openImages(folder, { size: 24, dtype: 'u8' });
const repeated = images.select(Array.from({ length: 600 }, (_, i) => i % images.length));
const loader = new DataLoader(repeated, { device, batchSize: 100, concurrency: 2 });

async function hashOfEpoch() {
  const hash = createHash('sha1');
  for await (const { data } of loader) hash.update(await device.defaultStream.read(data.image));
  return hash.digest('hex');
}

const hashes = new Set([await hashOfEpoch()]);
console.log('ready');
await text(process.stdin);
for (let epoch = 0; epoch < Number(epochs); epoch++) hashes.add(await hashOfEpoch());
console.log(JSON.stringify([...hashes]));
await loader.close();
await device.close();
