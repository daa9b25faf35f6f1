import type { Entry, Results, Target } from '../harness/results.js';
import { figure, subject, targetCells } from './format.js';

function targetLine(target: Target): string {
  const [measured, wanted] = targetCells(target);
  const verdict = target.verdict === 'missed' ? 'MISSED' : target.verdict;
  return `  ${verdict.padEnd(6)} ${target.title}: ${measured} (${wanted})`;
}

/** The lines for one entry. A measurement gets a heading unless it continues the table of the entry before. */
export function entryLines(entry: Entry, previous: Entry | undefined): string {
  if (entry.kind === 'target') return targetLine(entry);
  if (entry.kind !== 'measurement')
    return `  ${entry.kind === 'failed' ? 'FAILED' : entry.kind} ${entry.text}`;
  const columns = `${figure(entry.median).padStart(9)}  p99 ${figure(entry.p99)}`;
  const row = `    ${entry.contestant.padEnd(34)}${columns}`;
  const continues = previous?.kind === 'measurement' && subject(previous) === subject(entry);
  return continues ? row : `  ${subject(entry)}, median in ${entry.unit}\n${row}`;
}

/** The count of each verdict, with every missed target and every failure again. */
export function summaryLines({ device, quick, suites }: Results): string {
  const entries = suites.flatMap((suite) => suite.entries);
  const targets = entries.filter((entry) => entry.kind === 'target');
  const having = (verdict: Target['verdict']) => targets.filter((target) => target.verdict === verdict);
  const counts = (['met', 'missed', 'not measured'] as const).map((name) => `${having(name).length} ${name}`);
  const failures = suites.flatMap(({ name, entries }) =>
    entries.flatMap((entry) => (entry.kind === 'failed' ? [`  FAILED ${name}: ${entry.text}`] : [])),
  );
  const caveat = device.backend === 'cuda' && !quick ? '' : ' (they are set for a full run on CUDA)';
  return [`Targets${caveat}: ${counts.join(', ')}`, ...having('missed').map(targetLine), ...failures].join(
    '\n',
  );
}
