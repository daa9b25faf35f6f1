const MAX_CHUNK = 256;

/** The index of the first of `count` places for which `isAtOrPast` holds. It must hold for all later ones too. */
export function firstIndex(count: number, isAtOrPast: (index: number) => boolean): number {
  let low = 0;
  for (let high = count; low < high; ) {
    const middle = (low + high) >>> 1;
    if (isAtOrPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Items in order of their keys, which differ. It is kept in chunks, so that a change moves only a few of them. */
export class SortedList<T> {
  /** None is empty. */
  readonly #chunks: T[][] = [];
  readonly #keyOf: (item: T) => number;

  constructor(keyOf: (item: T) => number) {
    this.#keyOf = keyOf;
  }

  add(item: T): void {
    const chunks = this.#chunks;
    const key = this.#keyOf(item);
    const at = Math.min(this.#chunkOf(key), chunks.length - 1);
    const chunk = chunks[at];
    if (!chunk) chunks.push([item]);
    else chunk.splice(this.#placeOf(key, chunk), 0, item);
    if (chunk && chunk.length > MAX_CHUNK) chunks.splice(at + 1, 0, chunk.splice(MAX_CHUNK / 2));
  }

  /** `item` must be in the list. */
  delete(item: T): void {
    const key = this.#keyOf(item);
    const at = this.#chunkOf(key);
    const chunk = this.#chunks[at] as T[];
    chunk.splice(this.#placeOf(key, chunk), 1);
    if (chunk.length === 0) this.#chunks.splice(at, 1);
  }

  /** The first item whose key is at least `key`. */
  first(key: number): T | undefined {
    const chunk = this.#chunks[this.#chunkOf(key)];
    return chunk?.[this.#placeOf(key, chunk)];
  }

  /** The items whose keys are at least `key`, in order. The list must not change meanwhile. */
  *from(key: number): Generator<T> {
    for (let at = this.#chunkOf(key); at < this.#chunks.length; at++) {
      const chunk = this.#chunks[at] as T[];
      for (let i = this.#placeOf(key, chunk); i < chunk.length; i++) yield chunk[i] as T;
    }
  }

  #chunkOf(key: number): number {
    return firstIndex(this.#chunks.length, (at) => this.#keyOf(this.#chunks[at]?.at(-1) as T) >= key);
  }

  #placeOf(key: number, chunk: T[]): number {
    return firstIndex(chunk.length, (i) => this.#keyOf(chunk[i] as T) >= key);
  }
}
