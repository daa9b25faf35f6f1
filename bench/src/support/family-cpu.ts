import { readdirSync, readFileSync } from 'node:fs';

/** Linux reports CPU time in hundredths of a second. */
const TICKS_PER_SECOND = 100;

/** The CPU seconds of this process and of its children, whether they are running or have ended. */
export function familyCpuSeconds(): number {
  let ticks = 0;
  for (const pid of readdirSync('/proc').map(Number).filter(Number.isInteger)) {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (pid !== process.pid && Number(fields[1]) !== process.pid) continue;
      for (const field of fields.slice(11, 15)) ticks += Number(field);
    } catch {
      // The process has ended since the listing.
    }
  }
  return ticks / TICKS_PER_SECOND;
}
