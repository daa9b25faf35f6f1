import { inspect } from 'node:util';

/** Makes `console.log` show an instance as one line: its class's name, and what `describe` returns. */
export function printAs<T extends object>(type: { prototype: T }, describe: (instance: T) => string): void {
  Object.defineProperty(type.prototype, inspect.custom, {
    configurable: true,
    value(this: T) {
      const { name } = this.constructor;
      return Object.hasOwn(this, 'constructor') ? name : `${name} <${describe(this)}>`;
    },
  });
}

/** What the library passes first to the constructor of a public class. Users cannot get hold of it. */
export const INTERNAL: unique symbol = Symbol('internal');
export type Internal = typeof INTERNAL;

/** Refuses a user's `new`, and names the call that makes such an object. */
export function assertInternal(key: Internal, type: string, factory: string): void {
  if (key !== INTERNAL) throw new TypeError(`A ${type} cannot be made with new: use ${factory}`);
}
