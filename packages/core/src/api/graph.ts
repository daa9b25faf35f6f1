import {
  type ArrayOf,
  assertInternal,
  checkFunction,
  closedError,
  type DType,
  INTERNAL,
  type Internal,
  pace,
  printAs,
  type ScalarOf,
  wrongType,
} from '#support';
import { Copy } from '../commands/copy.js';
import { Copy2D, type Rectangle } from '../commands/copy-2d.js';
import { Fill } from '../commands/fill.js';
import type { LaunchConfig } from '../commands/geometry.js';
import { Launch } from '../commands/launch.js';
import type { Recordable } from '../commands/operation.js';
import { Recording } from '../commands/recording.js';
import type { Device } from '../device/device.js';
import { collected } from '../driver/resource.js';
import type { Engine } from '../engine/engine.js';
import type { DeviceBuffer } from './buffer.js';
import { type CheckedArguments, Kernel, type Signature } from './kernel.js';
import { deviceOf } from './owners.js';

/**
 * Takes the commands of a graph. Each has the arguments and errors of its namesake on a stream. Each also throws a
 * `TypeError` for a leased buffer, such as a loader's batch, and `CLOSED` once the capture has ended.
 */
export interface GraphRecorder {
  /** Records a `stream.launch`. Its sizes and scalars are fixed from now on. */
  launch<S extends Signature, const A extends readonly unknown[]>(
    kernel: Kernel<S>,
    config: LaunchConfig,
    args: A & CheckedArguments<S, A>,
  ): void;
  /** Records a `stream.copy`. */
  copy<D extends DType>(dst: DeviceBuffer<D>, src: DeviceBuffer<NoInfer<D>>): void;
  /** Records a `stream.copy2D`. */
  copy2D<D extends DType>(dst: DeviceBuffer<D>, src: DeviceBuffer<NoInfer<D>>, rectangle: Rectangle): void;
  /** Records a `stream.fill`. Its value is fixed from now on. */
  fill<D extends DType>(dst: DeviceBuffer<D>, value: ScalarOf<D> | ArrayOf<D> | Uint8Array): void;
}

/** Launches, copies and fills, recorded once by `device.capture` and replayed by `stream.launchGraph`. */
export class Graph implements Disposable {
  readonly #recording: Recording;

  /** @internal */
  constructor(key: Internal, recording: Recording) {
    assertInternal(key, 'Graph', 'device.capture');
    this.#recording = recording;
    collected.register(this, recording);
  }

  /** @internal */
  static recordingOf(graph: unknown): Recording {
    if (!(graph instanceof Graph)) throw wrongType('graph', 'a Graph', graph);
    return graph.#recording;
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#recording.connection);
  }

  /** Lets go of the graph's buffers and kernels once the replays already queued have ended. */
  close(): void {
    this.#recording.close();
  }

  /** Calls {@link close}, for `using`. */
  [Symbol.dispose](): void {
    this.close();
  }
}

printAs(Graph, (graph) => {
  const { closed, operations, connection } = Graph.recordingOf(graph);
  return `${closed ? 'closed' : `${operations.length} commands`} on ${connection.info.id}`;
});

/** @internal */
export async function capture(engine: Engine, record: (recorder: GraphRecorder) => unknown): Promise<Graph> {
  const { connection } = engine;
  connection.assertUsable('capture');
  checkFunction('the recording function', record);
  const recording = new Recording(connection);
  let open = true;
  const add = (operation: Recordable) => {
    if (!open) throw closedError('recorder', 'capture');
    recording.add(operation);
  };
  try {
    const result = record({
      launch: (kernel, config, args) => add(new Launch(connection, Kernel.entryOf(kernel), config, args)),
      copy: (dst, src) => add(new Copy(connection, dst, src)),
      copy2D: (dst, src, rectangle) => add(new Copy2D(connection, dst, src, rectangle)),
      fill: (dst, value) => add(new Fill(connection, dst, value)),
    });
    if (result !== undefined) await result;
    open = false;
    await (connection.capabilities.nativeGraphs ? recording.compile(engine) : pace());
    return new Graph(INTERNAL, recording);
  } catch (error) {
    open = false;
    recording.close();
    throw error;
  }
}
