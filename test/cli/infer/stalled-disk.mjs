// Holds the first write of rows until the model has run STALL_UNTIL_RUN times, and a little longer.
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { Model } from 'gpu-streams/models';
import './still-clock.mjs';

let runs = 0;
let release;
const released = new Promise((resolve) => {
  release = resolve;
}).then(() => console.error(`stalled for ${runs} runs`));

const { run } = Model.prototype;
Model.prototype.run = function (...args) {
  if (++runs === Number(process.env.STALL_UNTIL_RUN)) setTimeout(release, 500);
  return run.apply(this, args);
};

const { writeFile } = files;
files.writeFile = async (path, ...rest) => {
  if (String(path).endsWith('.rows')) await released;
  return writeFile(path, ...rest);
};
syncBuiltinESMExports();
