import { abortable, now, sleep } from '#support';
import { claimsAmong, NO_ENTRY, namesIn, OwnClaim, pulseOf } from './claim.js';
import { entriesAmong } from './entry.js';
import type { ProgressOptions } from './progress.js';

const POLL_MS = 100;
/** A builder that has not renewed its draft for this long is passed over. If it lives, the work is only done twice. */
const SILENCE_MS = 15_000;

/**
 * Picks the one process that builds the entry for a key. A process builds only if it sees no other draft after making
 * its own. Of several drafts made at once, the one with the lowest name stays and the rest are withdrawn.
 */
export class Election implements AsyncDisposable {
  readonly #slot: string;
  readonly #silenceMs: number;
  /** The last pulse of each rival, and when it was first seen by this process's clock. */
  readonly #pulses = new Map<string, { pulse: number; since: number }>();
  #draft: OwnClaim | undefined;

  constructor(slot: string, silenceMs = SILENCE_MS) {
    this.#slot = slot;
    this.#silenceMs = silenceMs;
  }

  /**
   * Looks at the slot once. Returns an entry that is not among the `rejected`, or else the draft to build in if it is
   * this process's turn, or else nothing.
   */
  async look(rejected: ReadonlySet<string>): Promise<{ entry?: string; draft?: string }> {
    const names = await namesIn(this.#slot);
    const entry = entriesAmong(names).find(({ name }) => !rejected.has(name));
    if (entry) return { entry: entry.name };
    const rivals = await this.#rivalsAmong(names);
    const own = this.#draft;
    if (rivals.length > 0) {
      if (own && rivals.some((name) => name < own.name)) await this[Symbol.asyncDispose]();
      return {};
    }
    if (own) return { draft: own.path };
    this.#draft = await OwnClaim.make(this.#slot, NO_ENTRY, 'draft');
    return this.look(rejected);
  }

  /** Waits until it is time to look again. */
  pause({ signal, onProgress }: ProgressOptions): Promise<void> {
    onProgress?.({ stage: 'waiting', unit: 'files', done: 0, total: undefined });
    return abortable(sleep(POLL_MS), signal);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#draft?.[Symbol.asyncDispose]();
    this.#draft = undefined;
  }

  async #rivalsAmong(names: readonly string[]): Promise<string[]> {
    const rivals: string[] = [];
    for (const claim of claimsAmong(names)) {
      if (claim.role !== 'draft' || claim.name === this.#draft?.name) continue;
      // A draft counts once even if it has just gone, because it may have become the entry since the listing.
      const last = this.#pulses.get(claim.name);
      const pulse = (await pulseOf(this.#slot, claim)) ?? -1;
      if (pulse !== last?.pulse) this.#pulses.set(claim.name, { pulse, since: now() });
      else if (pulse < 0 || now() - last.since > this.#silenceMs) continue;
      rivals.push(claim.name);
    }
    return rivals;
  }
}
