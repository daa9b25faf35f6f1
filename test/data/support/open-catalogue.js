// Opens the pictures at a path, and says whether it had to index them. With "die", it is killed as it does.
import { openImages } from 'gpu-streams/data';

const [path, mode] = process.argv.slice(2);
let outcome = 'found';
const rows = await openImages(path, {
  size: 1,
  onProgress({ stage }) {
    if (mode === 'die') process.kill(process.pid, 'SIGKILL');
    if (stage === 'indexing') outcome = 'indexed';
  },
});
console.log(rows.length, outcome);
