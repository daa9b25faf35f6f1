import type { BackendName } from '#native';
import { connect, native } from './addon.js';
import { Connection } from './connection.js';
import type { DeviceInfo } from './device-info.js';
import { keepingSignalListeners } from './signals.js';

export type { BackendName };

/** Loads the addon, and throws its own account of why if that fails. */
export function loadAddon(): void {
  connect();
}

/** Starts a driver, and lists its devices. */
export async function devicesOf(backend: BackendName): Promise<DeviceInfo[]> {
  const found = await keepingSignalListeners(() => connect().listDevices(backend));
  return found.map(({ name, kind, memoryBytes }, index) =>
    Object.freeze({ id: `${backend}:${index}`, backend, name, kind, memoryBytes }),
  );
}

/** The driver's version and the architecture of each CUDA device, without opening one. Empty if there is no driver. */
export function cudaTargets(): Promise<{ driverVersion: number; architecture: number }[]> {
  return connect()
    .listDevices('cuda')
    .catch(() => []);
}

/** The bytes that the driver says are free, if it can tell. */
export async function freeMemory(connection: Connection): Promise<number | undefined> {
  const bytes = await connection.guard(native.freeMemory(connection.id));
  return bytes < 0 ? undefined : bytes;
}

export async function openConnection(info: DeviceInfo): Promise<Connection> {
  const ordinal = Number(info.id.split(':')[1]);
  const forceHostFunction = process.env.GPU_STREAMS_CUDA_WAKE === 'host-function';
  return new Connection(info, await connect().openDevice(info.backend, ordinal, forceHostFunction));
}

/** Calls `fn` with the device's context current. */
export function withContext<T>({ id }: Connection, fn: () => T): T {
  let outcome!: () => T;
  // The function's own error is carried round the addon, which could only rethrow an object as it is.
  native.withContext(id, () => {
    try {
      const value = fn();
      outcome = () => value;
    } catch (error) {
      outcome = () => {
        throw error;
      };
    }
  });
  return outcome();
}
