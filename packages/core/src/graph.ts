import { type ArrayOf, checkFunction, closedError, type DType, expectation, type ScalarOf } from '#support';
import { DeviceBuffer } from './buffer.js';
import type { Device } from './device.js';
import { native } from './driver.js';
import type { Context } from './engine/context.js';
import type { DeviceOperation } from './engine/operation.js';
import { collected, type Holdable, Resource } from './engine/resource.js';
import { ORDINARY } from './engine/stream-supply.js';
import type { CheckedArguments, Kernel, Signature } from './kernel.js';
import { addressOf, assertUnmapped, type Region } from './memory/allocation.js';
import { Copy } from './operations/copy.js';
import { Fill } from './operations/fill.js';
import type { LaunchConfig } from './operations/geometry.js';
import { Launch } from './operations/launch.js';
import type { Recordable, User } from './operations/recordable.js';

/** Takes the commands of a graph. Each has the arguments of its namesake on a stream. */
export interface GraphRecorder {
  launch<S extends Signature, const A extends readonly unknown[]>(
    kernel: Kernel<S>,
    config: LaunchConfig,
    args: A & CheckedArguments<S, A>,
  ): void;
  copy<D extends DType>(dst: DeviceBuffer<D>, src: DeviceBuffer<NoInfer<D>>): void;
  fill<D extends DType>(dst: DeviceBuffer<D>, value: ScalarOf<D> | ArrayOf<D> | Uint8Array): void;
}

/** Without graphs in the driver, a replay hands over this many commands at a time. */
const REPLAY_STEP = 32;

/** What a graph runs, and everything that this keeps alive. */
class Recording implements User {
  readonly operations: Recordable[] = [];
  readonly accesses = new Map<string, { region: Region; writes: boolean }>();
  readonly resource = new Resource(() => this.#dispose());
  readonly context: Context;
  nativeId = 0;
  readonly #holds = new Set<Holdable>();

  constructor(context: Context) {
    this.context = context;
  }

  add(operation: Recordable): void {
    operation.declare({ hold() {}, touch: refuseLease });
    operation.declare(this);
    this.operations.push(operation);
  }

  hold(resource: Holdable): void {
    if (this.#holds.has(resource)) return;
    this.#holds.add(resource);
    resource.retain();
  }

  touch(region: Region, writes: boolean): void {
    const { allocation, offset, byteLength } = region;
    const key = `${addressOf(region)} ${byteLength} ${writes}`;
    this.hold(allocation);
    if (this.accesses.has(key)) return;
    this.accesses.set(key, { region: { allocation, offset, byteLength }, writes });
    allocation.graphs++;
  }

  #dispose(): void {
    if (this.nativeId !== 0) this.context.discard([this.nativeId]);
    for (const { region } of this.accesses.values()) region.allocation.graphs--;
    for (const resource of this.#holds) resource.release();
    this.#holds.clear();
    this.operations.length = 0;
  }
}

function refuseLease(region: Region): void {
  if (region instanceof DeviceBuffer && region.leased) {
    throw new TypeError(
      "A graph cannot hold a leased buffer, such as a loader's batch: copy it into one of your own",
    );
  }
}

/** Launches, copies and fills, recorded once by `device.capture` and replayed by `stream.launchGraph`. */
export class Graph implements Disposable {
  /** @internal */
  readonly recording: Recording;

  /** @internal */
  constructor(recording: Recording) {
    this.recording = recording;
    collected.register(this, recording.resource);
  }

  get device(): Device {
    return this.recording.context.device;
  }

  /** Lets go of the graph's buffers and kernels once the replays already queued have ended. */
  close(): void {
    this.recording.resource.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

async function captureNatively(context: Context, operations: readonly Recordable[]): Promise<number> {
  const stream = await context.streams.acquire(ORDINARY);
  try {
    const graph = await context.callWhenFree('capture', () => {
      native.beginCapture(stream);
      for (const operation of operations) operation.issue(stream);
      return native.endCapture(stream);
    });
    context.streams.giveBack(ORDINARY, stream);
    return graph;
  } catch (error) {
    context.release(stream); // It may still be capturing.
    throw error;
  }
}

/** @internal */
export async function capture(
  context: Context,
  record: (recorder: GraphRecorder) => unknown,
): Promise<Graph> {
  context.assertUsable('capture');
  checkFunction('the recording function', record);
  const recording = new Recording(context);
  let open = true;
  const add = (operation: Recordable) => {
    if (!open) throw closedError('recorder', 'capture');
    recording.add(operation);
  };
  try {
    const result = record({
      launch: (kernel, config, args) => add(new Launch(context, kernel, config, args)),
      copy: (dst, src) => add(new Copy(context, dst, src)),
      fill: (dst, value) => add(new Fill(context, dst, value)),
    });
    if (result !== undefined) await result;
    open = false;
    if (context.capabilities.nativeGraphs) {
      recording.nativeId = await captureNatively(context, recording.operations);
      context.assertUsable('capture');
      await context.guard(native.instantiateGraph(recording.nativeId));
    }
    return new Graph(recording);
  } catch (error) {
    open = false;
    recording.resource.close();
    throw error;
  }
}

/** @internal Checks a graph, and returns one replay of it. */
export function replayOf(context: Context, graph: unknown): DeviceOperation & Pick<Recordable, 'declare'> {
  if (!(graph instanceof Graph)) throw new TypeError(expectation('graph', 'a Graph', graph));
  const { operations, accesses, resource, nativeId } = graph.recording;
  context.assertOwns(graph.recording.context, 'the graph');
  if (resource.closed) throw closedError('graph', 'launchGraph');
  for (const { region } of accesses.values()) assertUnmapped(region, "one of the graph's buffers");

  let next = 0;
  return {
    load: Math.min(operations.length, REPLAY_STEP),
    declare(user) {
      user.hold(resource);
      for (const { region, writes } of accesses.values()) user.touch(region, writes);
    },
    issue(stream) {
      if (nativeId !== 0) {
        native.launchGraph(stream, nativeId);
        return 'done';
      }
      for (const operation of operations.slice(next, next + REPLAY_STEP)) operation.issue(stream);
      next += REPLAY_STEP;
      return next < operations.length ? 'more' : 'done';
    },
    label: () => ({ kind: 'graph', name: 'graph' }),
  };
}
