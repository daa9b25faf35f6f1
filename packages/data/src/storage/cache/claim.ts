// Each key has a slot, which is a folder of its entries and of the claims on them.
//
// A claim is a folder whose name says which process is doing what with an entry, and whose time that process keeps
// fresh. Claims need only mkdir and rename, which are atomic on NFS too. Each has a name of its own, so there is no
// shared lock that two processes could both break. The locking libraries have one, and install signal handlers.

import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { mkdir, open, readdir, rename, rm, rmdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { clearInterval, setInterval } from '#support';

/** A `draft` holds an entry that is being built, and `trash` one that is being removed. A `reader` is empty. */
export type Role = 'draft' | 'reader' | 'trash';

export interface Claim {
  name: string;
  /** The name of a reader's entry. */
  subject: string;
  role: Role;
  host: string;
  pid: number;
}

const CLAIM_NAME = /^([0-9a-f-]+)\.(draft|reader|trash)\.([0-9a-f]{16})\.(\d+)\.[0-9a-f]{12}$/;
const PULSE_MS = { draft: 1000, reader: 30_000 };
/** It is long enough that the clocks of two hosts may disagree. */
const ABANDONED_AFTER_MS = 3_600_000;

/** The subject of a draft and of trash. */
export const NO_ENTRY = '0';

let host: string | undefined;

/** Processes with the same value see each other's ids. Containers may share a host name, so that does not serve. */
function thisHost(): string {
  try {
    host ??= createHash('sha256')
      .update(readFileSync('/proc/sys/kernel/random/boot_id'))
      .update(readlinkSync('/proc/self/ns/pid'))
      .digest('hex');
  } catch {
    host = randomBytes(8).toString('hex');
  }
  return host.slice(0, 16);
}

function newName(subject: string, role: Role): string {
  return [subject, role, thisHost(), process.pid, randomBytes(6).toString('hex')].join('.');
}

/** A slot exists only while it holds something. */
export function namesIn(slot: string): Promise<string[]> {
  return readdir(slot).catch((error) => (error.code === 'ENOENT' ? [] : Promise.reject(error)));
}

export function claimsAmong(names: readonly string[]): Claim[] {
  return names.flatMap((name) => {
    const [, subject, role, host = '', pid] = CLAIM_NAME.exec(name) ?? [];
    return subject ? { name, subject, role: role as Role, host, pid: Number(pid) } : [];
  });
}

function hasEnded({ host, pid }: Claim): boolean {
  try {
    if (host === thisHost()) process.kill(pid, 0);
    return false;
  } catch {
    return true;
  }
}

/** When the claim was last renewed, or `undefined` if it is gone or its process is. */
export async function pulseOf(slot: string, claim: Claim): Promise<number | undefined> {
  if (hasEnded(claim)) return undefined;
  try {
    // NFS answers a plain stat from its cache for up to a minute, but asks the server on an open.
    await using handle = await open(join(slot, claim.name));
    const { mtimeMs } = await handle.stat();
    return Date.now() - mtimeMs < ABANDONED_AFTER_MS ? mtimeMs : undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? undefined : 0;
  }
}

export function touch(path: string): Promise<void> {
  const time = new Date();
  return utimes(path, time, time).catch(() => {});
}

/** Removes an entry or a claim, which loses its name first so that nobody finds half of it. It never fails. */
export async function discard(slot: string, name: string): Promise<void> {
  const trash = join(slot, newName(NO_ENTRY, 'trash'));
  await rename(join(slot, name), trash)
    .then(() => rm(trash, { recursive: true, force: true }))
    .then(() => rmdir(slot))
    .catch(() => {});
}

/** A claim of this process. */
export class OwnClaim implements AsyncDisposable {
  static readonly #held = new Map<string, OwnClaim>();
  readonly name: string;
  readonly path: string;
  readonly #slot: string;
  readonly #isNeeded: () => boolean;
  readonly #timer: NodeJS.Timeout;

  private constructor(slot: string, name: string, pulseMs: number, isNeeded: () => boolean) {
    this.name = name;
    this.path = join(slot, name);
    this.#slot = slot;
    this.#isNeeded = isNeeded;
    const renew = () => (isNeeded() ? touch(this.path) : this[Symbol.asyncDispose]());
    this.#timer = setInterval(renew, pulseMs).unref();
    OwnClaim.#held.set(name, this);
  }

  /** The claim lasts until it is disposed of, or is found not to be needed. */
  static async make(
    slot: string,
    subject: string,
    role: keyof typeof PULSE_MS,
    isNeeded = () => true,
  ): Promise<OwnClaim> {
    const name = newName(subject, role);
    await mkdir(join(slot, name), { recursive: true, mode: 0o700 });
    return new OwnClaim(slot, name, PULSE_MS[role], isNeeded);
  }

  /** Whether a claim of this thread is still needed. If it is not, it is given up. It is `undefined` for any other. */
  static async review(name: string): Promise<boolean | undefined> {
    const claim = OwnClaim.#held.get(name);
    if (!claim) return undefined;
    if (claim.#isNeeded()) return true;
    await claim[Symbol.asyncDispose]();
    return false;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#timer);
    if (OwnClaim.#held.delete(this.name)) await discard(this.#slot, this.name);
  }
}
