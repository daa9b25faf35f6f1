import { addon, type NativeLayout, type NativeTensor } from '#native';
import { abortable, createArray, limitConcurrency } from '#support';
import { outputTypeOf } from '../element-types.js';
import type { ModelOutput } from '../options.js';
import type { Session } from '../session.js';
import { type Port, stridesOf } from '../signature.js';
import type { InputArray, Predictor } from './arrays.js';

const NO_STREAM = 0n;

/** For a model that computes on the host. It works on the arrays themselves, since each trip through a device costs a wake-up. */
export class HostPredictor implements Predictor {
  readonly #session: Session;
  readonly #ports: readonly Port[];
  /** The model's thread always has its next run, and an abort can still take back any later one. */
  readonly #limit = limitConcurrency(2);
  /** Keeps the arrays that the model's thread is using from the garbage collector. */
  readonly #inUse = new Set<object>();

  constructor(session: Session, outputs: readonly Port[]) {
    this.#session = session;
    this.#ports = outputs;
  }

  predict(arrays: readonly InputArray[], signal: AbortSignal | undefined) {
    const inputs = arrays.map(({ port, data, dtype, shape }): NativeTensor => {
      const copy = createArray(dtype, data.length);
      new Uint8Array(copy.buffer).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
      const modelStrides = port.memoryOrder ? stridesOf(shape, port.memoryOrder) : [];
      const type = port.type[this.#session.format];
      // The model may change this copy, so it needs no other.
      return {
        type,
        shape,
        pointer: copy,
        bytes: copy.byteLength,
        modelStrides,
        port: port.position,
        isUpdated: true,
      };
    });
    const outcome = this.#session.device.call(() =>
      this.#limit(() => (signal?.aborted ? {} : this.#run(inputs))),
    );
    this.#session.hold();
    const release = () => this.#session.release();
    outcome.then(release, release);
    return abortable(outcome, signal);
  }

  async #run(inputs: NativeTensor[]): Promise<Record<string, ModelOutput>> {
    const session = this.#session;
    const shapes = inputs.map(({ shape }) => shape.join('x')).join();
    const arrays = { inputs, outputs: this.#outputsFor(session.predict(shapes) ?? []) };
    this.#inUse.add(arrays);
    try {
      const held = await session.run(NO_STREAM, inputs, arrays.outputs, false);
      if (held) {
        arrays.outputs = [];
        try {
          arrays.outputs = this.#outputsFor(held.layouts);
          session.learn(shapes, held.layouts);
        } finally {
          await addon().deliverOutputs(held.handle, arrays.outputs);
        }
      }
      return Object.fromEntries(
        arrays.outputs.map(({ name, pointer, shape, dtype }) => [
          name,
          { data: pointer, shape: [...shape], dtype },
        ]),
      );
    } finally {
      this.#inUse.delete(arrays);
    }
  }

  #outputsFor(layouts: readonly NativeLayout[]) {
    return layouts.map(({ type, shape }, port) => {
      const { name } = this.#ports[port] as Port;
      const { dtype } = outputTypeOf(this.#session.format, type, name);
      const pointer = createArray(
        dtype,
        shape.reduce((product, size) => product * size, 1),
      );
      return {
        name,
        dtype,
        type,
        shape,
        pointer,
        bytes: pointer.byteLength,
        modelStrides: [],
        port,
        isUpdated: false,
      };
    });
  }
}
