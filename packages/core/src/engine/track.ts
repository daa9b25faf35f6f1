import { now, Queue } from '#support';
import { encoder } from '../driver/encoder.js';
import { enterGate, isOnlyThreadAdmitted, isOverloaded, leaveGate } from '../driver/gate.js';
import type { Holdable } from '../driver/resource.js';
import { isRingEmpty, ringHasRoom } from '../driver/ring.js';
import {
  createStreamNow,
  describeStream,
  lastIssued,
  type NativeStreamInfo,
  pollStream,
  prepareBatching,
  type StreamKind,
  setBatching,
} from '../driver/streams.js';
import {
  countStep,
  deliverRefusals,
  detourStep,
  isThreadReady,
  postStep,
  type Route,
  refusalListeners,
  runStep,
  settleRing,
} from '../driver/submission.js';
import type { Command } from './command.js';
import type { DeviceOperation } from './operation.js';
import type { Services } from './services.js';

/** The most entries of the driver's queue that one stream takes, and how few make it nearly idle. */
const MAX_LOAD = 512;
const NEARLY_IDLE = 8;
/** An error that every poll has met for this long is as lasting as a fault. */
const MAX_POLL_FAILURE_MS = 5000;

/** A stream to take from the supply, or the id of a wrapped one. */
export type TrackSource = { kind: StreamKind; batches: boolean } | { wrapped: number };

/** Why a step cannot go: `full` until one of this track's own has ended, or `later` for a cause that is not watched. */
export type Refusal = 'full' | 'later';

/** The driver's side of a lane: its native stream, and the steps in flight there, each with a ticket. */
export class Track implements Holdable {
  readonly #services: Services;
  /** Absent for a wrapped stream. */
  readonly #kind: StreamKind | undefined;
  #id = 0;
  #info: NativeStreamInfo | undefined;
  #exposed: boolean;
  #batching: 'no' | 'wanted' | 'yes';
  #users = 1; // The lane.
  #reached = 0;
  #issued = 0;
  #full = false;
  #detoured = false;
  #failingSince = 0;
  readonly #steps = new Queue<Command>();
  readonly #loads = new Queue<number>();
  #load = 0;

  constructor(services: Services, source: TrackSource) {
    this.#services = services;
    this.#exposed = 'wrapped' in source;
    this.#batching = 'kind' in source && source.batches ? 'wanted' : 'no';
    if ('kind' in source) this.#kind = source.kind;
    else this.#attach(source.wrapped);
  }

  /** The native stream, or 0 until there is one. */
  get id(): number {
    return this.#id;
  }

  /** The last ticket that the device is known to have reached. */
  get reached(): number {
    return this.#reached;
  }

  /** The last ticket that is known to have gone to the driver. Later ones are with another thread. */
  get issued(): number {
    return this.#issued;
  }

  get inFlight(): number {
    return this.#steps.length;
  }

  /** Whether another library has the handle, and so may queue work that the lane knows nothing of. */
  get exposed(): boolean {
    return this.#exposed;
  }

  /** Whether a step is on a detour, which nothing may overtake. */
  get detoured(): boolean {
    return this.#detoured;
  }

