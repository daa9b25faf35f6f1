// Opens the pictures at a path, and says whether it had to index them. With "die", it is killed as it does.
import { openCatalogue } from '../../../packages/data/dist/sources/pictures/catalogue.js';

const [path, mode] = process.argv.slice(2);
let outcome = 'found';
const { rows } = await openCatalogue(path, {
  onProgress({ stage }) {
    if (mode === 'die') process.kill(process.pid, 'SIGKILL');
    if (stage === 'indexing') outcome = 'indexed';
  },
});
console.log(rows.length, outcome);
