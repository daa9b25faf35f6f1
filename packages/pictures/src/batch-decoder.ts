import { finishAll, GpuError } from '#support';
import type { Backend, BackendSettings, Batch, DecodeItem } from './backend.js';
import { FrameBackend } from './frames.js';
import { NvjpegBackend } from './nvjpeg/backend.js';
import type { Recipe } from './options.js';
import { SharpBackend } from './sharp/backend.js';

/** Each picture goes to the first that takes it. sharp comes last, and so words the cause of every broken one. */
const BACKENDS: readonly (new (settings: BackendSettings) => Backend)[] = [
  FrameBackend,
  NvjpegBackend,
  SharpBackend,
];

/** Makes a batch's rows of its pictures, on a device or on the host. */
export class BatchDecoder {
  readonly #backends: Backend[];

  constructor(settings: BackendSettings) {
    this.#backends = BACKENDS.map((Backend) => new Backend(settings));
  }

  async prepare(recipe: Recipe): Promise<void> {
    await finishAll(this.#backends.map(async (backend) => backend.prepare?.(recipe)));
  }

  /** Afterwards each item has `decoded` or `fault`. The row of a broken one is not written. */
  async decode(items: readonly DecodeItem[], batch: Batch): Promise<void> {
    let left = items;
    for (const backend of this.#backends) {
      if (left.length > 0) await backend.decode(left, batch);
      left = left.filter(({ decoded, fault }) => !decoded && fault === undefined);
    }
  }

  async close(): Promise<void> {
    await finishAll(this.#backends.map(async (backend) => backend.close?.()));
  }
}

/** The error of a broken picture. */
export function errorOf({ name, fault }: DecodeItem): GpuError | undefined {
  if (fault === undefined) return undefined;
  return new GpuError('BAD_DATA', `Cannot decode ${name()}: ${fault}`, { operation: 'decode' });
}
