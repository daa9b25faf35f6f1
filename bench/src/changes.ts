import { program } from 'commander';
import { messageOf } from './harness/results.js';
import { changesToMarkdown } from './report/changes.js';
import { loadResults } from './report/files.js';

await program
  .name('node bench/dist/changes.js')
  .description('Prints the medians of two runs side by side, and marks those that differ by a tenth or more.')
  .argument('<before>', 'the results.json of one run')
  .argument('<after>', 'the results.json of the other')
  .action((before: string, after: string) =>
    console.log(changesToMarkdown(loadResults(before), loadResults(after))),
  )
  .parseAsync()
  .catch((error) => program.error(`error: ${messageOf(error)}`));
