import { basename } from 'node:path';
import type { AbortOptions, CommandResult, Device, DeviceBuffer, Stream } from 'gpu-streams';
import { whenEnded } from '#foreign';
import { addon } from '#native';
import {
  abortable,
  assertInternal,
  checkOptions,
  checkSignal,
  closedError,
  type Internal,
  printAs,
  signalOf,
} from '#support';
import { buffersOf, checkApart, inputsGiven, inputsMutated } from './arguments.js';
import type {
  InputShapes,
  ModelInput,
  ModelOutput,
  ModelRunOptions,
  ModelStats,
  NamedBuffers,
  TensorInfo,
} from './options.js';
import { arraysOf, type Predictor } from './predict/arrays.js';
import { DevicePredictor } from './predict/on-device.js';
import { HostPredictor } from './predict/on-host.js';
import { runOnZeros } from './prepare.js';
import { enqueueRun } from './run.js';
import type { Session } from './session.js';
import { batchSizesOf, checkFixedParts, checkInputs, infoOf, type Signature } from './signature.js';

const RUN_OPTIONS = ['into', 'mutates', 'waitFor', 'signal'];

const collected = new FinalizationRegistry<Session>((session) => void session.free());

/** A PyTorch or ONNX model whose runs are stream commands. Any number of streams may share it. Made by `loadModel`. */
export class Model implements AsyncDisposable {
  /** The device that holds its inputs and outputs. */
  readonly device: Device;
  /** The kind of file that it came from: a .pt2 package, or ONNX. */
  readonly format: 'pytorch' | 'onnx';
  /** What a run takes, in order. */
  readonly inputs: readonly TensorInfo[];
  /** The inputs for which an ONNX file has a value. A run whose inputs are a record may give another. */
  readonly optionalInputs: readonly TensorInfo[];
  /** What a run gives, in order. A .pt2 file tells only the names. */
  readonly outputs: readonly TensorInfo[];
  /** The sizes that the inputs' first axes admit. They are equal for a fixed batch size, and `max` may be `Infinity`. */
  readonly batchSizes: { readonly min: number; readonly max: number };
  /**
   * For ONNX on CUDA, the types of the operators that run on the CPU. A few that only compute shapes are usual, but any
   * others are slow. Null for other models, and before ONNX Runtime 1.24.
   */
  readonly cpuOperators: readonly string[] | null;
  readonly #name: string;
  readonly #session: Session;
  readonly #signature: Signature;
  #predictor: Predictor | undefined;

  /** @internal */
  constructor(key: Internal, device: Device, path: string, session: Session, signature: Signature) {
    assertInternal(key, 'Model', 'loadModel');
    this.device = device;
    this.format = session.format;
    this.inputs = Object.freeze(signature.inputs.map(infoOf));
    this.optionalInputs = Object.freeze(signature.optionalInputs.map(infoOf));
    this.outputs = Object.freeze(signature.outputs.map(infoOf));
    this.batchSizes = Object.freeze(batchSizesOf(signature.inputs));
    this.cpuOperators = signature.cpuOperators
      ? Object.freeze([...new Set(signature.cpuOperators)].sort())
      : null;
    this.#name = basename(path);
    this.#session = session;
    this.#signature = signature;
    collected.register(this, session);
  }

  /** @internal */
  static signatureOf(model: Model): Signature {
    return model.#signature;
  }

  /** Whether the model, or its device, has been closed. */
  get closed(): boolean {
    return this.#session.closed || this.device.closed;
  }

