import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { DeviceInfo } from 'gpu-streams';
import type { Bench, Peer } from '../harness/index.js';
import { messageOf } from '../harness/results.js';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));
export const CUDA = process.env.CUDA_PATH ?? '/usr/local/cuda';
const KERNELS = 'kernels/kernels.cl';

/** Compiles into build/, under a name made from everything that went in, unless that file is there already. */
export async function build(
  compiler: string,
  args: string[],
  inputs: string[],
  name: string,
): Promise<string> {
  const hash = createHash('sha256').update(args.join(' '));
  for (const input of inputs) hash.update(readFileSync(join(ROOT, input)));
  const output = join(ROOT, 'build', `${hash.digest('hex').slice(0, 12)}-${name}`);
  if (!existsSync(output)) {
    const partial = `${output}.${process.pid}`;
    mkdirSync(join(ROOT, 'build'), { recursive: true });
    await promisify(execFile)(compiler, [...args, '-o', partial], { cwd: ROOT, timeout: 60_000 });
    renameSync(partial, output);
  }
  return output;
}

function buildProgram({ backend }: DeviceInfo): Promise<string> {
  const sources = ['main', 'measure', 'launches', 'transfers', backend].map((name) => `floor/${name}.c`);
  const args = ['-O2', '-Wall', '-Wextra', '-idirafter', join(CUDA, 'include'), ...sources, '-ldl'];
  return build('cc', args, [...sources, 'floor/driver.h', 'floor/measure.h'], `floor-${backend}`);
}

async function buildKernels({ backend, name }: DeviceInfo): Promise<string> {
  if (backend !== 'cuda') return join(ROOT, KERNELS);
  const prelude = 'kernels/as-cuda.h';
  const args = ['-cubin', '-arch=native', '-x', 'cu', '-include', prelude, KERNELS];
  return build(join(CUDA, 'bin/nvcc'), args, [prelude, KERNELS], `${name.replace(/\W+/g, '-')}.cubin`);
}

/** The number in a device's id. */
export function deviceIndex({ id }: DeviceInfo): string {
  return id.slice(id.indexOf(':') + 1);
}

/** Starts the C program of floor/ on the suite's device. It is absent where it cannot be built. */
export async function startFloor(bench: Bench): Promise<Peer | undefined> {
  const { info } = bench.device;
  try {
    const [program, kernels] = await Promise.all([buildProgram(info), buildKernels(info)]);
    return await bench.peer('C', program, { args: [kernels, deviceIndex(info), info.name] });
  } catch (error) {
    bench.absent('C', `it needs cc, and the CUDA toolkit or OpenCL's headers: ${messageOf(error)}`);
    return undefined;
  }
}

/** Starts a script of peers/ on the suite's device, whose index is its argument. It is absent off CUDA. */
export async function startCudaPeer(bench: Bench, name: string, script: string): Promise<Peer | undefined> {
  const { info } = bench.device;
  if (info.backend === 'cuda') return bench.python(name, script, { args: [deviceIndex(info)] });
  bench.absent(name, 'it needs a CUDA device');
  return undefined;
}
