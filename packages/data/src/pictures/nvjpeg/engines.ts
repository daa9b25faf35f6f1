import type { Device, Program } from 'gpu-streams';
import { foreignDevice } from '#foreign';
import { addon } from '#native';
import { GpuError, isGpuError } from '#support';
import type { Recipe } from '../options.js';
import { noNvjpeg, nvjpegLibraries } from './find.js';
import { JpegQueues } from './queues.js';
import { RESIZE_SOURCE } from './resize-kernel.js';
import type { BackEnd } from './sorting.js';

/** What all loaders of a device share. Each part takes 0.3 s to make, so it is made once and lasts as long as the device. */
class DeviceParts {
  readonly queues: Engines['queues'];
  readonly #device: Device;
  readonly #made = new Map<string, Promise<unknown>>();

  constructor(device: Device) {
    this.#device = device;
    const queuesOf = (backEnd: BackEnd) => new JpegQueues(device, backEnd, () => this.engine(backEnd));
    this.queues = { hardware: queuesOf('hardware'), hybrid: queuesOf('hybrid') };
  }

  /** The id of a back end. Version 13 needs a newer driver and card than 12, so both are tried. */
  engine(backEnd: BackEnd): Promise<number> {
    return this.#once(backEnd, async () => {
      const foreign = foreignDevice('openImages', this.#device);
      const failures: GpuError[] = [];
      for (const libraries of await nvjpegLibraries()) {
        try {
          return await foreign.call((id) => addon().openJpegEngine(id, libraries, backEnd === 'hardware'));
        } catch (error) {
          if (!isGpuError(error, 'UNSUPPORTED')) throw error;
          failures.push(error);
        }
      }
      const refusal = failures.find(({ operation }) => operation !== 'dlopen');
      if (refusal && backEnd === 'hardware')
        throw new GpuError(
          'UNSUPPORTED',
          `This card has no JPEG hardware that nvJPEG can use (${refusal.message})`,
        );
      throw noNvjpeg(refusal ?? failures[0]);
    });
  }

  program(): Promise<Program> {
    return this.#once('program', () => this.#device.compile(RESIZE_SOURCE));
  }

  /** A failure that may pass, such as a lack of memory, is not kept. */
  #once<T>(name: string, make: () => Promise<T>): Promise<T> {
    if (this.#made.has(name)) return this.#made.get(name) as Promise<T>;
    const made = make();
    this.#made.set(name, made);
    made.catch((error) => isGpuError(error, 'UNSUPPORTED') || this.#made.delete(name));
    return made;
  }
}

const partsByDevice = new WeakMap<Device, DeviceParts>();
const warned = new WeakSet<Device>();

/** nvJPEG on one device. */
export interface Engines {
  /** The back end for ordinary pictures. */
  readonly main: BackEnd;
  readonly program: Program;
  /** The other back end is opened when a picture first needs it. */
  readonly queues: Readonly<Record<BackEnd, JpegQueues>>;
}

/** Undefined if sharp is to decode everything. Only `'auto'` falls back to that. */
export async function openEngines(
  device: Device | undefined,
  choice: Recipe['decoder'],
): Promise<Engines | undefined> {
  const isCuda = device?.info.backend === 'cuda';
  if (choice === 'sharp' || (choice === 'auto' && !isCuda)) return undefined;
  if (!isCuda)
    throw new GpuError('UNSUPPORTED', `decoder: '${choice}' needs a loader with a CUDA device`, {
      operation: 'openImages',
    });

  const parts = partsByDevice.get(device) ?? new DeviceParts(device);
  partsByDevice.set(device, parts);
  const open = (backEnd: BackEnd) => parts.engine(backEnd).then(() => backEnd);
  try {
    const main = await open(choice === 'auto' ? 'hardware' : choice).catch((error) => {
      if (choice !== 'auto' || !isGpuError(error, 'UNSUPPORTED')) throw error;
      return open('hybrid');
    });
    return { main, program: await parts.program(), queues: parts.queues };
  } catch (error) {
    if (choice !== 'auto' || !isGpuError(error, 'UNSUPPORTED')) throw error;
    if (!warned.has(device))
      process.emitWarning(`Pictures are decoded on the CPU. ${error.message}`, {
        type: 'GpuStreamsWarning',
        code: 'GPU_STREAMS_NO_NVJPEG',
      });
    warned.add(device);
    return undefined;
  }
}
