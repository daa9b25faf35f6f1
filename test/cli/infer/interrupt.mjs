// Sends this process a signal at a chosen point. INTERRUPT is "SIGKILL run 5" or "SIGKILL rename out.b.npy".
// "SIGSTOP run 1" holds it there. Its clock runs fast, so that each batch becomes a part.
import { writeFileSync } from 'node:fs';
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { Model } from 'gpu-streams/models';

const [signal, step, which] = process.env.INTERRUPT.split(' ');

const now = performance.now.bind(performance);
let skipped = 0;
performance.now = () => now() + skipped;

const { run } = Model.prototype;
let runs = 0;
Model.prototype.run = function (...args) {
  skipped += 2000;
  if (step === 'run' && ++runs === Number(which)) {
    if (process.env.PID_FILE) writeFileSync(process.env.PID_FILE, String(process.pid));
    process.kill(process.pid, signal);
  }
  return run.apply(this, args);
};

const { rename } = files;
files.rename = (from, to) => {
  if (step === 'rename' && String(to) === `${process.cwd()}/${which}`) process.kill(process.pid, signal);
  return rename(from, to);
};
syncBuiltinESMExports();
