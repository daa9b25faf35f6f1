import { warnOf } from './warnings.js';

const registry = new FinalizationRegistry<() => unknown>(async (release) => {
  try {
    await release();
  } catch (error) {
    warnOf(error);
  }
});

/**
 * Calls `release` once `owner` has been collected, unless the returned function is called first. `release` must not
 * lead back to `owner`, and a closure does if any other that was made in its scope uses `this`.
 */
export function whenDropped(owner: object, release: () => unknown): () => void {
  registry.register(owner, release, release);
  return () => void registry.unregister(release);
}
