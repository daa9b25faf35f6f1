/** Things that are closed together. */
export class Resources implements Disposable {
  #open: Disposable[] | undefined = [];

  /** What arrives after the others have been closed is closed at once. */
  own<T extends Disposable>(resource: T): T {
    if (this.#open) this.#open.push(resource);
    else resource[Symbol.dispose]();
    return resource;
  }

  /** Hands everything to a new owner. */
  move(): Resources {
    const heir = new Resources();
    heir.#open = this.#open?.splice(0);
    return heir;
  }

  [Symbol.dispose](): void {
    const open = this.#open ?? [];
    this.#open = undefined;
    for (const resource of open) resource[Symbol.dispose]();
  }
}
