// Starts to write a file, and ends in the way that the third argument names.
import { readdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { createNpyWriter, saveTensors } from 'gpu-streams/data';

const [kind, path, ending] = process.argv.slice(2);
const values = new Uint8Array(2 ** 24).fill(1);

function end() {
  if (ending === 'kill') process.kill(process.pid, 'SIGKILL');
  else process.exit(0);
}

process.on('SIGXFSZ', () => {});
try {
  if (kind === 'npy') {
    const writer = await createNpyWriter(path, { dtype: 'u8', shape: [1, values.length] });
    await writer.write([0], values).catch(() => writer.close());
    if (ending !== 'fail') end();
  } else {
    const folder = dirname(path);
    const hasBegun = (name) => name.endsWith('.partial') && statSync(`${folder}/${name}`).size > 0;
    if (ending !== 'fail') setInterval(() => readdirSync(folder).some(hasBegun) && end(), 0);
    await saveTensors(path, Object.fromEntries(Array.from({ length: 32 }, (_, i) => [`t${i}`, values])));
  }
} catch (error) {
  console.log(error.code, error.cause.code);
}
