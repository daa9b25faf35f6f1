import { randomInt } from 'node:crypto';
import { Socket } from 'node:net';
import { availableParallelism } from 'node:os';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { addon } from '#native';
import { closedError, GpuError, type LimitFunction, limitConcurrency } from '#support';
import type { Greeting, Task } from './protocol.js';

/** A process that has had nothing to do for this long ends, and gives its memory back. */
const IDLE_MS = 30_000;

const ENVIRONMENT = {
  // The parent's debugger, hooks and heap size are not meant for these.
  NODE_OPTIONS: '',
  // Reading certificates would add a third to their start.
  NODE_EXTRA_CA_CERTS: '',
  UV_THREADPOOL_SIZE: '1',
  // Each picture's memory is kept for the next, where the allocator would return it and fault it in again.
  MALLOC_MMAP_THRESHOLD_: String(2 ** 24),
  MALLOC_TRIM_THRESHOLD_: String(2 ** 26),
};

/** More than a task's pictures and samples can take. Only the pages that are written take memory. */
const AREA_BYTES = 2 ** 36;

/** One decoding process, and the file in memory that it shares. It keeps the event loop alive only while it is asked. */
export class Child {
  readonly memory = addon().createMemoryFile();
  /** The file has two areas, so that the process can go on in one while the other's samples are being read. */
  readonly #reads: [Promise<unknown>, Promise<unknown>] = [Promise.resolve(), Promise.resolve()];
  #area = 0;
  /** Tasks and reads that need the file, whatever becomes of the process. */
  #users = 1;
  #hasEnded = false;
  #socket: Socket | undefined;
  #listener: ((line: string | undefined) => void) | undefined;

  async start(core: number | undefined): Promise<Greeting | undefined> {
    const main = fileURLToPath(new URL('./process-main.js', import.meta.url));
    const variables = Object.entries({ ...process.env, ...ENVIRONMENT }).map((entry) => entry.join('='));
    const fd = await addon().startProcess(
      [process.execPath, main, String(core ?? '')],
      variables,
      this.memory.fd,
    );
    const socket = new Socket({ fd });
    this.#socket = socket;
    socket.on('close', () => this.end());
    socket.setTimeout(IDLE_MS, () => this.#users > 0 || this.end());
    // An error closes the socket, which is all that there is to know.
    createInterface({ input: socket.on('error', () => {}) })
      .on('error', () => {})
      .on('line', (line) => this.#listener?.(line));
    if (this.#hasEnded) socket.destroy();
    return this.ask();
  }

  /** Takes it for one task, unless it has ended. */
  acquire(): boolean {
    if (!this.#hasEnded) this.#users++;
    return !this.#hasEnded;
  }

  release(): void {
    if (--this.#users === 0 && this.#hasEnded) addon().closeMemoryFile(this.memory.id);
  }

  /** Resolves with where the next task's area starts, once that is free. */
  async nextArea(): Promise<number> {
    this.#area ^= 1;
    await this.#reads[this.#area];
    return this.#area * AREA_BYTES;
  }

  /** Keeps the latest area until `reading` has settled. */
  keepAreaFor(reading: Promise<unknown>): void {
    const release = () => this.release();
    this.#users++;
    this.#reads[this.#area] = reading.then(release, release);
  }

  /** The next message, or undefined if the process ends first. */
  async ask<Answer>(task?: Task): Promise<Answer | undefined> {
    if (this.#hasEnded) return undefined;
    if (task) this.#socket?.write(`${JSON.stringify(task)}\n`);
    this.#socket?.ref();
    const line = await new Promise<string | undefined>((resolve) => {
      this.#listener = resolve;
    });
    this.#socket?.unref();
    return line?.endsWith('}') ? JSON.parse(line) : undefined;
  }

  end(): void {
    // The file is closed first, so that it is the process that frees its pages, and not the event loop.
    if (!this.#hasEnded && this.#users === 0) addon().closeMemoryFile(this.memory.id);
    this.#hasEnded = true;
    this.#socket?.destroy();
    this.#listener?.(undefined);
  }
}

interface Slot {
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
  readonly #slots: readonly Slot[];
  readonly #vacant: Slot[];
  readonly #inTurn: LimitFunction;
  #isClosed = false;

  constructor(most: number) {
    const cores = availableParallelism();
    this.count = Math.min(most, cores);
    // Handing a strip to a thread on the same core costs far less than waking another core. Fewer processes than
    // cores are left to the scheduler, which knows what else is running.
    const firstCore = randomInt(2 ** 16);
    this.#slots = Array.from({ length: this.count }, (_, i) => ({
      core: this.count === cores ? firstCore + i : undefined,
    }));
    this.#vacant = [...this.#slots];
    this.#inTurn = limitConcurrency(this.count);
  }

  /** Gives `work` a process to itself. `name` is what to call the picture if sharp is missing. */
  use<T>(
    name: () => string,
    signal: AbortSignal | undefined,
    work: (child: Child) => Promise<T>,
  ): Promise<T> {
    return this.#inTurn(async () => {
      signal?.throwIfAborted();
      if (this.#isClosed) throw closedError('decoder');
      const slot = this.#vacant.pop() as Slot;
      try {
        return await work(slot.child?.acquire() ? slot.child : await start(slot, name));
      } finally {
        slot.child?.release();
        this.#vacant.push(slot);
      }
    });
  }

  /** Ends the processes, and with them the waits for their replies. */
  close(): void {
    this.#isClosed = true;
    for (const { child } of this.#slots) child?.end();
  }
}

async function start(slot: Slot, name: () => string): Promise<Child> {
  const child = new Child();
  slot.child = child;
  let greeting: Greeting | undefined;
  try {
    greeting = await child.start(slot.core);
  } finally {
    if (!greeting || greeting.missing !== undefined) child.end();
  }
  if (!greeting)
    throw new GpuError('UNSUPPORTED', `The process that was to decode ${name()} ended as it started`);
  if (greeting.missing === undefined) return child;
  const reason = `Decoding ${name()} needs the package sharp (${greeting.missing.split('\n')[0]})`;
  throw new GpuError('UNSUPPORTED', reason, { operation: 'decode', remedy: 'Run "npm install sharp"' });
}
