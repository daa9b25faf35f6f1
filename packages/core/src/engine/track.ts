import type { NativeStreamInfo } from '#native';
import { native } from '../driver.js';
import type { Command } from './command.js';
import type { DeviceOperation } from './operation.js';
import { Queue } from './queue.js';

/** CUDA blocks the caller once about 1,020 entries are pending in a stream. This stays well short. */
const MAX_LOAD = 768;

/** The driver's side of a lane: its native stream, and the steps in flight there, each with a ticket. */
export class Track {
  /** The last ticket that the device is known to have reached. */
  reached = 0;
  #id = 0;
  #info: NativeStreamInfo | undefined;
  readonly #create: () => number;
  readonly #steps = new Queue<Command>();
  readonly #loads = new Queue<number>();
  #load = 0;
  /** The latest ticket of each other track that this one has been told to wait for. */
  readonly #awaited = new WeakMap<Track, number>();

  constructor(create: () => number) {
    this.#create = create;
  }

  /** The native stream, made on first use. */
  get id(): number {
    if (this.#id === 0) this.open();
    return this.#id;
  }

  get info(): NativeStreamInfo {
    this.#info ??= native.streamInfo(this.id);
    return this.#info;
  }

  get exists(): boolean {
    return this.#id !== 0;
  }

  get inFlight(): number {
    return this.#steps.length;
  }

  get full(): boolean {
    return this.#load >= MAX_LOAD;
  }

  open(): void {
    this.#id = this.#create();
  }

  /** Makes the stream wait, on the device, for a submitted command of another lane. */
  waitFor({ lane: { track }, ticket }: Command): void {
    if (ticket <= track.reached || ticket <= (this.#awaited.get(track) ?? 0)) return;
    native.waitForTicket(this.id, track.id, ticket);
    this.#awaited.set(track, ticket);
  }

  /** Ends a step of `command` that put `load` entries into the driver's queue. */
  mark(command: Command, load: number): void {
    native.mark(this.id);
    this.#steps.push(command);
    this.#loads.push(load + 1);
    this.#load += load + 1;
    command.ticket = this.reached + this.#steps.length;
    command.parts++;
  }

  /** Asks the driver how far the stream has come, and lands those steps. */
  poll(): void {
    if (this.#steps.length === 0) return;
    const reached = native.poll(this.#id);
    while (this.reached < reached) {
      const command = this.#steps.shift() as Command;
      this.reached++;
      this.#load -= this.#loads.shift() as number;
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

  /** After a fault, nothing in flight will ever land. */
  forget(): void {
    while (this.#steps.shift()) this.reached++;
  }
}
