import type { CommandResult, DeviceBuffer, Stream } from 'gpu-streams';
import { callForeign, declaredAddress, type ForeignTarget } from '#foreign';
import { addon, type NativeLayout, type NativeOutputs, type NativeTensor } from '#native';
import { soon } from '#support';
import { elementTypeOf, outputTypeOf } from './element-types.js';
import type { ModelRunOptions } from './options.js';
import type { Session } from './session.js';
import { checkFixedParts, type InputPort, type Port, type Signature, stridesOf } from './signature.js';

/** About how many kernels a run launches, so that a stream lets only a few runs into the driver's bounded queue. */
const LAUNCHES = 256;
/** A replay that ends this soon would take a quarter longer if the event loop had to wake for it. */
const POLL_MS = 1;
const ROW_MAJOR: readonly number[] = [];

/** A run whose arguments have been checked. */
export interface RunRequest<Result> extends Pick<ModelRunOptions, 'waitFor' | 'signal'> {
  /** As traces show it. */
  name: string;
  inputs: readonly DeviceBuffer[];
  /** Those of the inputs that the model may change. */
  mutated: readonly DeviceBuffer[];
  into: readonly DeviceBuffer[] | undefined;
  /** Gives the outputs the form that the caller wants. */
  present(outputs: readonly DeviceBuffer[]): Result;
}

/**
 * Queues a run as a command.
 *
 * Only a run tells its outputs' shapes. So the first with some input shapes takes two calls: one to run the model, and
 * one to copy its outputs into buffers made for them. Later runs expect the same outputs, and take one.
 */
export function enqueueRun<Result>(
  session: Session,
  signature: Signature,
  stream: Stream,
  request: RunRequest<Result>,
): CommandResult<Result> {
  const { name, inputs, mutated, into, present, waitFor, signal } = request;
  const run = new Run(session, signature, stream, request);
  const result = callForeign(
    stream,
    {
      name,
      reads: inputs,
      writes: mutated,
      overwrites: into,
      where: session.onCuda ? 'stream' : 'host',
      load: session.onCuda ? LAUNCHES : 1,
      likeness: inputs.reduce((hash, { length }) => (31 * hash + length) | 0, session.id),
      pollMs: session.onCuda ? POLL_MS : undefined,
      skipsScope: true,
      async start(target) {
        const isWanted = into !== undefined || mutated.length > 0 || !signal?.aborted;
        return present(isWanted ? await run.perform(target) : []);
      },
      discard: () => run.closeNewBuffers(),
      end() {
        // A skipped command may end before it has been returned.
        soon(() => {
          session.runs.delete(result.event);
          session.release();
        });
      },
    },
    { waitFor, signal },
  );
  session.runs.add(result.event);
  session.hold();
  return result;
}

class Run {
  readonly #session: Session;
  readonly #ports: readonly Port[];
  readonly #stream: Stream;
  readonly #inputs: NativeTensor[];
  readonly #into: readonly DeviceBuffer[] | undefined;
  #newBuffers: DeviceBuffer[] = [];

  constructor(
    session: Session,
    signature: Signature,
    stream: Stream,
    { inputs, mutated, into }: RunRequest<unknown>,
  ) {
    this.#session = session;
    this.#ports = signature.outputs;
    this.#stream = stream;
    this.#into = into;
    this.#inputs = inputs.map((buffer, i) => {
      const { type, position, memoryOrder } = signature.inputs[i] as InputPort;
      const tensor = tensorOf(buffer, type[session.format], position);
      tensor.isUpdated = mutated.includes(buffer);
      if (memoryOrder) tensor.modelStrides = stridesOf(buffer.shape, memoryOrder);
      return tensor;
    });
  }

  /** Resolves with the outputs once the run has been computed, or on CUDA enqueued. */
  async perform(command: ForeignTarget): Promise<readonly DeviceBuffer[]> {
    const session = this.#session;
    const shapes = this.#inputs.map(({ shape }) => shape.join('x')).join();
    const isNew = !session.hasRun(shapes);
    session.hold(); // After a fault, the command ends before this does.
    try {
      const predicted = session.predict(shapes);
      // A prediction may be wrong, so only what the run really gives can be a reason to fail it.
      const expected = predicted
        ? (this.#targetsAtOnce(predicted, command) ??
          (await this.#targetsFor(predicted, command).catch(() => [])))
        : [];
      // When runs queue up for the model's thread, it has work while this one wakes. Otherwise that time is lost.
      const isUrgent = session.onCuda && !isNew && session.idle;
      const running = session.run(command.stream, this.#inputs, expected, isNew);
      if (isUrgent) command.stayAwakeFor(running);
      const held = await running;
      if (held) {
        session.learn(shapes, held.layouts);
        await this.#deliver(held, command);
      }
      return this.#into ?? this.#newBuffers;
    } catch (error) {
      this.closeNewBuffers();
      throw error;
    } finally {
      session.release();
    }
  }

  closeNewBuffers(): void {
    for (const buffer of this.#newBuffers) buffer.close();
    this.#newBuffers = [];
  }

  async #deliver({ handle, layouts }: NativeOutputs, command: ForeignTarget): Promise<void> {
    let targets: NativeTensor[] = [];
    try {
      targets = await this.#targetsFor(layouts, command);
    } finally {
      await addon().deliverOutputs(handle, targets);
    }
  }

  /** As `#targetsFor`, if that would neither wait nor fail. A small run has no time for promises. */
  #targetsAtOnce(layouts: readonly NativeLayout[], command: ForeignTarget): NativeTensor[] | undefined {
    const tensors: NativeTensor[] = [];
    for (const [i, { type: code, shape }] of layouts.entries()) {
      const dtype = elementTypeOf(this.#session.format, code)?.dtype;
      const target =
        this.#into?.[i] ?? (dtype && this.#adopt(this.#session.device.allocIdle(dtype, shape), command));
      if (!target || target.dtype !== dtype || target.shape.join() !== shape.join()) return undefined;
      tensors.push(tensorOf(target, code, i));
    }
    return tensors;
  }

  /** Checks the caller's buffers against these outputs, or else makes new ones. */
  async #targetsFor(layouts: readonly NativeLayout[], command: ForeignTarget): Promise<NativeTensor[]> {
    this.closeNewBuffers();
    for (const [i, layout] of layouts.entries()) {
      const { name } = this.#ports[i] as Port;
      const type = outputTypeOf(this.#session.format, layout.type, name);
      const given = this.#into?.[i];
      const allocate = async () =>
        this.#adopt(await this.#stream.device.allocAsync(type.dtype, layout.shape, { zero: false }), command);
      if (given) checkFixedParts(`output ${name}`, { type, axes: [...layout.shape] }, given);
      else await command.inScope(allocate);
    }
    return (this.#into ?? this.#newBuffers).map((target, i) =>
      tensorOf(target, (layouts[i] as NativeLayout).type, i),
    );
  }

  #adopt(buffer: DeviceBuffer | undefined, command: ForeignTarget): DeviceBuffer | undefined {
    if (!buffer) return undefined;
    this.#newBuffers.push(buffer);
    command.produce(buffer);
    return buffer;
  }
}

function tensorOf(buffer: DeviceBuffer, type: number, port: number): NativeTensor {
  const pointer = declaredAddress(buffer);
  return {
    type,
    shape: buffer.shape,
    pointer,
    bytes: buffer.byteLength,
    modelStrides: ROW_MAJOR,
    port,
    isUpdated: false,
  };
}
