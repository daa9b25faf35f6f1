// Loads a model in a fresh process, where no runtime is open yet, and prints the outcome.
import { openDevice } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';

const [path, options] = process.argv.slice(2);
const outcome = await loadModel(await openDevice(), path, JSON.parse(options)).then(
  () => 'loaded',
  (error) => `${error.code}: ${error.message}`,
);
console.log(outcome);
