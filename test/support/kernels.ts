const SOURCE = `
  __kernel void add(__global uint* x, uint amount, uint n) {
    uint i = get_global_id(0);
    if (i < n) x[i] += amount;
  }
  __kernel void sum(__global uint* out, __global const uint* a, __global const uint* b, uint n) {
    uint i = get_global_id(0);
    if (i < n) out[i] = a[i] + b[i];
  }
  __kernel void spin(__global uint* out, uint rounds) {
    uint x = rounds;
    for (uint i = 0; i < rounds; i++) x = (x ^ (x >> 7)) * 2654435761u + i;
    out[0] = x;
  }`;

const roundsPerMs = new Map();

async function calibrate(device, spin) {
  using stream = device.createStream();
  using out = device.alloc('u32', 1);
  const time = async (rounds) => {
    const start = performance.now();
    await stream.launch(spin, { grid: 1, block: 1 }, [out, rounds]);
    return performance.now() - start;
  };
  let rounds = 1 << 16;
  await time(rounds);
  while ((await time(rounds)) < 10) rounds *= 2;
  const measured = rounds / Math.min(await time(rounds), await time(rounds), await time(rounds));
  // Waiting for other test processes' time slices makes a GPU look slower than any is.
  return Math.max(measured, 50_000);
}

/** Small kernels that many suites share, and `busy(stream, ms)`, which occupies a stream for about that long. */
export async function testKernels(device) {
  const program = await device.compile(SOURCE);
  const spin = program.kernel('spin', ['u32*', 'u32']);
  if (!roundsPerMs.has(device.info.id)) roundsPerMs.set(device.info.id, await calibrate(device, spin));
  return {
    add: program.kernel('add', ['u32*', 'u32', 'u32']),
    sum: program.kernel('sum', ['u32*', 'const u32*', 'const u32*', 'u32']),
    busy(stream, ms) {
      using out = device.alloc('u32', 1);
      const rounds = Math.min(Math.ceil(ms * roundsPerMs.get(device.info.id)), 2 ** 32 - 1);
      return stream.launch(spin, { grid: 1, block: 1 }, [out, rounds]);
    },
  };
}

/** A kernel of one `u32*` that the library lets through at one thread, and that the driver then refuses. */
export async function refusedKernel(device) {
  const onCuda = device.info.backend === 'cuda';
  const program = await device.compile(
    onCuda
      ? 'extern "C" __global__ void __cluster_dims__(2, 1, 1) odd(unsigned* x) { x[0] = 0; }'
      : '__kernel __attribute__((reqd_work_group_size(4, 1, 1))) void odd(__global uint* x) { x[0] = 0; }',
  );
  const kernel = program.kernel('odd', ['u32*']);
  // The library checks all that PoCL does, so it is made to forget what this kernel requires.
  if (!onCuda) kernel.constructor.entryOf(kernel).info.requiredBlock = [0, 0, 0];
  return kernel;
}

/** Holds a stream behind a callback until the test calls `release` or `fail`. */
export function hold(stream) {
  let release: (value?: unknown) => void;
  let fail: (error: unknown) => void;
  const gate = new Promise((resolve, reject) => {
    release = resolve;
    fail = reject;
  });
  gate.catch(() => {});
  return { event: stream.addCallback(() => gate), release, fail };
}
