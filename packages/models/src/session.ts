import type { GpuEvent } from 'gpu-streams';
import type { ForeignDevice } from '#foreign';
import {
  addon,
  type NativeLayout,
  type NativeOutputs,
  type NativePlacement,
  type NativeTensor,
} from '#native';
import { GpuError } from '#support';
import type { Format } from './element-types.js';

/** A program whose shapes never repeat must not fill the memory. */
const MAX_REMEMBERED_SHAPES = 4096;

/** A model in the addon: its lifetime, and what its runs have shown of its outputs. */
export class Session {
  readonly id: number;
  readonly format: Format;
  readonly device: ForeignDevice;
  /** Whether its runs are enqueued on a CUDA stream, rather than computed on the host. */
  readonly onCuda: boolean;
  /** The runs that have not ended. */
  readonly runs = new Set<GpuEvent>();
  /** The outputs of the last run with each set of input shapes. Null once those have been seen to vary. */
  readonly #layouts = new Map<string, readonly NativeLayout[] | null>();
  readonly #stopTrimming: () => void;
  #calls = 0;
  #holders = 0;
  #onUnheld: (() => void) | undefined;
  #freeing: Promise<void> | undefined;

  constructor(id: number, format: Format, device: ForeignDevice, placement: NativePlacement) {
    this.id = id;
    this.format = format;
    this.device = device;
    this.onCuda = placement.ordinal >= 0;
    this.#stopTrimming = device.onTrim(() => addon().trimModel(id));
  }

  get closed(): boolean {
    return this.#freeing !== undefined;
  }

  /** Keeps the model from being freed until {@link release}. */
  hold(): void {
    this.#holders++;
  }

  release(): void {
    if (--this.#holders === 0) this.#onUnheld?.();
  }

  /** Whether the model's thread has nothing to do. */
  get idle(): boolean {
    return this.#calls === 0;
  }

  /** Runs the model, or on CUDA enqueues it. Resolves with nothing if the outputs fit `expected` and were put there. */
  async run(
    stream: bigint,
    inputs: NativeTensor[],
    expected: NativeTensor[],
    isNew: boolean,
  ): Promise<NativeOutputs | undefined> {
    this.#calls++;
    try {
      return await addon().runModel(this.id, stream, inputs, expected, isNew);
    } catch (error) {
      throw error instanceof GpuError && error.operation === 'checkIndices'
        ? new RangeError(error.message)
        : error;
    } finally {
      this.#calls--;
    }
  }

  /** Whether a run with these input shapes has succeeded, so that the runtime has loaded the kernels for them. */
  hasRun(shapes: string): boolean {
    return this.#layouts.has(shapes);
  }

  /** What a run with these input shapes will probably give. */
  predict(shapes: string): readonly NativeLayout[] | undefined {
    return this.#layouts.get(shapes) ?? undefined;
  }

  learn(shapes: string, layouts: readonly NativeLayout[]): void {
    const known = this.#layouts.get(shapes);
    const varies = known !== undefined && JSON.stringify(known) !== JSON.stringify(layouts);
    this.#layouts.set(shapes, varies ? null : layouts);
    if (this.#layouts.size > MAX_REMEMBERED_SHAPES)
      this.#layouts.delete(this.#layouts.keys().next().value as string);
  }

  /** Frees the model once nothing holds it. Never rejects. */
  free(): Promise<void> {
    this.#stopTrimming();
    this.#freeing ??= new Promise<void>((resolve) => {
      this.#onUnheld = resolve;
      if (this.#holders === 0) resolve();
    }).then(() => this.device.release(() => addon().releaseModel(this.id, this.onCuda)));
    return this.#freeing;
  }
}
