import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import { setImmediate } from '#support';

/** Something that can be waited for, as the search for deadlocks sees it. */
export interface Awaited {
  /** Whether it ends once any one of its blockers has, rather than all of them. */
  readonly needsOnlyOne?: boolean;
  /** What it is waiting for in turn, leaving out work that is sure to end. */
  blockers(): Iterable<Awaited>;
}

/** One wait that a scope's code has begun. */
export interface Wait {
  readonly target: Awaited;
  /** Ends the wait with an error. Absent if that would not let anything else go on. */
  readonly refuse: ((error: unknown) => void) | undefined;
}

const storage = new AsyncLocalStorage<readonly Scope[]>();
const NONE: readonly Scope[] = [];
const NO_WAITS: ReadonlySet<Wait> = new Set();
let running = 0;
let disableQueued = false;

/**
 * The user's code of a stream callback or a pool job, across its awaits. Knowing which one the current code belongs
 * to, and what that waits for, is what turns a wait that can never end into a DEADLOCK error.
 */
export class Scope implements Awaited {
  readonly kind: 'callback' | 'job';
  #waits: Set<Wait> | undefined = undefined;
  #active = false;

  constructor(kind: 'callback' | 'job') {
    this.kind = kind;
  }

  get active(): boolean {
    return this.#active;
  }

  get waits(): ReadonlySet<Wait> {
    return this.#waits ?? NO_WAITS;
  }

  addWait(wait: Wait): void {
    this.#waits ??= new Set();
    this.#waits.add(wait);
  }

  removeWait(wait: Wait): void {
    this.#waits?.delete(wait);
  }

  /** Calls `fn` inside this scope, which stays active until {@link end}. */
  run<T>(fn: () => T): T {
    const scopes = [...activeScopes(), this];
    this.#active = true;
    running++;
    return storage.run(scopes, fn);
  }

  /** What its code has left running is no longer taken for it. */
  end(): void {
    if (!this.#active) return;
    this.#active = false;
    this.#waits = undefined;
    if (--running > 0 || disableQueued) return;
    // Before Node 24 an enabled store slows every promise in the process, so it is on only while needed.
    disableQueued = true;
    setImmediate(() => {
      disableQueued = false;
      if (running === 0) storage.disable();
    });
  }

  *blockers(): Generator<Awaited> {
    for (const { target } of this.waits) yield target;
  }
}

/** The scopes, outermost first, that started the current code and have not ended. */
export function activeScopes(): readonly Scope[] {
  if (running === 0) return NONE;
  return storage.getStore()?.filter((scope) => scope.active) ?? NONE;
}

/** Returns a function that calls `fn` in the async context that is current now, but in the scopes of its own caller. */
export function inThisContext<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
): (...args: Args) => Result {
  const context = new AsyncResource('gpu-streams');
  return (...args) => {
    const scopes = activeScopes();
    return context.runInAsyncScope(() =>
      scopes.length > 0 ? storage.run(scopes, fn, ...args) : fn(...args),
    );
  };
}

/** The scope that a wait begun now holds up. */
export function currentScope(): Scope | undefined {
  return running === 0 ? undefined : storage.getStore()?.findLast((scope) => scope.active);
}
