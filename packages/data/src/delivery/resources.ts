/** Things that are closed together. */
export class Resources implements Disposable {
  #open: { close(): void }[] | undefined = [];

  /** What arrives after the others have been closed is closed at once. */
  own<T extends { close(): void }>(resource: T): T {
    if (this.#open) this.#open.push(resource);
    else resource.close();
    return resource;
  }

  [Symbol.dispose](): void {
    const open = this.#open ?? [];
    this.#open = undefined;
    for (const resource of open) resource.close();
  }
}
