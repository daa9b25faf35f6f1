import type { LookUp } from './word-memory.js';

/**
 * Sends what is asked during one look-up together as the next. A trip to a thread costs more than its words, and calls
 * that come back together also share a batch.
 */
export function inBulk(lookUp: LookUp): LookUp {
  let running: Promise<unknown> = Promise.resolve();
  let next: { pieces: string[]; found: ReturnType<LookUp> } | undefined;
  return async (pieces) => {
    if (!next) {
      const gathered: string[] = [];
      const found = running.then(() => {
        next = undefined;
        return lookUp(gathered);
      });
      running = found.catch(() => {});
      next = { pieces: gathered, found };
    }
    const end = next.pieces.push(...pieces);
    return (await next.found).slice(end - pieces.length, end);
  };
}
