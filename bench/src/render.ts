import { mkdir } from 'node:fs/promises';
import { program } from 'commander';
import { messageOf } from './harness/results.js';
import { loadResults, saveResults } from './report/files.js';

await program
  .name('node bench/dist/render.js')
  .description('Makes the tables and the chart again from the results of an earlier run.')
  .argument('<results>', 'the results.json of that run')
  .argument('<out>', 'the folder to write to')
  .option(
    '--panels <patterns...>',
    'regular expressions for the benchmarks to chart (default: the headline ones)',
  )
  .action(async (path: string, out: string, { panels }: { panels?: string[] }) => {
    const results = loadResults(path);
    await mkdir(out, { recursive: true });
    saveResults(
      results,
      out,
      panels?.map((pattern) => new RegExp(pattern)),
    );
  })
  .parseAsync()
  .catch((error) => program.error(`error: ${messageOf(error)}`));
