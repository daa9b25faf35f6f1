// Device memory that two processes share, through CUDA's own calls. It is only there for the event to guard.
import type { Device, DeviceBuffer, Stream } from 'gpu-streams';
import koffi from 'koffi';

const HANDLE_BYTES = 64;
const LAZY_PEER_ACCESS = 1;

koffi.struct('CUipcMemHandle', { bytes: koffi.array('uint8_t', HANDLE_BYTES) });

function cuda(prototype: string, ...args: unknown[]): void {
  const status: number = koffi.load('libcuda.so.1').func(`int ${prototype}`)(...args);
  if (status !== 0) throw new Error(`${prototype} failed with CUDA error ${status}`);
}

/** Runs `obtain` with the context current, and wraps the pointer that it stores. */
async function adopt(device: Device, length: number, obtain: (pointer: BigUint64Array) => void) {
  const cell = new BigUint64Array(1);
  await device.defaultStream.external({}, () => obtain(cell));
  const [pointer = 0n] = cell;
  return device.wrapBuffer(pointer, 'u32', length);
}

/** Allocates outside the library's pool, since a handle exports a whole allocation. */
export async function exportMemory(device: Device, length: number) {
  const handle = new Uint8Array(HANDLE_BYTES);
  const buffer = await adopt(device, length, (pointer) => {
    cuda('cuMemAlloc_v2(void *pointer, size_t bytes)', pointer, length * Uint32Array.BYTES_PER_ELEMENT);
    cuda('cuIpcGetMemHandle(void *handle, uint64_t pointer)', handle, pointer[0]);
  });
  return { buffer, handle };
}

/** Maps what another process exported. */
export function importMemory(device: Device, handle: Uint8Array, length: number) {
  const prototype = 'cuIpcOpenMemHandle_v2(void *pointer, CUipcMemHandle handle, unsigned int flags)';
  return adopt(device, length, (pointer) => cuda(prototype, pointer, { bytes: handle }, LAZY_PEER_ACCESS));
}

async function release(stream: Stream, buffer: DeviceBuffer, call: string): Promise<void> {
  const { pointer } = buffer;
  await stream.free(buffer);
  await stream.external({}, () => cuda(`${call}(uint64_t pointer)`, pointer));
}

/** Unmaps imported memory once its last command has ended. */
export const closeImported = (stream: Stream, buffer: DeviceBuffer) =>
  release(stream, buffer, 'cuIpcCloseMemHandle');

/** Frees exported memory. Every importer must have closed it. */
export const freeExported = (stream: Stream, buffer: DeviceBuffer) => release(stream, buffer, 'cuMemFree_v2');
