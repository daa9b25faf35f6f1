import { EventEmitter, once } from 'node:events';
import type { Observable } from 'rxjs';

/**
 * Lets a pipeline pull from a source that pushes. While the pipeline is busy, only the newest value is kept, and each
 * older one goes to `onDrop`.
 */
export async function* newest<T>(source: Observable<T>, onDrop: (value: T) => void): AsyncGenerator<T> {
  const kept: T[] = [];
  let isBusy = false;
  let end: (() => void) | undefined;
  const changes = new EventEmitter();
  const subscription = source.subscribe({
    next(value) {
      // An idle pipeline is about to take the first value, so that one is not stale.
      for (const stale of kept.splice(isBusy ? 0 : 1)) onDrop(stale);
      kept.push(value);
      changes.emit('change');
    },
    error(error) {
      end = () => {
        throw error;
      };
      changes.emit('change');
    },
    complete() {
      end = () => {};
      changes.emit('change');
    },
  });

  try {
    while (kept.length > 0 || !end) {
      isBusy = kept.length > 0;
      if (isBusy) yield kept.shift() as T;
      else await once(changes, 'change');
    }
    end();
  } finally {
    subscription.unsubscribe();
  }
}
