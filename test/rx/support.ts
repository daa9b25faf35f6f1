import { onTestFinished } from 'vitest';

/** Subscribes until the test ends, and logs the values, then `'complete'` or the error. */
export function watch(observable) {
  const log = [];
  const subscription = observable.subscribe({
    next: (value) => log.push(value),
    error: (error) => log.push(error),
    complete: () => log.push('complete'),
  });
  onTestFinished(() => subscription.unsubscribe());
  return { log, subscription };
}
