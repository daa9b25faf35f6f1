import { type GpuEvent, Stream } from 'gpu-streams';
import type { Observable } from 'rxjs';
import { wrongType } from '#support';
import { observeIterator } from '../internal/observe-iterator.js';

/**
 * Emits the event of each command queued on `stream` after subscribing, in order, as it completes.
 * Completes when the stream is closed and drained, and errors with the first command that fails.
 * Unsubscribing leaves the stream and its work alone.
 *
 * @throws A `TypeError` if `stream` is not a `Stream`. The observable errors with `CLOSED` if it is closed at
 * subscription.
 * @example
 * fromStream(stream).pipe(bufferTime(1000)).subscribe((events) => console.log(`${events.length} commands/s`));
 */
export function fromStream(stream: Stream): Observable<GpuEvent> {
  if (!(stream instanceof Stream)) throw wrongType('stream', 'a Stream', stream);
  return observeIterator(() => stream[Symbol.asyncIterator]());
}
