import { Allowance } from '../driver/allowance.js';
import type { Connection } from '../driver/connection.js';
import { Command, type Timing } from './command.js';
import { Failures } from './failures.js';
import { Lane } from './lane.js';
import type { Label, Operation } from './operation.js';
import type { Policy } from './policy.js';
import { Scheduler } from './scheduler.js';
import type { Services } from './services.js';
import { ORDINARY, StreamSupply } from './stream-supply.js';
import type { TrackSource } from './track.js';

/** What a trace calls a stream. */
export interface StreamLabel {
  readonly stream: string;
  readonly streamId: number;
}

/** Decides whether a command is timed, and takes its times. */
export type Tracer = (label: Label, stream: StreamLabel) => Timing | undefined;

/** Runs the commands of one open device: it has the lanes, and what concerns all of them. */
export class Engine implements Services {
  readonly connection: Connection;
  readonly policy: Policy;
  readonly allowance: Allowance;
  readonly scheduler = new Scheduler();
  readonly streams: StreamSupply;
  readonly failures: Failures;
  readonly #lanes = new Set<Lane>();
  #userLanes = 0;
  /** What `device.waitFor` has all new commands wait for. */
  readonly #barriers = new Set<Command>();
  #tracer: Tracer | undefined = undefined;

  constructor(connection: Connection, policy: Policy) {
    this.connection = connection;
    this.policy = policy;
    this.allowance = new Allowance(connection);
    this.streams = new StreamSupply(connection);
    this.failures = new Failures(connection.unreported);
    connection.onFault((fault) => {
      for (const lane of [...this.#lanes]) lane.abandon(fault);
    });
  }

  /** Opens the lane behind a user's stream. */
  openLane(source: TrackSource): Lane {
    const lane = this.#addLane(source);
    this.#userLanes++;
    lane.onDrained(() => this.#userLanes--);
    return lane;
  }

  /** A user's command, for the end of `lane`. It must be enqueued there before another is made. */
  createCommand(lane: Lane, operation: Operation, stream: StreamLabel): Command {
    const timing = this.#tracer && operation.label && this.#tracer(operation.label(), stream);
    const command = new Command(lane, operation, timing);
    if (this.#barriers.size > 0) for (const barrier of this.#barriers) command.dependOn(barrier);
    return command;
  }

  /** Runs one of the library's own operations on a stream of its own, where it delays nothing else. */
  aside(operation: Operation, prepare: (command: Command) => void): Command {
    const lane = this.#addLane({ kind: ORDINARY, batches: false });
    const command = new Command(lane, operation, undefined);
    prepare(command);
    lane.enqueue(command);
    lane.close();
    return command;
  }

  /** Makes every command created from now on wait for `barrier`. */
  addBarrier(barrier: Command): void {
    if (barrier.retired || this.#barriers.has(barrier)) return;
    this.#barriers.add(barrier);
    barrier.listen(() => this.#barriers.delete(barrier));
  }

  get tracing(): boolean {
    return this.#tracer !== undefined;
  }

  setTracer(tracer: Tracer | undefined): void {
    this.#tracer = tracer;
  }

  /** The last command of each lane that has any pending. */
  tails(): Command[] {
    return [...this.#lanes].flatMap((lane) => lane.last ?? []);
  }

  counts(): { liveStreams: number; liveEvents: number; pendingCommands: number } {
    let { liveEvents } = this.connection;
    let pendingCommands = 0;
    for (const lane of this.#lanes) {
      liveEvents += lane.track.inFlight;
      pendingCommands += lane.pending;
    }
    return { liveStreams: this.#userLanes, liveEvents, pendingCommands };
  }

  /** Closes every lane, and waits for what is queued there. */
  async drain(): Promise<void> {
    for (const lane of [...this.#lanes]) lane.close();
    for (const lane of this.#lanes) await new Promise<void>((resolve) => lane.onDrained(resolve));
  }

  /** Ends, with `error`, every command that has not been submitted. */
  cancelBacklogs(error: unknown): void {
    for (const lane of this.#lanes) lane.cancelBacklog(error);
  }

  #addLane(source: TrackSource): Lane {
    const lane = new Lane(this, this.failures, source);
    this.#lanes.add(lane);
    lane.onDrained(() => this.#lanes.delete(lane));
    return lane;
  }
}
