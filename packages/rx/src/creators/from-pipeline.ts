import { Pipeline } from 'gpu-streams';
import { Observable } from 'rxjs';
import { wrongType } from '#support';

/**
 * A pipeline as an observable. Each subscription runs it anew, and unsubscribing ends it and closes its buffers.
 * What is emitted belongs to the subscriber.
 *
 * An observable cannot be slowed by its subscriber, so make slow steps, such as saving a result, stages of the pipeline.
 *
 * @throws A `TypeError` if `pipeline` is not from `pool.pipeline`.
 * @example
 * fromPipeline(pool.pipeline(frames).map(upload).window(2).map(countMotion)).subscribe(console.log);
 */
export function fromPipeline<T>(pipeline: Pipeline<T>): Observable<T> {
  if (!(pipeline instanceof Pipeline)) throw wrongType('pipeline', 'one from pool.pipeline()', pipeline);
  return new Observable((subscriber) => {
    const subscription = new AbortController();
    pipeline
      .forEach((result) => void subscriber.next(result), { signal: subscription.signal })
      .then(
        () => subscriber.complete(),
        (error) => subscriber.closed || subscriber.error(error),
      );
    return () => subscription.abort();
  });
}
