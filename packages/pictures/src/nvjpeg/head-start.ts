import type { Device } from 'gpu-streams';
import { loadResize } from '../resize-kernel.js';
import { queuesOf } from './engines.js';

/** Starts the slow work that a device's decoders share, before a recipe is known. A failure is left for them to report. */
export function startDecoding(device: Device): void {
  if (device.info.backend === 'cuda')
    void Promise.allSettled([queuesOf(device).hardware.engine(), loadResize(device)]);
}
