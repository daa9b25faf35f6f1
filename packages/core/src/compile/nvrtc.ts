import { join } from 'node:path';
import { cudaLibraryFolders, GpuError, messageOf } from '#support';
import { compilers, type NativeNvrtc } from '../driver/compilers.js';

const NVRTC_REMEDY =
  "To compile CUDA C++, install NVRTC 12 or 13 (part of the CUDA toolkit, and pip's nvidia-cuda-nvrtc), or set CUDA_PATH to where it is. device.load runs PTX without it.";

/** The driver and the card that code is compiled for. */
export interface Target {
  /** As CUDA gives it: 12040 for 12.4. */
  driverVersion: number;
  /** As in sm_90. */
  architecture: number;
}

/** An open NVRTC that suits a target. */
export interface Nvrtc extends NativeNvrtc {
  /** The option that compiles for the target: a cubin, or PTX for a card that is newer than this NVRTC. */
  architectureOption: string;
}

/** Why code from this NVRTC cannot run on the target, if it cannot. */
function objection({ major, minor, architectures }: NativeNvrtc, target: Target): string | undefined {
  const { driverVersion, architecture } = target;
  if (architecture < Math.min(...architectures)) return `no longer compiles for sm_${architecture}`;
  // A cubin runs on any driver of the same major version, but PTX needs one at least as new as its compiler.
  const needed = major * 1000 + (architectures.includes(architecture) ? 0 : minor * 10);
  return driverVersion < needed ? 'is newer than the driver' : undefined;
}

/**
 * The first NVRTC among `libraries` that suits the target. One that knows the card is preferred.
 *
 * @throws `UNSUPPORTED`, with the reason as its cause.
 */
export async function chooseNvrtc(
  libraries: readonly string[],
  target: Target | undefined,
  open: (library: string) => Promise<NativeNvrtc>,
): Promise<Nvrtc> {
  const objections = new Set<string>();
  let firstFailure: unknown;
  let throughPtx: Nvrtc | undefined;
  for (const library of libraries) {
    const found = await open(library).catch((error) => {
      firstFailure ??= error;
    });
    if (!found) continue;
    const reason = target && objection(found, target);
    const highest = Math.max(
      ...found.architectures.filter((known) => known <= (target?.architecture ?? known)),
    );
    if (reason) objections.add(`${found.path} is version ${found.major}.${found.minor}, which ${reason}`);
    else if (!target || highest === target.architecture)
      return { ...found, architectureOption: `-arch=sm_${highest}` };
    else throughPtx ??= { ...found, architectureOption: `-arch=compute_${highest}` };
  }
  if (throughPtx) return throughPtx;
  const reason = [...objections].join('; ');
  const message = reason ? `No NVRTC suits this device: ${reason}` : 'NVRTC was not found';
  throw new GpuError('UNSUPPORTED', message, {
    remedy: NVRTC_REMEDY,
    operation: 'compile',
    cause: new Error(reason || messageOf(firstFailure)),
  });
}

const chosen = new Map<string, Nvrtc>();

/** Finds and opens the NVRTC for a target, once. With no target, any will do. */
export async function openNvrtc(target: Target | undefined): Promise<Nvrtc> {
  const key = `${target?.driverVersion} ${target?.architecture}`;
  const known = chosen.get(key);
  if (known) return known;
  const folders = await cudaLibraryFolders();
  const inFolders = (...majors: number[]) =>
    folders.flatMap((folder) => majors.map((major) => join(folder, `libnvrtc.so.${major}`)));
  // With an older driver, version 13 is opened only to say why it does not suit.
  const libraries =
    target && target.driverVersion < 13_000 ? [...inFolders(12), ...inFolders(13)] : inFolders(13, 12);
  const nvrtc = await chooseNvrtc(libraries, target, compilers().openNvrtc);
  chosen.set(key, nvrtc);
  return nvrtc;
}
