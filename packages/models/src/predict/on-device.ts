import type { Device, DeviceBuffer, Stream, StreamPool } from 'gpu-streams';
import type { ModelOutput, NamedBuffers } from '../options.js';
import type { InputArray, Predictor } from './arrays.js';

/** One run is queued while the last is read back. A runtime keeps memory for each stream, so these are reused. */
const STREAMS = 2;

type Run = (stream: Stream, inputs: NamedBuffers, signal: AbortSignal) => PromiseLike<NamedBuffers>;

/** For a model on CUDA, with streams of its own. */
export class DevicePredictor implements Predictor {
  readonly #uploads: Stream;
  readonly #pool: StreamPool;
  readonly #run: Run;

  constructor(device: Device, run: Run) {
    this.#uploads = device.createStream({ name: 'predict' });
    this.#pool = device.createPool({ streams: STREAMS, name: 'predict' });
    this.#run = run;
  }

  async predict(arrays: readonly InputArray[], signal: AbortSignal | undefined) {
    const inputs: [string, DeviceBuffer][] = [];
    try {
      for (const { port, data, dtype, shape } of arrays)
        inputs.push([port.name, this.#uploads.upload(data, { dtype, shape })]);
      return await this.#pool.run(
        async (stream, job) =>
          readAndClose(stream, await this.#run(stream, Object.fromEntries(inputs), job.signal)),
        { signal },
      );
    } finally {
      for (const [, buffer] of inputs) buffer.close();
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#pool.close(), this.#uploads.close()]);
  }
}

async function readAndClose(stream: Stream, outputs: NamedBuffers): Promise<Record<string, ModelOutput>> {
  const reads = Object.entries(outputs).map(async ([name, output]) => {
    using buffer = output;
    return [name, { data: await stream.read(buffer), shape: buffer.shape, dtype: buffer.dtype }] as const;
  });
  return Object.fromEntries(await Promise.all(reads));
}
