import { type Addon, addon, type SharedMemory } from '#native';
import { GpuError, type GpuErrorCode } from '#support';

/** The addon. Set by {@link connect}, which runs before any device exists. */
export let native: Addon;

const sleepers = new Map<number, () => void>();
let nextToken = 0;
const connectListeners: ((shared: SharedMemory) => void)[] = [];

function wake(token: number): void {
  const sleeper = sleepers.get(token);
  sleepers.delete(token);
  sleeper?.();
}

function makeError(
  code: string,
  message: string,
  operation: string,
  driverError: string,
  log: string,
): GpuError {
  return new GpuError(code as GpuErrorCode, message, {
    operation: operation || undefined,
    driverError: driverError || undefined,
    log: code === 'COMPILE' ? log : undefined,
  });
}

/** Loads the addon on first use, so that importing the library needs neither it nor a driver. */
export function connect(): Addon {
  if (native) return native;
  const loaded = addon();
  const shared = loaded.connect(wake, makeError);
  process.on('exit', () => loaded.settleForExit());
  native = loaded;
  for (const listener of connectListeners) listener(shared);
  return native;
}

/** Gives a module of this folder the memory that it shares with the addon, once that is loaded. */
export function onConnect(listener: (shared: SharedMemory) => void): void {
  connectListeners.push(listener);
}

/** Calls `setAlarm` with a token for the addon to hand back, once, when `sleeper` should run. */
export function sleepOn<T>(sleeper: () => void, setAlarm: (token: number) => T): T {
  const token = nextToken++;
  const result = setAlarm(token);
  sleepers.set(token, sleeper);
  return result;
}
