import type { NativeStreamInfo } from '#native';
import { Queue } from '#support';
import { native } from '../driver.js';
import type { Command } from './command.js';
import type { Context } from './context.js';
import type { DeviceOperation } from './operation.js';
import type { StreamKind } from './stream-supply.js';

// CUDA blocks the caller once 1,021 launches or copies are pending in one hardware channel, and it spreads all
// the streams of a process over four to eight of those. So streams share one allowance, and each has a small
// reserve on top, which keeps it moving while others are stuck behind long kernels.
const MAX_LOAD = 384;
const MAX_SHARED_LOAD = 640;
const RESERVED_LOAD = 8;

/** By device id, since every opening of a device uses the same channels. */
const sharedLoads = new Map<string, { load: number }>();

/** The driver's side of a lane: its native stream, and the steps in flight there, each with a ticket. */
export class Track {
  /** The native stream, or 0 until there is one. */
  id = 0;
  /** The last ticket that the device is known to have reached. */
  reached = 0;
  /** Whether another library has the handle, and so may queue work that the lane knows nothing of. */
  exposed = false;
  readonly #context: Context;
  /** Absent for a wrapped stream. */
  readonly #kind: StreamKind | undefined;
  #info: NativeStreamInfo | undefined;
  readonly #steps = new Queue<Command>();
  readonly #loads = new Queue<number>();
  #load = 0;
  readonly #shared: { load: number };
  /** The latest ticket of each other track that this one has been told to wait for. */
  readonly #awaited = new WeakMap<Track, number>();

  /** `source` is the kind of stream to take from the supply, or the id of a wrapped one. */
  constructor(context: Context, source: StreamKind | number) {
    this.#context = context;
    this.#shared = sharedLoads.get(context.info.id) ?? { load: 0 };
    sharedLoads.set(context.info.id, this.#shared);
    if (typeof source === 'number') {
      this.id = source;
      this.exposed = true;
    } else {
      this.#kind = source;
    }
  }

  /** Waits for the driver if the supply has no stream of this kind. */
  get info(): NativeStreamInfo {
    const kind = this.#kind;
    if (!this.tryOpen() && kind)
      this.id = native.createStream(this.#context.id, kind.priority, kind.nonBlocking);
    this.#info ??= native.streamInfo(this.id);
    return this.#info;
  }

  get inFlight(): number {
    return this.#steps.length;
  }

  get full(): boolean {
    return this.#load >= (this.#shared.load < MAX_SHARED_LOAD ? MAX_LOAD : RESERVED_LOAD);
  }

  /** Whether there is a native stream, or now is. If not, {@link restock} makes another try worthwhile. */
  tryOpen(): boolean {
    if (this.id === 0 && this.#kind) {
      this.id = this.#context.streams.take(this.#kind) ?? 0;
      if (this.id !== 0) this.reached = native.poll(this.id); // Tickets run on from its earlier use.
    }
    return this.id !== 0;
  }

  async restock(): Promise<void> {
    if (this.#kind) await this.#context.streams.refill(this.#kind);
  }

  /** Makes the stream wait, on the device, for a submitted command of another lane. */
  waitFor({ lane: { track }, ticket }: Command): void {
    if (ticket <= track.reached || ticket <= (this.#awaited.get(track) ?? 0)) return;
    native.waitForTicket(this.id, track.id, ticket);
    this.#awaited.set(track, ticket);
  }

  /** Ends a step of `command` that made this many calls which take room in the driver's queue. */
  mark(command: Command, calls: number): void {
    const load = calls * this.#context.traits.entriesPerCommand;
    native.mark(this.id);
    this.#steps.push(command);
    this.#loads.push(load);
    this.#addLoad(load);
    command.ticket = this.reached + this.#steps.length;
    command.parts++;
  }

  /** Asks the driver how far the stream has come, and lands those steps. */
  poll(): void {
    if (this.#steps.length === 0) return;
    const reached = native.poll(this.id);
    while (this.reached < reached) {
      const command = this.#land();
      command.parts--;
      (command.operation as DeviceOperation).landed?.(command);
    }
  }

  /** The first ticket that anything is waiting for, or else the last. */
  nextWanted(): number {
    // A full stream is refilled when half empty, so that the device never runs dry.
    const limit = this.full ? Math.ceil(this.#steps.length / 2) : this.#steps.length;
    for (let i = 0; i < limit - 1; i++) {
      const command = this.#steps.at(i);
      const ticket = this.reached + i + 1;
      const isPiece = !command.submitted || command.ticket !== ticket;
      if (isPiece || command.listeners) return ticket;
    }
    return this.reached + limit;
  }

  /** See {@link DeviceOperation.likeness}. */
  likenessAt(ticket: number): number {
    return (this.#steps.at(ticket - this.reached - 1).operation as DeviceOperation).likeness ?? 0;
  }

  /** After a fault, nothing in flight will ever land. */
  forget(): void {
    while (this.#steps.length > 0) this.#land();
  }

  /** For a track with nothing in flight. */
  close(): void {
    if (this.id === 0) return;
    if (this.#kind && !this.exposed && !this.#context.fault)
      this.#context.streams.giveBack(this.#kind, this.id);
    else this.#context.release(this.id);
  }

  #land(): Command {
    this.reached++;
    this.#addLoad(-(this.#loads.shift() as number));
    return this.#steps.shift() as Command;
  }

  #addLoad(change: number): void {
    this.#load += change;
    this.#shared.load += change;
  }
}
