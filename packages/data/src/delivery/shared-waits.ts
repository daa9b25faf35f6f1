import type { Stream } from 'gpu-streams';

/**
 * Waits for the work on a stream without polling, and with few wake-ups, since one can cost 0.3 ms of CPU. A wait
 * that comes while others are under way joins a group, which ends together.
 */
export class SharedWaits {
  readonly #stream: Stream;
  #group: (() => void)[] = [];
  #groupsUnderWay = 0;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  /**
   * Resolves once the commands queued so far have ended, whether or not they failed.
   *
   * @param groupSize - The most waits that may end together. With half of the loads in a group, the device works on
   * one half while the consumer takes the other.
   */
  wait(groupSize: number): Promise<void> {
    return new Promise((resolve) => {
      if (this.#group.push(resolve) >= groupSize || this.#groupsUnderWay === 0) void this.#endGroup();
    });
  }

  async #endGroup(): Promise<void> {
    const group = this.#group;
    this.#group = [];
    this.#groupsUnderWay++;
    try {
      using reached = this.#stream.record({ timing: false, blockingSync: true });
      await reached;
    } catch {
      // The commands' own events report whatever went wrong.
    }
    for (const resolve of group) resolve();
    if (--this.#groupsUnderWay === 0 && this.#group.length > 0) void this.#endGroup();
  }
}
