import { checkFunction } from '#support';
import type { Scope } from '../engine/scope.js';
import type { HostCommand } from './operation.js';
import { inScope } from './user-code.js';

/** `stream.addCallback`: runs the user's function in the stream's order. */
export class Callback implements HostCommand {
  readonly name = 'addCallback';
  readonly #call: (scope: Scope) => Promise<unknown> | undefined;

  constructor(fn: () => unknown) {
    this.#call = inScope(checkFunction('fn', fn));
  }

  declare(): void {}

  run(scope: Scope): Promise<unknown> | undefined {
    return this.#call(scope);
  }
}
