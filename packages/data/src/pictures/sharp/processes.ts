import { randomInt } from 'node:crypto';
import { Socket } from 'node:net';
import { availableParallelism } from 'node:os';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { addon } from '#native';
import { closedError, GpuError, limitConcurrency } from '#support';
import type { Recipe } from '../options.js';
import type { Greeting, Reply, Task } from './protocol.js';

/** A process that has had nothing to do for this long ends, so that a loader that was never closed leaves none. */
const IDLE_MS = 30_000;

const ENVIRONMENT = {
  // The parent's debugger, hooks and heap size are not meant for these.
  NODE_OPTIONS: '',
  UV_THREADPOOL_SIZE: '1',
  // Each picture's memory is kept for the next, where the allocator would return it and fault it in again.
  MALLOC_MMAP_THRESHOLD_: String(2 ** 24),
  MALLOC_TRIM_THRESHOLD_: String(2 ** 26),
};

/** One decoding process. It keeps the event loop alive only while it is listened to. */
class Child {
  readonly #socket: Socket;
  #listener: ((line: string | undefined) => void) | undefined;

  constructor(fd: number) {
    const socket = new Socket({ fd });
    this.#socket = socket;
    socket.on('close', () => this.#listener?.(undefined));
    socket.setTimeout(IDLE_MS, () => this.#listener ?? socket.destroy());
    // An error closes the socket, which is all that there is to know.
    createInterface({ input: socket.on('error', () => {}) })
      .on('error', () => {})
      .on('line', (line) => this.#listener?.(line));
  }

  get hasEnded(): boolean {
    return this.#socket.destroyed;
  }

  /** The next message, or undefined if the process ends first. */
  async ask<Answer>(task?: Task): Promise<Answer | undefined> {
    if (this.hasEnded) return undefined;
    if (task) this.#socket.write(`${JSON.stringify(task)}\n`);
    this.#socket.ref();
    const line = await new Promise<string | undefined>((resolve) => {
      this.#listener = resolve;
    });
    this.#listener = undefined;
    this.#socket.unref();
    return line?.endsWith('}') ? JSON.parse(line) : undefined;
  }

  end(): void {
    this.#socket.destroy();
  }
}

interface Seat {
  core: number | undefined;
  child?: Child;
}

/**
 * Processes that run sharp, each started when it is first needed.
 *
 * In one process sharp does not scale: libvips hands every strip of a picture from thread to thread under locks that
 * all pictures share, and on 16 cores gave 500 resized pictures a second. It would also take the application's libuv pool.
 */
export class Processes {
  readonly count: number;
  readonly #recipe: Recipe;
  readonly #arena: number;
  readonly #seats: readonly Seat[];
  readonly #vacant: Seat[];
  readonly #inTurn: ReturnType<typeof limitConcurrency>;
  readonly #starting = new Set<Promise<number>>();
  #isClosed = false;

  constructor(recipe: Recipe, most: number, arena: number) {
    const cores = availableParallelism();
    this.count = Math.min(most, cores);
    this.#recipe = recipe;
    this.#arena = arena;
    // Handing a strip to a thread on the same core costs far less than waking another core. Fewer processes than
    // cores are left to the scheduler, which knows what else is running.
    const firstCore = randomInt(2 ** 16);
    this.#seats = Array.from({ length: this.count }, (_, i) => ({
      core: this.count === cores ? firstCore + i : undefined,
    }));
    this.#vacant = [...this.#seats];
    this.#inTurn = limitConcurrency(this.count);
  }

  /**
   * For each picture, why it is broken, or null. It is undefined if the process died meanwhile.
   *
   * @param name - What to call the first picture if sharp is missing.
   */
  run(task: Task, name: string, signal: AbortSignal): Promise<(string | null)[] | undefined> {
    return this.#inTurn(async () => {
      signal.throwIfAborted();
      const seat = this.#vacant.pop() as Seat;
      try {
        const child = seat.child?.hasEnded === false ? seat.child : await this.#start(seat, name);
        const reply = await child.ask<Reply>(task);
        if (reply && 'fault' in reply)
          throw new GpuError('OUT_OF_MEMORY', `Cannot decode ${name}: ${reply.fault}`, {
            operation: 'decode',
          });
        return reply?.failures;
      } finally {
        this.#vacant.push(seat);
      }
    });
  }

  /** Ends the processes. It resolves once none is being started with the arena's descriptor. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const { child } of this.#seats) child?.end();
    await Promise.allSettled(this.#starting);
  }

  async #start(seat: Seat, name: string): Promise<Child> {
    if (this.#isClosed) throw closedError('loader');
    const main = fileURLToPath(new URL('./process-main.js', import.meta.url));
    const command = [process.execPath, main, JSON.stringify(this.#recipe), String(seat.core ?? '')];
    const variables = Object.entries({ ...process.env, ...ENVIRONMENT }).map((entry) => entry.join('='));
    const starting = addon().startProcess(command, variables, this.#arena);
    this.#starting.add(starting);
    const child = new Child(await starting.finally(() => this.#starting.delete(starting)));
    seat.child = child;
    if (this.#isClosed) child.end();
    const greeting = await child.ask<Greeting>();
    if (greeting && greeting.missing === undefined) return child;
    child.end();
    const cause = greeting?.missing?.split('\n')[0];
    const message = greeting
      ? `Decoding ${name} needs the package sharp; install it with "npm install sharp". (${cause})`
      : `The process that was to decode ${name} ended as it started`;
    throw new GpuError('UNSUPPORTED', message, { operation: 'decode' });
  }
}
