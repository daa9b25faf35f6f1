// nvJPEG holds up every stream of the process while it loads a kernel or outgrows a buffer. So a decoder has it do both
// at the start, and later leaves to sharp whatever is larger than the pictures of that warm-up.
import type { Device } from 'gpu-streams';
import { finishAll, UNCLEARED } from '#support';
import { maxPixelBytes } from '../grouping.js';
import type { Subsampling } from './blank-jpeg.js';
import { type EngineName, queuesOf } from './engines.js';
import { type Jpeg, QUEUES } from './queues.js';

/** The sides of the largest picture of each engine. Beside the hardware, the hybrid engine gets only the odd small one. */
const SIDES = { preferred: 4096, other: 1024 };
export const WARM_FILE_BYTES = 11 * 2 ** 20;
const SUBSAMPLINGS: readonly Subsampling[] = ['grey', [1, 1], [2, 1], [1, 2], [2, 2], [4, 1]];
/** The hybrid engine has other kernels for large batches. */
const BATCH_SIZES = [1, 128];

/** Whether the warm-up has made room for this picture. */
export function isWarm({ width, height }: Jpeg, isPreferred: boolean): boolean {
  return Math.max(width, height) <= SIDES[isPreferred ? 'preferred' : 'other'];
}

export async function warmUp(device: Device, preferred: EngineName): Promise<void> {
  for (const name of new Set([preferred, 'hybrid'] as const)) {
    const queues = queuesOf(device)[name];
    const inEachQueue = (...picture: Parameters<typeof queues.decodeBlanks>) =>
      finishAll(Array.from({ length: QUEUES }, () => queues.decodeBlanks(...picture)));
    const side = SIDES[name === preferred ? 'preferred' : 'other'];
    await inEachQueue([side, side, [1, 1]], 1);
    for (const subsampling of SUBSAMPLINGS.filter((each) => name === 'hybrid' || each[0] !== 4))
      for (const count of BATCH_SIZES) await inEachQueue([256, 256, subsampling], count);
  }
  // Page-locking takes the driver's lock too, so the pool gets a block of each size now.
  for (let bytes = 2 ** 20; bytes <= maxPixelBytes(device) / 4; bytes *= 2)
    (await device.allocShared('u8', bytes, UNCLEARED)).close();
}
