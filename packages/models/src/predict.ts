import type { Device, DeviceBuffer, Stream, StreamPool } from 'gpu-streams';
import { checkArrayFor, checkKeys, checkShape, isObject, wrongType } from '#support';
import type { ModelOutput, NamedBuffers } from './options.js';
import type { InputPort } from './signature.js';

/** One run is queued while the last is read back. A runtime keeps memory for each stream, so these are reused. */
const STREAMS = 2;

/** Takes typed arrays to a model and back, on streams of its own. One call's failure reaches no other. */
export class Predictor {
  readonly #uploads: Stream;
  readonly #pool: StreamPool;

  constructor(device: Device) {
    this.#uploads = device.createStream({ name: 'predict' });
    this.#pool = device.createPool({ streams: STREAMS, name: 'predict' });
  }

  /** Copies the arrays before it returns, so that the caller may reuse them. */
  async predict(
    ports: readonly InputPort[],
    given: unknown,
    run: (stream: Stream, inputs: NamedBuffers, signal: AbortSignal) => PromiseLike<NamedBuffers>,
    signal: AbortSignal | undefined,
  ): Promise<Record<string, ModelOutput>> {
    if (!isObject(given) || Array.isArray(given)) throw wrongType('inputs', 'a record by name', given);
    checkKeys(
      'inputs',
      given,
      ports.map(({ name }) => name),
    );
    const inputs: [string, DeviceBuffer][] = [];
    try {
      for (const port of ports) inputs.push([port.name, this.#upload(port, Reflect.get(given, port.name))]);
      return await this.#pool.run(
        async (stream, job) =>
          readAndClose(stream, await run(stream, Object.fromEntries(inputs), job.signal)),
        { signal },
      );
    } finally {
      for (const [, buffer] of inputs) buffer.close();
    }
  }

  /** Never rejects. */
  async close(): Promise<void> {
    await Promise.allSettled([this.#pool.close(), this.#uploads.close()]);
  }

  #upload({ name, type: { dtype } }: InputPort, input: unknown): DeviceBuffer {
    if (!isObject(input) || ArrayBuffer.isView(input))
      throw wrongType(`input ${name}`, '{ data, shape }', input);
    const shape = checkShape(`the shape of input ${name}`, input.shape);
    const length = shape.reduce((product, size) => product * size, 1);
    return this.#uploads.upload(checkArrayFor(`input ${name}`, input.data, dtype, length), { dtype, shape });
  }
}

async function readAndClose(stream: Stream, outputs: NamedBuffers): Promise<Record<string, ModelOutput>> {
  const reads = Object.entries(outputs).map(async ([name, output]) => {
    using buffer = output;
    return [name, { data: await stream.read(buffer), shape: buffer.shape, dtype: buffer.dtype }] as const;
  });
  return Object.fromEntries(await Promise.all(reads));
}
