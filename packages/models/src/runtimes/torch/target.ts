// A .pt2 file is machine code for one kind of processor and GPU. On another, it would crash the process.

import { readFile } from 'node:fs/promises';
import { machine } from 'node:os';
import { refusal } from '../../errors.js';
import type { LoadRequest } from '../runtime.js';

/** What the package says of the machine that it was compiled on. */
export interface Target {
  AOTI_DEVICE_KEY?: string;
  AOTI_PLATFORM?: string;
  AOTI_MACHINE?: string;
  AOTI_CPU_ISA?: string;
  AOTI_COMPUTE_CAPABILITY?: string;
}

/** PyTorch's names for instruction sets, and their flags in /proc/cpuinfo. */
const CPU_FLAGS = new Map([
  ['AVX2', 'avx2'],
  ['AVX512', 'avx512f'],
  ['AVX512_VNNI', 'avx512_vnni'],
  ['AMX_TILE', 'amx_tile'],
]);

/** Throws `WRONG_DEVICE` unless the model can run here. `hasCubins` is false if its kernels may be portable. */
export async function checkTarget(target: Target, hasCubins: boolean, request: LoadRequest): Promise<void> {
  const { device, native, placement } = request;
  const mismatch = (built: string, here: string, remedy = 'Export it again here', option?: string) =>
    refusal('WRONG_DEVICE', `it was compiled for ${built}, and ${here}`, { remedy, option });

  const wanted = placement.ordinal < 0 ? 'cpu' : 'cuda';
  const built = target.AOTI_DEVICE_KEY ?? wanted;
  if (built !== wanted) {
    const here = placement.staged
      ? "the provider is 'cpu'"
      : `the device is ${device.info.id} (${device.info.name})`;
    const orElse = built === 'cpu' ? ", or pass { provider: 'cpu' }" : '';
    throw mismatch(
      built,
      here,
      `Export it with its weights and inputs on ${wanted}${orElse}`,
      orElse ? 'provider' : undefined,
    );
  }

  const { AOTI_PLATFORM: platform = 'linux', AOTI_MACHINE: processor = machine() } = target;
  if (platform !== 'linux' || processor !== machine()) {
    throw mismatch(`${platform} on ${processor}`, `this is linux on ${machine()}`);
  }

  // The code that launches a CUDA package's kernels is compiled for its processor too.
  const missing = await missingInstructions(target.AOTI_CPU_ISA ?? '');
  if (missing) throw mismatch(`a processor with ${missing}`, 'this one lacks that');
  if (built === 'cuda' && hasCubins && !runsOn(Number(target.AOTI_COMPUTE_CAPABILITY), native.architecture)) {
    throw mismatch(
      `sm_${target.AOTI_COMPUTE_CAPABILITY}`,
      `${device.info.name} is sm_${native.architecture}`,
    );
  }
}

async function missingInstructions(names: string): Promise<string | undefined> {
  const needed = names.split(' ').filter((name) => CPU_FLAGS.has(name));
  if (needed.length === 0) return undefined;
  const flags = /^flags\s*:(.*)/m.exec(await readFile('/proc/cpuinfo', 'latin1'))?.[1]?.split(' ');
  return flags && needed.find((name) => !flags.includes(CPU_FLAGS.get(name) as string));
}

/** A cubin runs on GPUs of its own major version, from its minor version up. An unknown version passes. */
function runsOn(built: number, architecture: number): boolean {
  return !built || (Math.floor(built / 10) === Math.floor(architecture / 10) && built <= architecture);
}
