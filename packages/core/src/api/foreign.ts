// How the package's other parts put a foreign call on a stream. Users cannot import this.

import { Foreign, type ForeignCall } from '../commands/foreign.js';
import type { GpuEvent } from './event.js';
import { Stream } from './stream.js';
import type { CommandOptions } from './stream-options.js';

export type { ForeignCall, ForeignTarget } from '../commands/foreign.js';

/** Queues `call` as a command of `stream`, ordered, tracked and traced like any other. */
export function enqueueForeign(stream: Stream, call: ForeignCall, options?: CommandOptions): GpuEvent {
  const submitter = Stream.submitterOf(stream);
  const operation = new Foreign(submitter.engine.connection, call);
  return submitter.submit(operation, submitter.waitListOf(operation, options));
}
