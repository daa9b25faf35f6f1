import { type Addon, addon } from '#native';
import { GpuError, type GpuErrorCode } from '#support';

/** The addon. Set by {@link connect}, which runs before any device exists. */
export let native: Addon;
/** Where a launch is described to the addon. */
export let launchRecord: Int32Array;

const ENTERED = 0;
const SLOW_CALLS = 1;
let gate: Int32Array;
let gateDepth = 0;

const sleepers = new Map<number, () => void>();
let nextToken = 0;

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
  gate = new Int32Array(shared.gate);
  launchRecord = new Int32Array(shared.launch);
  process.on('exit', () => loaded.settleForExit());
  native = loaded;
  return native;
}

/** A token for the addon to hand back, once, when `sleeper` should run. */
export function wakeToken(sleeper: () => void): number {
  sleepers.set(nextToken, sleeper);
  return nextToken++;
}

/**
 * True if the driver can be called without waiting, in which case {@link leaveGate} must follow. False while
 * a slow call, from any thread of the process, may hold the driver's lock.
 */
export function enterGate(): boolean {
  if (gateDepth === 0) {
    Atomics.store(gate, ENTERED, 1);
    if (Atomics.load(gate, SLOW_CALLS) !== 0) {
      Atomics.store(gate, ENTERED, 0);
      return false;
    }
  }
  gateDepth++;
  return true;
}

export function leaveGate(): void {
  // Only entering needs a fence: a slow call that sees this late just starts late.
  if (--gateDepth === 0) gate[ENTERED] = 0;
}

/** Runs `fn` inside the gate, or returns false if that is shut. */
export function tryDriver(fn: () => void): boolean {
  if (!enterGate()) return false;
  try {
    fn();
  } finally {
    leaveGate();
  }
  return true;
}
