import { GpuEvent } from 'gpu-streams';
import { Observable } from 'rxjs';
import { pace, wrongType } from '#support';

/**
 * Emits `event` once it has occurred, then completes. If its command failed, errors instead.
 * Each subscription waits for the recording that is current when it subscribes.
 *
 * @throws A `TypeError` if `event` is not a `GpuEvent`.
 * @example
 * forkJoin([fromGpuEvent(upload), fromGpuEvent(warmUp)]).subscribe(() => console.log('ready'));
 */
export function fromGpuEvent(event: GpuEvent): Observable<GpuEvent> {
  if (!(event instanceof GpuEvent)) throw wrongType('event', 'a GpuEvent', event);
  return new Observable((subscriber) => {
    const wait = new AbortController();
    let occurred = false;
    // Paced, since `repeat` or `retry` on an event that has occurred would otherwise never leave this turn.
    event
      .synchronize({ signal: wait.signal })
      .finally(pace)
      .then(
        () => {
          occurred = true;
          subscriber.next(event);
          subscriber.complete();
        },
        (error) => {
          if (!subscriber.closed) subscriber.error(error);
        },
      );
    return () => {
      if (!occurred) wait.abort();
    };
  });
}
