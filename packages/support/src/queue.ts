/** All made alike, so that the engine sees one kind of array. */
function emptySlots<T>(count: number): (T | undefined)[] {
  return new Array<T | undefined>(count).fill(undefined);
}

/** A first-in, first-out ring with constant-time access by position. */
export class Queue<T> {
  #items = emptySlots<T>(4);
  #head = 0;
  length = 0;

  /** The item `index` places from the front, which must exist. */
  at(index: number): T {
    return this.#items[(this.#head + index) & (this.#items.length - 1)] as T;
  }

  get last(): T | undefined {
    return this.length > 0 ? this.at(this.length - 1) : undefined;
  }

  push(item: T): void {
    if (this.length === this.#items.length) this.#grow();
    this.#items[(this.#head + this.length++) & (this.#items.length - 1)] = item;
  }

  shift(): T | undefined {
    if (this.length === 0) return undefined;
    const item = this.#items[this.#head];
    this.#items[this.#head] = undefined;
    this.#head = (this.#head + 1) & (this.#items.length - 1);
    this.length--;
    return item;
  }

  #grow(): void {
    const items = emptySlots<T>(this.length * 2);
    for (let i = 0; i < this.length; i++) items[i] = this.at(i);
    this.#items = items;
    this.#head = 0;
  }
}
