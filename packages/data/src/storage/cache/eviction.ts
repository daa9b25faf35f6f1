import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from '../fields.js';
import { claimsAmong, discard, namesIn, OwnClaim, pulseOf } from './claim.js';
import { entriesAmong } from './entry.js';

const SLOT_NAME = /^[0-9a-f]{32}$/;

// A sweep reads the whole cache, so a table of thousands of files must not make one for each. It is due once the builds
// since the last one amount to a share of the slots, or to a share of the bound.
const SLOTS_PER_BUILD = 16;
const BOUND_SHARE = 0.01;

let sinceSweep = { root: '', slots: 0, builds: 0, bytes: 0 };

/**
 * Removes from one slot what ended processes left behind, and the `rejected` entries. An entry that a process has open
 * always stays: on NFS, removing it would break the readers on other hosts. Returns the entries that are left.
 */
export async function tidy(slot: string, rejected?: ReadonlySet<string>) {
  const names = await namesIn(slot);
  const inUse = new Set<string>();
  for (const claim of claimsAmong(names)) {
    const isLive = (await OwnClaim.review(claim.name)) ?? (await pulseOf(slot, claim)) !== undefined;
    if (isLive) inUse.add(claim.subject);
    else await discard(slot, claim.name);
  }
  const left = [];
  for (const { name, bytes } of entriesAmong(names)) {
    if (rejected?.has(name) && !inUse.has(name)) await discard(slot, name);
    else left.push({ slot, name, bytes, isOpen: inUse.has(name) });
  }
  return left;
}

/**
 * If a sweep is due, tidies every slot, and removes the entries least recently used until the rest fit. It is called
 * before each build, to make room, and after it with the size of the new entry.
 */
export async function sweep(root: string, maxBytes: number, newBytes?: number): Promise<void> {
  if (newBytes !== undefined) {
    sinceSweep.builds++;
    sinceSweep.bytes += newBytes;
  }
  const { slots, builds, bytes } = sinceSweep;
  const isDue = (builds + 1) * SLOTS_PER_BUILD > slots || bytes > BOUND_SHARE * maxBytes;
  if (sinceSweep.root === root && !isDue) return;
  sinceSweep = { root, slots, builds: 0, bytes: 0 };
  const names = (await readdir(root)).filter((name) => SLOT_NAME.test(name));
  sinceSweep.slots = names.length;

  const entries = [];
  for (const name of names) entries.push(...(await tidy(join(root, name))));
  let total = sum(entries.map(({ bytes }) => bytes));
  if (total <= maxBytes) return;
  const idle = [];
  for (const entry of entries.filter(({ isOpen }) => !isOpen)) {
    const stats = await lstat(join(entry.slot, entry.name)).catch(() => undefined);
    idle.push({ ...entry, lastUse: stats?.mtimeMs ?? 0 });
  }
  for (const { slot, name, bytes } of idle.sort((a, b) => a.lastUse - b.lastUse)) {
    if (total <= maxBytes) break;
    // A process may have opened it since the slot was read.
    if ((await tidy(slot, new Set([name]))).every((entry) => entry.name !== name)) total -= bytes;
  }
}