  /**
   * Queues a run on `stream`, ordered and tracked like a launch. Resolves with the outputs once their shapes are known,
   * which on CUDA is before the device has finished. The result's `event` is the end of the run.
   *
   * @param inputs Buffers in the order of {@link Model.inputs}, or a record by name. They may be closed at once.
   * @returns The outputs in the same form. The caller closes them.
   * @throws At the call, a `TypeError` or a `RangeError` for a wrong count, name, dtype or shape, `CLOSED`, and
   * `WRONG_DEVICE`. The command fails with `DRIVER` if the runtime does, with `OUT_OF_MEMORY`, or with a `TypeError` or
   * a `RangeError` if a buffer of `into` turns out not to fit. An index out of range is a `RangeError` too. The stream
   * stays usable.
   * @example
   * const [logits] = await model.run(stream, [images]);
   * const scores = await stream.read(logits);
   */
  run(
    stream: Stream,
    inputs: readonly DeviceBuffer[],
    options?: ModelRunOptions,
  ): CommandResult<[DeviceBuffer, ...DeviceBuffer[]]>;
  /**
   * Queues a run whose inputs are a record by name, and resolves with a record of the outputs, which the caller closes.
   *
   * @throws As the form with an array does. A missing or unknown name is a `TypeError`.
   */
  run(stream: Stream, inputs: Readonly<NamedBuffers>, options?: ModelRunOptions): CommandResult<NamedBuffers>;
  run(stream: Stream, given: unknown, options?: ModelRunOptions): CommandResult<unknown> {
    if (this.#session.closed) throw closedError('model', 'run');
    return this.#run(stream, given, options);
  }

  /**
   * Runs the model on typed arrays, with no stream to pick and nothing to close. Calls may overlap.
   *
   * @param inputs A record by name. The arrays are copied at the call.
   * @returns The outputs by name.
   * @throws Rejects with what {@link Model.run} throws or fails with, or the signal's reason.
   * @example
   * const { logits } = await model.predict({ image: { data: pixels, shape: [1, 3, 224, 224] } });
   */
  async predict(
    inputs: Readonly<Record<string, ModelInput>>,
    options?: AbortOptions,
  ): Promise<Record<string, ModelOutput>> {
    const signal = signalOf('predict', options);
    signal?.throwIfAborted();
    if (this.closed) throw closedError('model', 'predict');
    const arrays = arraysOf(this.#signature, inputs);
    const run = (stream: Stream, buffers: NamedBuffers, signal: AbortSignal) =>
      this.#run(stream, buffers, { signal }) as CommandResult<NamedBuffers>;
    this.#predictor ??= this.#session.onCuda
      ? new DevicePredictor(this.device, run)
      : new HostPredictor(this.#session, this.#signature.outputs);
    this.#session.hold();
    try {
      return await this.#predictor.predict(arrays, signal);
    } finally {
      this.#session.release();
    }
  }

  /**
   * Does the slow first work for some shapes ahead, by running the model on zeros.
   *
   * @param shapes The shapes of one run's inputs, or an array of such sets.
   * @throws Rejects with what {@link Model.run} throws or fails with, or the signal's reason.
   * @example
   * await model.prepare([1, 8, 32].map((size) => ({ image: [size, 3, 224, 224] })));
   */
  async prepare(shapes: InputShapes | readonly InputShapes[], options?: AbortOptions): Promise<void> {
    const signal = signalOf('prepare', options);
    signal?.throwIfAborted();
    if (this.closed) throw closedError('model', 'prepare');
    const run = (stream: Stream, inputs: NamedBuffers) => this.run(stream, inputs, { signal });
    await abortable(runOnZeros(this.device, this.#signature, shapes, run), signal);
  }

  /**
   * Counts its runs, and tells what it holds on a CUDA device.
   *
   * @throws `CLOSED`.
   */
  stats(): ModelStats {
    if (this.closed) throw closedError('model', 'stats');
    return addon().modelCounters(this.#session.id);
  }

  #run(stream: Stream, given: unknown, options: ModelRunOptions | undefined): CommandResult<unknown> {
    const { device } = this.#session;
    const signature = { ...this.#signature, inputs: inputsGiven(this.#signature, given) };
    const { into, mutates, waitFor, signal } = checkOptions('run', options, RUN_OPTIONS);
    device.checkStream('run', stream);

    const inputs = buffersOf(device, 'inputs', 'input', signature.inputs, given);
    const outputs =
      into === undefined ? undefined : buffersOf(device, 'into', 'output', signature.outputs, into);
    const buffers = inputs.map(({ buffer }) => buffer);
    checkInputs(signature.inputs, buffers);
    const mutated = mutates === undefined ? [] : inputsMutated(signature.inputs, inputs, mutates);
    const unchanged = inputs.filter((input) => !mutated.includes(input));
    checkApart(unchanged, [...mutated, ...(outputs ?? [])]);
    // Files often state an output's shape for the exporter's example alone, so only the run can check that.
    for (const [i, { what, buffer }] of outputs?.entries() ?? []) {
      checkFixedParts(what, { type: signature.outputs[i]?.type, axes: undefined }, buffer);
    }

    const byName = (results: readonly DeviceBuffer[]) =>
      Object.fromEntries(signature.outputs.map(({ name }, i) => [name, results[i]]));
    return enqueueRun<object>(this.#session, signature, stream, {
      name: this.#name,
      inputs: buffers,
      mutated: mutated.map(({ buffer }) => buffer),
      into: outputs?.map(({ buffer }) => buffer),
      present: Array.isArray(given) ? (results) => [...results] : byName,
      waitFor,
      signal: checkSignal(signal),
    });
  }

  /**
   * Refuses new runs, waits for the pending ones, and frees the model. Their outputs stay open.
   *
   * @param options Its `signal` ends only the wait: the model is still freed after its last run.
   * @throws Rejects with `DEADLOCK` in a stream callback that a pending run is queued behind.
   */
  async close(options?: AbortOptions): Promise<void> {
    const signal = signalOf('close', options);
    const freeing = this.#session.free().then(() => this.#predictor?.close?.());
    await whenEnded([...this.#session.runs], signal); // Unlike the next wait, this reports a deadlock.
    await abortable(freeing, signal);
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  get description(): string {
    const count = ({ length }: readonly unknown[], noun: string) =>
      `${length} ${noun}${length === 1 ? '' : 's'}`;
    const state = this.closed ? 'closed' : `${count(this.inputs, 'input')}, ${count(this.outputs, 'output')}`;
    return `${this.#name} on ${this.device.info.id}, ${state}`;
  }
}

printAs(Model, ({ description }) => description);
