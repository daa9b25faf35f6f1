import type { NativeDevice } from '#native';
import { closedError, GpuError, isGpuError } from '#support';
import type { Device } from '../device.js';
import type { Capabilities, DeviceInfo, WaitMode } from '../device-info.js';
import { native } from '../driver.js';
import { Memory } from '../memory/memory.js';
import { Staging } from '../memory/staging.js';
import type { Tracer } from '../trace/tracer.js';
import { Command } from './command.js';
import { Failures } from './failures.js';
import { Lane } from './lane.js';
import type { Operation } from './operation.js';
import { Scheduler } from './scheduler.js';
import { ORDINARY, StreamSupply } from './stream-supply.js';

export interface ContextSettings {
  info: DeviceInfo;
  traits: NativeDevice;
  capabilities: Capabilities;
  wait: WaitMode;
  memoryLimit: number;
}

/** Unloading a program waits for every running kernel, so closed ones are gathered and unloaded together. */
const MAX_DISCARDED = 256;

/** Everything that the objects of one open device share. */
export class Context {
  readonly device: Device;
  readonly id: number;
  readonly info: DeviceInfo;
  readonly traits: NativeDevice;
  readonly capabilities: Capabilities;
  readonly wait: WaitMode;
  readonly lanes = new Set<Lane>();
  readonly scheduler = new Scheduler();
  readonly failures = new Failures();
  readonly memory: Memory;
  readonly streams = new StreamSupply(this);
  readonly staging = new Staging(this);
  readonly onFault = new Set<(error: GpuError) => void>();
  /** What `device.waitFor` has all new commands wait for. */
  barriers: Command[] = [];
  tracer: Tracer | undefined;
  liveStreams = 0;
  /** Native events outside the lanes' own. */
  liveEvents = 0;
  fault: GpuError | undefined;
  closed = false;
  /** Once set, every native id of this device is void, and may already name something else. */
  freed = false;
  readonly #tasks = new Set<Promise<unknown>>();
  #discarded: number[] = [];

  constructor(device: Device, { info, traits, capabilities, wait, memoryLimit }: ContextSettings) {
    this.device = device;
    this.id = traits.id;
    this.info = info;
    this.traits = traits;
    this.capabilities = capabilities;
    this.wait = wait;
    this.memory = new Memory(this, memoryLimit);
  }

  assertUsable(operation: string): void {
    if (this.closed) throw closedError('device', operation);
    if (this.fault) throw this.fault;
  }

  assertOwns(owner: Context, name: string): void {
    if (owner === this) return;
    const other = owner.info.id === this.info.id ? `another opening of ${owner.info.id}` : owner.info.id;
    throw new GpuError(
      'WRONG_DEVICE',
      `Expected ${name} to belong to ${this.info.id}, but it belongs to ${other}`,
    );
  }

  /** Makes a driver call outside any command, and notices a fault that it runs into. */
  call<T>(fn: () => T): T {
    try {
      return fn();
    } catch (error) {
      if (isGpuError(error, 'DEVICE_FAULT')) this.lose(error);
      throw error;
    }
  }

  /** The same, as soon as the driver is free. */
  callWhenFree<T>(operation: string, fn: () => T): Promise<T> {
    return new Promise((resolve, reject) => {
      this.scheduler.whenDriverFree(() => {
        try {
          if (this.freed) throw closedError('device', operation);
          resolve(this.call(fn));
        } catch (error) {
          reject(error);
        }
      });
    });
  }

  /** Keeps the device from being freed under a task of the thread pool. */
  guard<T>(task: Promise<T>): Promise<T> {
    this.#tasks.add(task);
    task.then(
      () => this.#tasks.delete(task),
      (error) => {
        this.#tasks.delete(task);
        if (isGpuError(error, 'DEVICE_FAULT')) this.lose(error);
      },
    );
    return task;
  }

  /** Runs one operation on a stream of its own, where it delays nothing else. */
  aside(operation: Operation, prepare?: (command: Command) => void): Command {
    const lane = new Lane(this, ORDINARY);
    const command = new Command(lane, operation);
    prepare?.(command);
    lane.enqueue(command);
    lane.close();
    return command;
  }

  /** Counts a user's stream until it has drained. */
  countStream(lane: Lane): void {
    this.liveStreams++;
    lane.onDrained.add(() => this.liveStreams--);
  }

  /** The last command of each lane that has any pending. */
  tails(): Command[] {
    return [...this.lanes].flatMap((lane) => lane.commands.last ?? []);
  }

  /** Destroys a native stream or event. */
  release(id: number): void {
    this.scheduler.whenDriverFree(() => {
      if (!this.freed) native.release(id);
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
    if (all.length > 0 && !this.freed) await this.guard(native.releaseAsync(all));
  }

  /** The device can no longer be trusted to finish anything. */
  lose(cause: unknown): void {
    if (this.fault) return;
    const { message, operation, driverError } = cause as GpuError;
    this.fault = isGpuError(cause, 'DEVICE_FAULT')
      ? cause
      : new GpuError('DEVICE_FAULT', `The device was lost: ${message}`, { operation, driverError, cause });
    for (const lane of [...this.lanes]) lane.abandon(this.fault);
    for (const listener of this.onFault) listener(this.fault);
  }

  /** Refuses new work, lets what is queued end, and frees everything. */
  async close(): Promise<void> {
    this.closed = true;
    this.memory.endMappings();
    for (const lane of [...this.lanes]) lane.close();
    for (const lane of this.lanes) await new Promise<void>((resolve) => lane.onDrained.add(resolve));
    while (this.#tasks.size > 0) await Promise.allSettled(this.#tasks);
    this.memory.forget();
    this.staging.forget();
    this.freed = true;
    await native.closeDevice(this.id);
  }
}
