// Reads one batch of a folder, prints its size or the error, and never closes the loader.
import { DataLoader, openImages } from 'gpu-streams/data';

const [folder, ending] = process.argv.slice(2);
const images = await openImages(folder, { size: 8 });
const loop = new DataLoader(images, { batchSize: 2, onError: 'skip' })[Symbol.asyncIterator]();
console.log(
  await loop.next().then(
    ({ value }) => value.size,
    ({ code, message }) => `${code} ${message}`,
  ),
);
if (ending === 'stay') setInterval(() => {}, 1000);
