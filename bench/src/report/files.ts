import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Results } from '../harness/results.js';
import { toChart } from './chart.js';
import { toMarkdown } from './markdown.js';

/** Writes results.json, results.md and results.svg into a folder. `panels` chooses what the chart shows. */
export function saveResults(results: Results, folder: string, panels?: readonly RegExp[]): void {
  writeFileSync(join(folder, 'results.json'), `${JSON.stringify(results, null, 2)}\n`);
  writeFileSync(join(folder, 'results.md'), toMarkdown(results));
  writeFileSync(join(folder, 'results.svg'), toChart(results, panels));
}
