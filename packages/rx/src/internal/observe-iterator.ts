import { Observable } from 'rxjs';
import { giveBack, pace, warnOf } from '#support';

/**
 * Like RxJS's `from`, but unsubscribing closes the iterator at once rather than after its next item, an item that
 * arrives too late goes to `onDiscard`, and an iterator that never has to wait still lets the event loop turn.
 */
export function observeIterator<T>(
  open: () => AsyncIterator<T>,
  onDiscard?: (item: T) => void,
): Observable<T> {
  return new Observable((subscriber) => {
    const iterator = open();
    // The subscriber is gone by the time that closing can fail.
    subscriber.add(() => iterator.return?.().catch(warnOf));
    const pump = async () => {
      while (!subscriber.closed) {
        const step = await iterator.next().finally(pace);
        if (step.done) subscriber.complete();
        else if (subscriber.closed) giveBack(onDiscard, step.value);
        else subscriber.next(step.value);
      }
    };
    pump().catch((error) => subscriber.error(error));
  });
}
