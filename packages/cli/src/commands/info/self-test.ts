import type { Compiler, Device } from 'gpu-streams';

const LENGTH = 1000;
const KERNEL = `
  __kernel void square(__global uint* x) {
    uint i = get_global_id(0);
    x[i] *= x[i];
  }`;

/** Compiles a kernel, then writes, launches and reads across two streams. Gives what compiled it, or throws if the result is wrong. */
export async function selfTest(device: Device): Promise<Compiler | undefined> {
  const square = (await device.compile(KERNEL)).kernel('square', ['u32*']);
  using upload = device.createStream();
  using compute = device.createStream();
  using x = device.alloc('u32', LENGTH);
  upload.write(
    x,
    Uint32Array.from({ length: LENGTH }, (_, i) => i),
  );
  compute.launch(square, { threads: LENGTH }, [x]);
  const squares = await compute.read(x);
  const wrong = squares.findIndex((value, i) => value !== i * i);
  if (wrong >= 0) throw new Error(`The device gave ${squares[wrong]} as the square of ${wrong}`);
  return square.program.compiler;
}
