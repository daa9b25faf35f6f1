// Sends this process a signal at a chosen point. INTERRUPT is "SIGKILL run 5", "SIGKILL rename out.b.npy", or
// "SIGKILL removal .rows", which comes in a folder's removal once its files with that ending are gone.
// "SIGSTOP run 1" holds it there. The journal's clock runs fast, so that each batch becomes a part.
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { Model } from 'gpu-streams/models';

const [signal, step, which] = process.env.INTERRUPT.split(' ');

let runs = 0;
process.uptime = () => 2 * runs;

const { run } = Model.prototype;
Model.prototype.run = function (...args) {
  if (++runs === Number(which) && step === 'run') {
    if (process.env.PID_FILE) writeFileSync(process.env.PID_FILE, String(process.pid));
    process.kill(process.pid, signal);
  }
  return run.apply(this, args);
};

const { rename, rm } = files;
files.rename = (from, to) => {
  if (step === 'rename' && String(to) === `${process.cwd()}/${which}`) process.kill(process.pid, signal);
  return rename(from, to);
};
files.rm = (path, options) => {
  const names = step === 'removal' && options?.recursive && existsSync(path) ? readdirSync(path) : [];
  const first = names.filter((name) => name.endsWith(which));
  for (const name of first) rmSync(`${path}/${name}`);
  if (first.length > 0) process.kill(process.pid, signal);
  return rm(path, options);
};
syncBuiltinESMExports();
