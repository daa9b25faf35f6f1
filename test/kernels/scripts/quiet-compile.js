// Compiles a source with a warning and one with an error, and runs a kernel that prints. Nothing else may be printed.
import { execFileSync } from 'node:child_process';
import { openDevice } from 'gpu-streams';

/** The MiB of device memory that this process holds. The device's own figure would count other tests too. */
function memoryHeld() {
  const query = ['--query-compute-apps=pid,used_memory', '--format=csv,noheader,nounits'];
  const rows = execFileSync('nvidia-smi', query, { encoding: 'utf8' }).split('\n');
  const own = rows.map((row) => row.split(',').map(Number)).filter(([pid]) => pid === process.pid);
  return own.length > 0 ? own.reduce((sum, [, used]) => sum + used, 0) : Number.NaN;
}

const device = await openDevice();
const before = memoryHeld();
const [program] = await Promise.all([
  device.compile(`
    #warning careful
    __kernel void say(__global int* o, int n) { printf("%d %s %.2f\\n", n, "text", 1.5f); o[0] = printf("plain\\n"); }`),
  device.compile('__kernel void broken() { misspelt; }').catch(() => {}),
]);
// An OpenCL context holds over 500 MiB. A loaded program that prints takes some too.
const kept = memoryHeld() - before;

const out = device.alloc('i32', 1);
device.defaultStream.launch(program.kernel('say'), { grid: 1, block: 1 }, [out, 7]);
const [result] = await device.defaultStream.read(out);
await device.close();
console.log(`${program.compiler}\nmemory kept: ${kept < 256 ? 'none' : kept}\nprintf gave ${result}`);
