import type { NativeDevice } from '#native';
import { closedError, GpuError, isGpuError, sleep } from '#support';
import { native } from './addon.js';
import { type Capabilities, capabilitiesOf, type DeviceInfo } from './device-info.js';
import { RETRY_MS, whenDriverFree } from './gate.js';
import { settleRing } from './submission.js';
import { UnreportedErrors } from './unreported.js';

/** Unloading a program waits for every running kernel, so closed ones are gathered and unloaded together. */
const MAX_DISCARDED = 256;

/**
 * One opening of a device in the addon: whether it can still be used, and the lifetime of its native objects.
 * It is `open`, then `closing` while its queued work ends, and then `freed`. It may fault at any time before that.
 */
export class Connection {
  readonly id: number;
  readonly info: DeviceInfo;
  readonly traits: NativeDevice;
  readonly capabilities: Capabilities;
  readonly unreported = new UnreportedErrors();
  #state: 'open' | 'closing' | 'freed' = 'open';
  #fault: GpuError | undefined = undefined;
  readonly #faultListeners = new Set<(error: GpuError) => void>();
  readonly #tasks = new Set<Promise<unknown>>();
  #discarded: number[] = [];
  readonly #events = new Set<number>();

  constructor(info: DeviceInfo, traits: NativeDevice) {
    this.id = traits.id;
    this.info = info;
    this.traits = traits;
    this.capabilities = capabilitiesOf(info, traits);
  }

  get closed(): boolean {
    return this.#state !== 'open';
  }

  /** Once true, every native id of this device is void, and may already name something else. */
  get freed(): boolean {
    return this.#state === 'freed';
  }

  get fault(): GpuError | undefined {
    return this.#fault;
  }

  /** The native events outside the streams' own pool. */
  get liveEvents(): number {
    return this.freed ? 0 : this.#events.size;
  }

  assertUsable(operation: string): void {
    if (this.#state !== 'open') throw closedError('device', operation);
    this.throwIfLost();
  }

  throwIfLost(): void {
    if (this.#fault) throw this.unreported.report(this.#fault);
  }

  assertOwns(owner: Connection, name: string): void {
    if (owner === this) return;
    const other = owner.info.id === this.info.id ? `another opening of ${owner.info.id}` : owner.info.id;
    throw new GpuError(
      'WRONG_DEVICE',
      `Expected ${name} to belong to ${this.info.id}, but it belongs to ${other}`,
    );
  }

  /** Calls `listener` if the device faults, until the returned function is called. */
  onFault(listener: (error: GpuError) => void): () => void {
    this.#faultListeners.add(listener);
    return () => this.#faultListeners.delete(listener);
  }

  /** The device can no longer be trusted to finish anything. */
  lose(cause: unknown): void {
    if (this.#fault) return;
    const { message, operation, driverError } = cause as GpuError;
    const fault = isGpuError(cause, 'DEVICE_FAULT')
      ? cause
      : new GpuError('DEVICE_FAULT', `The device was lost: ${message}`, { operation, driverError, cause });
    this.#fault = fault;
    this.unreported.add(fault);
    for (const listener of this.#faultListeners) listener(fault);
  }

  /** Loses the device if `error` is a fault. Any other error concerns only the call that met it. */
  notice(error: unknown): void {
    if (isGpuError(error, 'DEVICE_FAULT')) this.lose(error);
  }

  /** Makes a driver call outside any command, and notices a fault that it runs into. */
  call<T>(fn: () => T): T {
    try {
      return fn();
    } catch (error) {
      this.notice(error);
      throw this.unreported.report(error);
    }
  }

  /** The same, as soon as the driver is free. */
  callWhenFree<T>(operation: string, fn: () => T): Promise<T> {
    return new Promise((resolve, reject) => {
      whenDriverFree(() => {
        try {
          if (this.freed) throw closedError('device', operation);
          resolve(this.call(fn));
        } catch (error) {
          reject(error);
        }
      });
    });
  }

  /** Keeps the device from being freed under a task of another thread. */
  guard<T>(task: Promise<T>): Promise<T> {
    this.#tasks.add(task);
    task.then(
      () => this.#tasks.delete(task),
      (error) => {
        this.#tasks.delete(task);
        this.notice(error);
        this.unreported.report(error);
      },
    );
    return task;
  }

  /** Counts a new native event until it is released. */
  addEvent(id: number): number {
    this.#events.add(id);
    return id;
  }

  /** Destroys a native stream or event. */
  release(id: number): void {
    this.#events.delete(id);
    whenDriverFree(() => {
      if (this.#mayDestroy) native.release(id);
    });
  }

  /** Gives up native objects whose destruction is slow. */
  discard(ids: readonly number[]): void {
    this.#discarded.push(...ids);
    if (this.#discarded.length > MAX_DISCARDED) void this.destroy([]);
  }

  /** Destroys these native objects, and those discarded so far, off the JavaScript thread. */
  async destroy(ids: readonly number[]): Promise<void> {
    const all = this.#discarded.concat(ids);
    this.#discarded = [];
    if (all.length > 0 && this.#mayDestroy) await this.guard(native.releaseAsync(all));
  }

  /** Refuses new work from now on. */
  beginClose(): void {
    if (this.#state === 'open') this.#state = 'closing';
  }

  /** Waits for the other threads, calls `beforeFree`, and destroys every native object of this device. */
  async free(beforeFree: () => void): Promise<void> {
    if (this.#fault) while (!settleRing()) await sleep(RETRY_MS);
    while (this.#tasks.size > 0) await Promise.allSettled(this.#tasks);
    beforeFree();
    this.#state = 'freed';
    await native.closeDevice(this.id);
  }

  /** A fault ends commands whose steps another thread may still be reading, so their objects stay until the close. */
  get #mayDestroy(): boolean {
    return !this.freed && !this.#fault;
  }
}
