import { Observable } from 'rxjs';
import { release } from './release.js';

/**
 * Like RxJS's `from`, but unsubscribing closes the iterator at once rather than after its next item, and an item
 * that arrives too late goes to `onDiscard`.
 */
export function observeIterator<T>(
  open: () => AsyncIterator<T>,
  onDiscard?: (item: T) => void,
): Observable<T> {
  return new Observable((subscriber) => {
    const iterator = open();
    // The subscriber is gone by the time that closing can fail.
    subscriber.add(() => iterator.return?.().catch((error) => process.emitWarning(String(error))));
    const pump = async () => {
      while (!subscriber.closed) {
        const step = await iterator.next();
        if (step.done) subscriber.complete();
        else if (subscriber.closed) release(onDiscard, step.value);
        else subscriber.next(step.value);
      }
    };
    pump().catch((error) => subscriber.error(error));
  });
}
