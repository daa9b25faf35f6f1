import type { Device, DeviceBuffer, DType, Stream } from 'gpu-streams';
import { foreignDevice } from '#foreign';
import { assertInternal, INTERNAL, type Internal, printAs } from '#support';
import { mapRows } from './by-row.js';
import { Context, type FloatDType, type IntoOptions } from './call.js';
import { type ConvertOptions, convert } from './convert.js';
import { type Pooling, poolTokens } from './pool-tokens.js';
import { SOURCE } from './source.js';
import { type TopK, type TopKOptions, topK } from './top-k.js';

const loaded = new WeakMap<Device, Promise<Ops>>();

/**
 * Compiles the operations for a device, once. They last as long as it does.
 *
 * @throws TypeError unless `device` is one. GpuError `CLOSED`.
 * @example
 * const ops = await loadOps(device);
 * const { values, indices } = ops.topK(stream, scores, 5);
 */
export async function loadOps(device: Device): Promise<Ops> {
  foreignDevice('loadOps', device);
  const known = loaded.get(device);
  if (known) return known;
  const options = device.info.backend === 'cuda' ? ['-DON_CUDA'] : [];
  const loading = device
    .compile(SOURCE, { options })
    .then((program) => new Ops(INTERNAL, new Context(program)));
  loaded.set(device, loading);
  loading.catch(() => loaded.delete(device));
  return loading;
}

/**
 * What comes before and after a model. Each method queues its work on `stream`, and at once returns new buffers, which the
 * caller closes, or those of `into`. Each throws a TypeError or RangeError for a bad argument, and what `alloc` and `launch` do.
 */
export class Ops {
  /** The device that they run on. */
  readonly device: Device;
  readonly #context: Context;

  /** @internal */
  constructor(key: Internal, context: Context) {
    assertInternal(key, 'Ops', 'loadOps');
    this.device = context.device;
    this.#context = context;
  }

  /** `(x - mean) / std` in another dtype. Floats are rounded to the nearest. Integers are cut towards zero, and kept within their range. */
  convert<D extends DType>(
    stream: Stream,
    x: DeviceBuffer,
    dtype: D,
    options?: ConvertOptions<D>,
  ): DeviceBuffer<D> {
    return convert(this.#context, stream, x, dtype, options) as DeviceBuffer<D>;
  }

  /** Divides each row along the last axis by its Euclidean length, or by 1e-12 if that is more. */
  normalize<D extends DType, Out extends FloatDType = D & FloatDType>(
    stream: Stream,
    x: DeviceBuffer<D>,
    options?: IntoOptions<Out>,
  ): DeviceBuffer<Out> {
    return mapRows(this.#context, 'normalize', stream, x, options) as DeviceBuffer<Out>;
  }

  /** The softmax of each row along the last axis. A row that has a NaN gives only NaN. */
  softmax<D extends DType, Out extends FloatDType = D & FloatDType>(
    stream: Stream,
    x: DeviceBuffer<D>,
    options?: IntoOptions<Out>,
  ): DeviceBuffer<Out> {
    return mapRows(this.#context, 'softmax', stream, x, options) as DeviceBuffer<Out>;
  }

  /**
   * Makes `[sequences, width]` of `[sequences, tokens, width]`.
   *
   * @param mask - `[sequences, tokens]` integers. Only tokens whose entry is not 0 count, and a sequence with none gives zeros.
   */
  poolTokens<D extends DType, Out extends FloatDType = D & FloatDType>(
    stream: Stream,
    states: DeviceBuffer<D>,
    mask: DeviceBuffer,
    pooling: Pooling,
    options?: IntoOptions<Out>,
  ): DeviceBuffer<Out> {
    return poolTokens(this.#context, stream, states, mask, pooling, options) as DeviceBuffer<Out>;
  }

  /**
   * The `k` greatest values of each row along the last axis, best first, and the lower index first on a tie. NaN counts as the greatest.
   *
   * @param k - From 1 to the row's length, and at most 1,024.
   */
  topK<D extends DType, Out extends FloatDType = D & FloatDType>(
    stream: Stream,
    x: DeviceBuffer<D>,
    k: number,
    options?: TopKOptions<Out>,
  ): TopK<Out> {
    return topK(this.#context, stream, x, k, options) as TopK<Out>;
  }
}

printAs(Ops, ({ device }) => `on ${device.info.id}`);
