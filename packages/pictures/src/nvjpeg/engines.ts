// nvJPEG's back ends, here called engines. Each takes 0.3 s to open, so it lasts as long as its device.
import type { Device } from 'gpu-streams';
import { foreignDevice } from '#foreign';
import { addon } from '#native';
import { GpuError, isGpuError } from '#support';
import type { Recipe } from '../options.js';
import { noNvjpeg, nvjpegLibraries } from './find.js';
import { JpegQueues } from './queues.js';

export const ENGINES = ['hardware', 'hybrid'] as const;
export type EngineName = (typeof ENGINES)[number];

const queuesByDevice = new WeakMap<Device, Record<EngineName, JpegQueues>>();
const warned = new WeakSet<Device>();

/** All decoders of a device share these. */
export function queuesOf(device: Device): Record<EngineName, JpegQueues> {
  const create = (name: EngineName) => new JpegQueues(device, name, () => openEngine(device, name));
  const queues = queuesByDevice.get(device) ?? { hardware: create('hardware'), hybrid: create('hybrid') };
  queuesByDevice.set(device, queues);
  return queues;
}

/** Version 13 needs a newer driver and card than 12, so both are tried. */
async function openEngine(device: Device, name: EngineName): Promise<number> {
  const foreign = foreignDevice('decode', device);
  const failures: GpuError[] = [];
  for (const libraries of await nvjpegLibraries()) {
    try {
      return await foreign.call((id) => addon().openJpegEngine(id, libraries, name === 'hardware'));
    } catch (error) {
      if (!isGpuError(error, 'UNSUPPORTED')) throw error;
      failures.push(error);
    }
  }
  const refusal = failures.find(({ operation }) => operation !== 'dlopen');
  if (refusal && name === 'hardware')
    throw new GpuError(
      'UNSUPPORTED',
      `This card has no JPEG hardware that nvJPEG can use (${refusal.message})`,
    );
  throw noNvjpeg(refusal ?? failures[0]);
}

/** The engine for ordinary pictures, or undefined if sharp is to decode everything. Only `'auto'` falls back to that. */
export async function chooseEngine(
  device: Device | undefined,
  choice: Recipe['decoder'],
): Promise<EngineName | undefined> {
  const isCuda = device?.info.backend === 'cuda';
  if (choice === 'sharp' || (choice === 'auto' && !isCuda)) return undefined;
  if (!isCuda)
    throw new GpuError('UNSUPPORTED', `decoder: '${choice}' needs a CUDA device`, { operation: 'decode' });
  let message = '';
  for (const name of choice === 'auto' ? ENGINES : [choice]) {
    try {
      await queuesOf(device)[name].engine();
      return name;
    } catch (error) {
      if (choice !== 'auto' || !isGpuError(error, 'UNSUPPORTED')) throw error;
      message = `Pictures are decoded on the CPU. ${error.message}`;
    }
  }
  if (!warned.has(device))
    process.emitWarning(message, { type: 'GpuStreamsWarning', code: 'GPU_STREAMS_NO_NVJPEG' });
  warned.add(device);
  return undefined;
}
