// The kernels, and what each does on the host. None commutes with other commands, so a wrong order shows.
import { MAX_LENGTH } from './programs.mjs';

/** The block size of `blend`. It divides the length of every range. */
export const GROUP = 3;

const SOURCE = `
  __kernel void scramble(__global uint* x, uint value, uint rounds, uint n) {
    uint i = get_global_id(0);
    if (i >= n) return;
    uint v = x[i] * 3 + value;
    // The first element dawdles between its load and its store, which widens any race.
    if (i == 0) while (rounds--) v = (v ^ (v >> 3)) * 5 + 1;
    x[i] = v;
  }
  __kernel void accumulate(__global uint* x, __global const uint* y, uint n) {
    uint i = get_global_id(0);
    if (i < n) x[i] = x[i] * 7 + y[i];
  }
  __kernel void count(__global uint* x, uint first) { x[get_global_id(0)] = first + get_global_id(0); }
  typedef struct { uint factor, first, second; } Terms;
  __kernel void blend(
      __local uint* xs, __global uint* x, uint4 lanes, __global const void* y, Terms terms, __local uint* ys) {
    uint i = get_global_id(0), own = get_local_id(0), next = (own + 1) % ${GROUP};
    xs[own] = x[i];
    ys[own] = y ? ((__global const uint*)y)[i] : terms.first;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = xs[next] * terms.factor + ys[next] + (lanes.x ^ lanes.w) + terms.second;
  }`;

/** Does what `scramble` does, to a variable that no argument names. */
const CUDA_SOURCE = `
  __device__ unsigned table[${MAX_LENGTH}];
  __global__ void scrambleTable(unsigned value, unsigned rounds, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned v = table[i] * 3 + value;
    if (i == 0) while (rounds--) v = (v ^ (v >> 3)) * 5 + 1;
    table[i] = v;
  }`;

export async function compileKernels(device) {
  const program = await device.compile(SOURCE);
  const kernels = {
    scramble: program.kernel('scramble', ['u32*', 'u32', 'u32', 'u32']),
    accumulate: program.kernel('accumulate', ['u32*', 'const u32*', 'u32']),
    count: program.kernel('count', ['out u32*', 'u32']),
    blend: program.kernel('blend'),
  };
  if (!device.capabilities.languages.includes('cuda')) return { ...kernels, modes: [{}] };
  const cuda = await device.compile(CUDA_SOURCE);
  return {
    ...kernels,
    scrambleTable: cuda.kernel('scrambleTable'),
    table: cuda.global('table', 'u32'),
    modes: [{}, { cooperative: true }, ...(hasClusters(device, kernels) ? [{ cluster: 2 }] : [])],
  };
}

function hasClusters(device, { scramble }) {
  try {
    device.defaultStream.launch(scramble, { grid: 2, block: 32, cluster: 2 }, [null, 0, 0, 0]);
    return true;
  } catch (error) {
    if (error.code === 'UNSUPPORTED') return false;
    throw error;
  }
}

export function scrambleOnHost(x, value, rounds) {
  for (let i = 0; i < x.length; i++) x[i] = x[i] * 3 + value;
  for (let round = 0; round < rounds; round++) x[0] = (x[0] ^ (x[0] >>> 3)) * 5 + 1;
}

export function accumulateOnHost(x, y) {
  for (let i = 0; i < x.length; i++) x[i] = x[i] * 7 + y[i];
}

export function blendOnHost(x, y, lanes, [factor, first, second]) {
  const [xs, ys] = [x.slice(), y?.slice()];
  for (let i = 0; i < x.length; i++) {
    const next = i - (i % GROUP) + ((i + 1) % GROUP);
    x[i] = xs[next] * factor + (ys?.[next] ?? first) + (lanes[0] ^ lanes[3]) + second;
  }
}
