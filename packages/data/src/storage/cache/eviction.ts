import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from '../fields.js';
import { claimsAmong, discard, OwnClaim, pulseOf } from './claim.js';
import { entriesAmong } from './entry.js';

/**
 * Removes what ended processes left behind, the `rejected` entries, and then the entries least recently used until the
 * rest fit. An entry that a process has open stays: on NFS, removing it would break the readers on other hosts.
 */
export async function evict(root: string, maxBytes: number, rejected: ReadonlySet<string>): Promise<void> {
  const own = await OwnClaim.review();
  const names = await readdir(root);
  const inUse = new Set<string>();
  for (const claim of claimsAmong(names)) {
    if (own.has(claim.name) || (await pulseOf(root, claim)) !== undefined) inUse.add(claim.subject);
    else await discard(root, claim.name);
  }

  const entries = entriesAmong(names);
  const idle = entries.filter(({ name }) => !inUse.has(name));
  let total = sum(entries.map(({ bytes }) => bytes));
  if (total <= maxBytes && rejected.size === 0) return;
  const dated = [];
  for (const entry of idle) {
    const stats = rejected.has(entry.name) ? undefined : await lstat(join(root, entry.name)).catch(() => {});
    dated.push({ ...entry, lastUse: stats?.mtimeMs ?? 0 });
  }
  for (const { name, bytes, lastUse } of dated.sort((a, b) => a.lastUse - b.lastUse)) {
    if (total <= maxBytes && lastUse > 0) break;
    await discard(root, name);
    total -= bytes;
  }
}
