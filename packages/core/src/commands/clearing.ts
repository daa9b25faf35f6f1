import type { Encoder } from '../driver/encoder.js';
import type { Command } from '../engine/command.js';
import type { Step } from '../engine/operation.js';
import type { DataRange } from '../memory/allocation.js';
import type { Span } from '../memory/contents.js';
import type { DeviceCommand, User } from './operation.js';

const FILLS_PER_STEP = 32;
const ZERO = new Uint8Array(1);

/** Unwritten bytes that a command has undertaken to clear. */
export interface Claim {
  readonly range: DataRange;
  readonly span: Span;
}

/** Sets unwritten bytes to zero, and then is the operation that would otherwise have seen their last owner's data. */
export class Clearing implements DeviceCommand {
  readonly claims: readonly Claim[];
  readonly #operation: DeviceCommand;
  #next = 0;
  /** The steps in flight that only clear, of which the operation must hear nothing. */
  #ownSteps = 0;

  constructor(claims: readonly Claim[], operation: DeviceCommand) {
    this.claims = claims;
    this.#operation = operation;
  }

  get name(): string {
    return this.#operation.name;
  }

  get load(): number {
    return Math.min(this.claims.length - this.#next, FILLS_PER_STEP) + this.#operation.load;
  }

  get essential(): boolean {
    return this.#operation.essential === true;
  }

  get quick(): boolean {
    return this.#operation.quick === true;
  }

  get direct(): boolean {
    return this.#operation.direct === true;
  }

  get likeness(): number {
    return this.#operation.likeness ?? 0;
  }

  get pollMs(): number | undefined {
    return this.#operation.pollMs;
  }

  declare(user: User): void {
    this.#operation.declare(user);
  }

  issue(encoder: Encoder, command: Command): Step {
    const claims = this.claims.slice(this.#next, this.#next + FILLS_PER_STEP);
    this.#next += claims.length;
    for (const { range, span } of claims)
      if (range.contents.settle(span))
        encoder.fill(range.allocation.address + span.start, span.end - span.start, ZERO);
    // Any other operation may answer `wait`, and the fills would then be dropped with its step.
    if (claims.length === 0 || (this.quick && this.#next === this.claims.length))
      return this.#operation.issue(encoder, command);
    this.#ownSteps++;
    return 'more';
  }

  stepEnded(command: Command): void {
    if (this.#ownSteps > 0) this.#ownSteps--;
    else this.#operation.stepEnded?.(command);
  }

  end(command: Command): void {
    this.#operation.end?.(command);
  }
}
