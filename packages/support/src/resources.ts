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

/** Things that are closed together, the last first. */
export class Parts implements AsyncDisposable {
  readonly #open: AsyncDisposable[] = [];

  own<T extends AsyncDisposable>(part: T): T {
    this.#open.push(part);
    return part;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const part of this.#open.splice(0).reverse()) await part[Symbol.asyncDispose]();
  }
}
