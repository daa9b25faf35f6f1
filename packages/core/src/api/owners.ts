import type { Device } from '../device/device.js';
import type { Connection } from '../driver/connection.js';

const devices = new WeakMap<Connection, Device>();

/** @internal The layers below know a device only by its connection. */
export function registerDevice(connection: Connection, device: Device): void {
  devices.set(connection, device);
}

/** @internal */
export function deviceOf(connection: Connection): Device {
  return devices.get(connection) as Device;
}
