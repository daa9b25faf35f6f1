import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Results } from '../harness/results.js';
import { toChart } from './chart.js';
import { targetsToMarkdown, toMarkdown } from './markdown.js';

/** Writes results.json, results.md, targets.md and results.svg into a folder. `panels` chooses what the chart shows. */
export function saveResults(results: Results, folder: string, panels?: readonly RegExp[]): void {
  writeFileSync(join(folder, 'results.json'), `${JSON.stringify(results, null, 2)}\n`);
  writeFileSync(join(folder, 'results.md'), toMarkdown(results));
  writeFileSync(join(folder, 'targets.md'), targetsToMarkdown(results));
  writeFileSync(join(folder, 'results.svg'), toChart(results, panels));
}

/** Reads the results.json of an earlier run. */
export function loadResults(path: string): Results {
  const results: Results = JSON.parse(readFileSync(path, 'utf8'));
  if (!Array.isArray(results?.suites)) throw new Error(`${path} does not hold benchmark results`);
  return results;
}
