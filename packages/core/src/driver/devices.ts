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
  return found.map((info, index) => Object.freeze({ id: `${backend}:${index}`, backend, ...info }));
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
