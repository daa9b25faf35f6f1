import { abortable, giveBack, onAbort } from '#support';
import { replaceBuffers, type Share } from './ownership.js';

/** A value on its way through the stages. */
export interface Packet<T = unknown> {
  readonly value: T;
  /** The pipeline's buffers in the value, each once. The packet holds them until it is dropped. */
  readonly shares: readonly Share[];
  /** Settles when all the device work that led to the value has ended. Until then the value may prove void. */
  readonly ended: Promise<unknown>;
  /** Gets the value if the packet is dropped. */
  readonly onDiscard?: ((value: never) => void) | undefined;
}

/** Gives a stage's next packet, or undefined at its end. It is not called again before it has settled. */
export type Pull<T = unknown> = () => Promise<Packet<T> | undefined>;

export type Stage<In = never, Out = unknown> = (upstream: Pull<In>, pass: Pass) => Pull<Out>;

export const ignore = () => {};
export const NO_WORK = Promise.resolve();

/** One loop over a pipeline: the packets between its stages, and the signal that ends them all. */
export class Pass {
  readonly #packets = new Set<Packet>();
  readonly #controller = new AbortController();

  readonly signal: AbortSignal = this.#controller.signal;

  constructor() {
    // All waits share one real listener. This keeps it from being removed and added again for each item.
    onAbort(this.signal, ignore);
  }

  /** Makes a packet. One that comes after the pass has stopped is dropped at once. */
  pack<T>(
    value: T,
    shares: readonly Share[],
    ended: Promise<unknown>,
    onDiscard?: (value: T) => void,
  ): Packet<T> {
    const packet = { value, shares: shares.length > 1 ? [...new Set(shares)] : shares, ended, onDiscard };
    if (ended !== NO_WORK) ended.catch(ignore); // Whoever takes the packet last reports this.
    for (const share of packet.shares) share.hold();
    this.#packets.add(packet);
    if (this.signal.aborted) this.drop(packet);
    return packet;
  }

  drop(packet: Packet): void {
    if (!this.#packets.delete(packet)) return;
    for (const share of packet.shares) share.release();
    giveBack(packet.onDiscard, packet.value as never);
  }

  /** Drops a packet that no later stage will see, so that its failure must be reported now. */
  async discard(packet: Packet): Promise<void> {
    this.drop(packet);
    await this.wait(packet.ended);
  }

  /** Gives a packet's value, and its buffers, to the consumer. */
  handOver<T>(packet: Packet<T>): T {
    this.#packets.delete(packet);
    if (packet.shares.length === 0) return packet.value;
    const handed = new Map(packet.shares.map((share) => [share.buffer, share.handOver()]));
    return replaceBuffers(packet.value, (buffer) => handed.get(buffer) ?? buffer) as T;
  }

  /** Follows a promise until the pass stops. */
  wait<T>(promise: T | PromiseLike<T>): Promise<T> {
    return abortable(Promise.resolve(promise), this.signal);
  }

  /** Aborts every wait and job, and closes the buffers that the consumer has not been given. */
  stop(reason: unknown): void {
    this.#controller.abort(reason);
    for (const packet of this.#packets) this.drop(packet);
  }
}