  /** Waits for the driver if the supply has no stream of this kind. */
  get info(): NativeStreamInfo {
    const { connection } = this.#services;
    if (!this.tryOpen() && this.#kind) this.#attach(createStreamNow(connection, this.#kind));
    this.#info ??= describeStream(this.#id);
    return this.#info;
  }

  /** From now on this thread passes each step to the driver itself, so that others' calls come after it. */
  expose(): void {
    this.#exposed = true;
    settleRing();
  }

  /** Whether there is a native stream, or now is. */
  tryOpen(): boolean {
    if (this.#id === 0 && this.#kind) {
      const id = this.#services.streams.take(this.#kind);
      if (id !== undefined) this.#attach(id);
    }
    return this.#id !== 0;
  }

  /** Whether steps can be handed over. If not, {@link prepare} makes another try worthwhile. */
  get ready(): boolean {
    return (this.#id !== 0 || this.tryOpen()) && this.#batching !== 'wanted';
  }

  async prepare(): Promise<void> {
    const { streams, connection } = this.#services;
    if (!this.tryOpen()) return this.#kind && streams.refill(this.#kind);
    await prepareBatching(connection, this.#id);
    setBatching(this.#id, true);
    this.#batching = 'yes';
  }

  /**
   * Chooses the route for a step that takes so many entries of the driver's queue. Unless it refuses, {@link commit}
   * or {@link withdraw} must follow.
   */
  admit(entries: number, direct: boolean): Route | Refusal {
    const { allowance } = this.#services;
    const safe =
      this.#load < MAX_LOAD && allowance.reserve(Math.min(entries, MAX_LOAD), this.#load < NEARLY_IDLE);
    this.#full = !safe && this.#load > 0;
    if (this.#full) return 'full';
    const route = safe && (direct || entries <= MAX_LOAD) ? this.#safeRoute(direct) : this.#detour(direct);
    if (route === 'later') allowance.trim();
    return route;
  }

  /** Encodes a wait, on the device, for a submitted command of another lane. */
  encodeWait(command: Command, other: Command): void {
    const { track } = other.lane;
    if (other.retired || other.ticket <= track.#reached) return;
    command.hold(track);
    encoder.waitForTicket(track.#id, other.ticket, other.failure === undefined);
  }

  /** Hands the encoded step over. The direct route throws the driver's refusal, but the step has its ticket. */
  commit(route: Route, command: Command, entries: number): void {
    this.#steps.push(command);
    this.#loads.push(entries);
    this.#load += entries;
    this.#services.allowance.use(entries);
    const ticket = this.#reached + this.#steps.length;
    command.addStep(ticket);
    if (route === 'ring') {
      postStep(this.#id);
    } else if (route === 'detour') {
      command.include(this.#takeDetour());
    } else {
      this.#issued = ticket;
      try {
        runStep(this.#id);
      } finally {
        leaveGate();
      }
    }
  }

  /** Drops the encoded step. */
  withdraw(route: Route): void {
    encoder.take();
    if (route === 'direct') leaveGate();
    this.#services.allowance.trim();
  }

  /** Asks the driver how far the stream has come, and ends those steps. False if it could not tell. */
  poll(): boolean {
    if (this.#steps.length === 0) return true;
    let reached: number;
    try {
      reached = pollStream(this.#id);
    } catch (error) {
      this.#pollFailed(error);
      return false;
    }
    this.#failingSince = 0;
    this.#issued = lastIssued();
    deliverRefusals();
    const load = this.#load;
    while (this.#reached < reached && this.#steps.length > 0) this.#removeStep().endStep();
    if (this.#load < load && !this.#services.connection.fault)
      this.#services.allowance.release(load - this.#load);
    return true;
  }

  /** The first ticket that anything is waiting for, or else the last. */
  nextWanted(): number {
    // A full stream is refilled while it has three eighths left, so that the device never runs dry.
    const limit = this.#full ? Math.ceil((5 * this.#steps.length) / 8) : this.#steps.length;
    for (let i = 0; i < limit - 1; i++) {
      const command = this.#steps.at(i);
      const ticket = this.#reached + i + 1;
      const isPiece = !command.submitted || command.ticket !== ticket;
      if (isPiece || command.hasListeners) return ticket;
    }
    return this.#reached + limit;
  }

  operationAt(ticket: number): DeviceOperation {
    return this.#commandAt(ticket).operation as DeviceOperation;
  }

  /** After a fault, nothing in flight will ever end. */
  abandon(): void {
    this.#services.allowance.release(this.#load);
    while (this.#steps.length > 0) this.#removeStep();
  }

  /** A command that waits for one of this track's tickets keeps its native stream. */
  retain(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users > 0 || this.#id === 0) return;
    const { connection, streams } = this.#services;
    refusalListeners.delete(this.#id);
    if (!this.#kind || this.#exposed || connection.fault) {
      connection.release(this.#id);
      return;
    }
    if (this.#batching === 'yes') setBatching(this.#id, false);
    streams.giveBack(this.#kind, this.#id);
  }

  #attach(id: number): void {
    this.#id = id;
    this.#reached = this.#issued = pollStream(id); // Tickets run on from the stream's earlier use.
    if (this.#services.policy.handsOver === 'never') return;
    refusalListeners.set(id, (ticket, error) => {
      this.#services.connection.notice(error);
      if (this.#steps.length > 0) {
        const command = this.#commandAt(ticket);
        command.lane.failures.spread(command, error);
      }
      return this.#reached + this.#steps.length;
    });
  }

  /** The ring keeps the order of all steps, so while it has any, the rest follow them there. */
  #safeRoute(direct: boolean): Route | 'later' {
    const { handsOver } = this.#services.policy;
    const mayHandOver = handsOver !== 'never' && !direct && !this.#exposed;
    if (handsOver !== 'never') {
      if (mayHandOver) {
        const burst = countStep() && (this.#batching === 'yes' || isThreadReady());
        if (burst || handsOver === 'all' || !isRingEmpty()) return ringHasRoom() ? 'ring' : 'later';
      }
      if (!settleRing() || deliverRefusals()) return 'later';
    }
    if (enterGate()) return 'direct';
    return mayHandOver && isOnlyThreadAdmitted() && ringHasRoom() ? 'ring' : 'later';
  }

  #detour(direct: boolean): Route | 'later' {
    if (direct || !(isOverloaded() ? isRingEmpty() : settleRing()) || deliverRefusals()) return 'later';
    return 'detour';
  }

  async #takeDetour(): Promise<void> {
    this.#detoured = true;
    try {
      await this.#services.connection.guard(detourStep(this.#id));
    } finally {
      this.#detoured = false;
    }
  }

  #pollFailed(error: unknown): void {
    const { connection } = this.#services;
    connection.notice(error);
    this.#failingSince ||= now();
    if (now() - this.#failingSince > MAX_POLL_FAILURE_MS) connection.lose(error);
  }

  #commandAt(ticket: number): Command {
    return this.#steps.at(ticket - this.#reached - 1);
  }

  #removeStep(): Command {
    this.#reached++;
    this.#load -= this.#loads.shift() as number;
    return this.#steps.shift() as Command;
  }
}
