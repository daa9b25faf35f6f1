import { readFile } from 'node:fs/promises';
import { freemem } from 'node:os';
import { dirname, join } from 'node:path';
import { sum } from './fields.js';

/** Where each version of control groups keeps a group's limits, and which of its statistics cannot be reclaimed. */
const CONTROL_GROUPS = [
  {
    line: /^0::(.*)$/m,
    mount: 'sys/fs/cgroup',
    limits: ['memory.max', 'memory.high'],
    held: /^(?:anon|shmem) (\d+)$/gm,
  },
  {
    line: /^\d+:[^:\n]*\bmemory\b[^:\n]*:(.*)$/m,
    mount: 'sys/fs/cgroup/memory',
    limits: ['memory.limit_in_bytes'],
    held: /^total_(?:rss|shmem) (\d+)$/gm,
  },
];

/**
 * The memory that this process could still take, if the page cache gave way. Node's own figures do not serve: they
 * count a container's page cache as used, and miss a limit on a parent group, which is where Slurm sets it.
 */
export async function availableMemory(root = '/'): Promise<number> {
  const read = (...path: string[]) => readFile(join(root, ...path), 'utf8').catch(() => '');
  const groups = await read('proc/self/cgroup');
  let available = freemem();
  for (const { line, mount, limits, held } of CONTROL_GROUPS) {
    for (
      let group = line.exec(groups)?.[1];
      group?.startsWith('/');
      group = group === '/' ? undefined : dirname(group)
    ) {
      for (const name of limits) {
        const limit = Number.parseInt(await read(mount, group, name), 10);
        if (Number.isNaN(limit)) continue;
        const statistics = await read(mount, group, 'memory.stat');
        available = Math.min(
          available,
          limit - sum(Array.from(statistics.matchAll(held), ([, bytes]) => Number(bytes))),
        );
      }
    }
  }
  return Math.max(0, available);
}
