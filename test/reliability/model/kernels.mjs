// Two kernels and what each does on the host. Neither commutes with other commands, so a wrong order shows.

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
  }`;

export async function compileKernels(device) {
  const program = await device.compile(SOURCE);
  return {
    scramble: program.kernel('scramble', ['u32*', 'u32', 'u32', 'u32']),
    accumulate: program.kernel('accumulate', ['u32*', 'const u32*', 'u32']),
  };
}

export function scrambleOnHost(x, value, rounds) {
  for (let i = 0; i < x.length; i++) x[i] = x[i] * 3 + value;
  for (let round = 0; round < rounds; round++) x[0] = (x[0] ^ (x[0] >>> 3)) * 5 + 1;
}

export function accumulateOnHost(x, y) {
  for (let i = 0; i < x.length; i++) x[i] = x[i] * 7 + y[i];
}
