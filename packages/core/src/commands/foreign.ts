import { now, setImmediate } from '#support';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import { runRecords } from '../driver/submission.js';
import type { Command } from '../engine/command.js';
import type { Label, Step } from '../engine/operation.js';
import { touch } from '../memory/allocation.js';
import { Access, type BufferLists } from './access.js';
import { checkBuffer } from './arguments.js';
import type { DeviceCommand, User } from './operation.js';
import { inScope } from './user-code.js';

/** The longest that the event loop is kept turning for one job. */
const MAX_AWAKE_MS = 3;

/** Where a foreign call puts its work. */
export interface ForeignTarget {
  /** The device's id in the addon. */
  readonly device: number;
  /** The `CUstream` or `cl_command_queue`. */
  readonly stream: bigint;
  /** Makes the command the writer of a new buffer, made with `zero: false`. Only for the time until the call's promise settles. */
  produce(buffer: unknown): void;
  /** For a call that `skipsScope`: runs `task`, whose waits for other commands are then checked for deadlocks. */
  inScope(task: () => Promise<unknown>): Promise<void>;
  /**
   * Keeps the event loop from sleeping until a short job settles, where the device's waits may poll. A thread that has
   * slept takes some hundreds of microseconds to wake and to regain its speed.
   */
  stayAwakeFor(job: Promise<unknown>): void;
}

/** A call into another library that may hold its caller for long, and so runs on a native thread. */
export interface ForeignCall extends BufferLists {
  /** As traces show it. */
  readonly name: string;
  /** `stream` starts once earlier work has reached the driver, and `host` once that has ended. */
  readonly where: 'stream' | 'host';
  /** About how many launches it makes. 16 by default. */
  readonly load?: number | undefined;
  /** Equal, and not 0, for calls whose work on the device is likely to take equally long. */
  readonly likeness?: number | undefined;
  /** How long a wait for that work is worth polling through. */
  readonly pollMs?: number | undefined;
  /** Says that `start` waits for other commands only through `inScope`. A scope slows every promise while it lasts. */
  readonly skipsScope?: boolean;
  /** Starts the call, and settles when it is over. Until this returns, the buffers give their pointers even if closed. */
  start(target: ForeignTarget): Promise<unknown>;
  /** Called once, as the command retires, however it ended. It must not throw. */
  end?(failure: { readonly error: unknown } | undefined): void;
}

/**
 * A foreign call as a command. Its first step has only the waits for other streams. The stream's later commands then
 * stay in the backlog until the call is over, and a second step marks the end of what it has enqueued.
 */
export class Foreign implements DeviceCommand {
  readonly name: string;
  readonly direct = true;
  readonly #call: ForeignCall;
  readonly #access: Access;
  readonly #start: (command: Command, target: ForeignTarget) => Promise<unknown>;
  #phase: 'new' | 'waiting' | 'calling' | 'over' = 'new';

  constructor(connection: Connection, call: ForeignCall) {
    this.name = call.name;
    this.#call = call;
    this.#access = new Access(connection, call);
    const start = (target: ForeignTarget) => this.#access.lend(() => call.start(target));
    if (call.skipsScope) {
      this.#start = (_, target) => start(target);
    } else {
      const scoped = inScope(start);
      this.#start = (command, target) => command.perform((scope) => scoped(scope, target));
    }
  }

  get load(): number {
    return this.#phase === 'over' ? (this.#call.load ?? 16) : 0;
  }

  /** The first step ends at once, and must not be taken for a measure of the second. */
  get likeness(): number {
    return this.#phase === 'over' ? (this.#call.likeness ?? 0) : 0;
  }

  get pollMs(): number | undefined {
    return this.#call.pollMs;
  }

  /** Once the call has begun, its work must be marked whatever happens, or its buffers would be let go under it. */
  get essential(): boolean {
    return this.#phase === 'calling' || this.#phase === 'over';
  }

  declare(user: User): void {
    this.#access.declare(user);
  }

  issue(_encoder: Encoder, command: Command): Step {
    if (this.#phase !== 'new') return this.#phase === 'over' ? 'done' : 'wait';
    runRecords(command.lane.track.id);
    if (this.#call.where === 'stream') this.#begin(command);
    else this.#phase = 'waiting';
    return 'more';
  }

  stepEnded(command: Command): void {
    if (this.#phase === 'waiting' && !command.failure) this.#begin(command);
  }

  end({ failure }: Command): void {
    this.#call.end?.(failure);
  }

  label(): Label {
    return { kind: 'external', name: this.name };
  }

  #begin(command: Command): void {
    const { track, services } = command.lane;
    const access = this.#access;
    const target: ForeignTarget = {
      device: services.connection.id,
      stream: track.info.handle,
      produce(buffer) {
        const view = checkBuffer(services.connection, 'the buffer produced', buffer);
        if (command.retired) return;
        touch(command, view, true);
        access.addOverwritten(view);
      },
      inScope: (task) => command.perform((scope) => scope.run(task)),
      stayAwakeFor(job) {
        if (services.policy.wait !== 'sleep') keepTurning(job);
      },
    };
    const call = async () => {
      await undefined; // The step that began this is handed over first.
      try {
        await services.connection.guard(this.#start(command, target));
      } finally {
        this.#phase = 'over';
      }
    };
    this.#phase = 'calling';
    command.include(call());
  }
}

function keepTurning(job: Promise<unknown>): void {
  let until = now() + MAX_AWAKE_MS;
  const stop = () => {
    until = 0;
  };
  const turn = () => {
    if (now() < until) setImmediate(turn);
  };
  job.then(stop, stop);
  turn();
}
