// Multiplies two matrices with cuBLAS on one of our streams, between a write and a read.
import { program } from 'commander';
import { openDevice } from 'gpu-streams';
import { loadCublas } from './cublas/binding.js';

const N = 512;

const CHECK = `
  __kernel void countCorrect(__global uint* correct, __global const float* c,
                             __global const float* a, __global const float* b, uint n) {
    uint column = get_global_id(0), row = get_global_id(1);
    if (column >= n || row >= n) return;
    float sum = 0;
    for (uint k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    if (sum == c[row * n + column]) atomic_inc(correct);
  }`;

const { library } = program
  .description('Multiply two matrices with cuBLAS on a gpu-streams stream, and check the product')
  .option('--library <path>', 'the cuBLAS shared library', 'libcublas.so.13')
  .parse()
  .opts<{ library: string }>();

await using device = await openDevice();
if (device.info.backend !== 'cuda')
  program.error(`cuBLAS needs a CUDA device, and this is ${device.info.id}`);

const cublas = loadCublas(library);
const check = await device.compile(CHECK);
const countCorrect = check.kernel('countCorrect', ['u32*', 'const f32*', 'const f32*', 'const f32*', 'u32']);

using stream = device.createStream();
using c = device.alloc('f32', [N, N]);
using correct = device.alloc('u32', 1);
await stream.external({}, cublas.start);

// Small whole numbers keep every sum exact, in whatever order cuBLAS adds them.
const cycling = (period: number) => Float32Array.from({ length: N * N }, (_, index) => index % period);

// Nothing is awaited between these commands: the stream keeps them in order.
using a = stream.upload(cycling(7), { shape: [N, N] });
using b = stream.upload(cycling(5), { shape: [N, N] });
stream.external({ reads: [a, b], writes: [c] }, () => cublas.multiply(c.pointer, a.pointer, b.pointer, N));
stream.fill(correct, 0);
stream.launch(countCorrect, { threads: [N, N] }, [correct, c, a, b, N]);
const [product, [count]] = await Promise.all([stream.read(c), stream.read(correct)]);
await stream.external({}, cublas.stop);

console.log(`cuBLAS on ${device.info.name}: the product starts with ${product.subarray(0, 4).join(', ')}`);
console.log(`${count} of ${c.length} entries match a plain kernel`);
if (count !== c.length) process.exitCode = 1;
