import { checkArray, closedError, wrongType } from '#support';
import type { Connection } from '../driver/connection.js';
import { assertUnmapped } from '../memory/allocation.js';
import { VIEW, View } from '../memory/view.js';
import type { User } from './operation.js';

/** Checks that `value` is an open buffer of this device. */
export function checkOpenBuffer(connection: Connection, name: string, value: unknown): View {
  const view = (value as { [VIEW]?: unknown } | undefined)?.[VIEW];
  if (!(view instanceof View)) throw wrongType(name, 'a DeviceBuffer', value);
  connection.assertOwns(view.allocation.connection, name);
  if (view.closed) throw closedError(`buffer given as ${name}`);
  return view;
}

/** Checks that a command may touch `value`. */
export function checkBuffer(connection: Connection, name: string, value: unknown): View {
  const view = checkOpenBuffer(connection, name, value);
  assertUnmapped(view, name);
  return view;
}

export function checkBuffers(connection: Connection, name: string, values: readonly unknown[]): View[] {
  return Array.from(checkArray(name, values), (value) => checkBuffer(connection, `each of ${name}`, value));
}

export function checkShared(connection: Connection, value: unknown): View {
  const view = (value as { [VIEW]?: View } | undefined)?.[VIEW];
  if (view?.shared !== true) throw wrongType('buffer', 'a SharedBuffer, from device.allocShared', value);
  return checkOpenBuffer(connection, 'buffer', value);
}

/**
 * Reading an argument can run the user's code, through a getter, and that can close or map one that was checked
 * before. So when all have been read, everything that the command uses is looked at once more.
 */
export const lastCheck: User = {
  use(view) {
    if (view.closed) throw closedError('buffer given to this call');
    assertUnmapped(view, 'a buffer given to this call');
  },
  touch(range) {
    assertUnmapped(range, "one of the graph's buffers");
  },
  order() {},
  hold(resource) {
    if (resource.closed) throw closedError('program or graph given to this call');
  },
};
