import { existsSync, mkdirSync } from 'node:fs';
import { constants, cpus, release, type } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InvalidArgumentError, program } from 'commander';
import { openDevice } from 'gpu-streams';
import type { Settings } from './harness/bench.js';
import { messageOf, type Results, type SuiteResult } from './harness/results.js';
import { type FoundSuite, findSuites, runSuite } from './harness/suites.js';
import { saveResults } from './report/files.js';
import { machine } from './report/format.js';
import { entryLines, summaryLines } from './report/terminal.js';

const suites = await findSuites();

function choose(names: string[]): FoundSuite[] {
  if (names.length === 0) return suites;
  return names.map(
    (name) =>
      suites.find((suite) => suite.name === name) ??
      program.error(`error: no suite "${name}"; there are ${suites.map((suite) => suite.name).join(', ')}`),
  );
}

function checkPattern(pattern: string): string {
  try {
    return new RegExp(pattern).source;
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function checkPackage(folder: string): string {
  if (existsSync(join(folder, 'packages/core/dist/index.js'))) return resolve(folder);
  throw new InvalidArgumentError('It is not the folder of a built copy of gpu-streams.');
}

async function describeRun(deviceId: string | undefined, quick: boolean): Promise<Results> {
  await using device = await openDevice(deviceId);
  const cores = cpus();
  return {
    date: new Date().toISOString(),
    command: ['npm run bench', ...process.argv.slice(2)].join(' ').replace(/(?<=bench) /, ' -- '),
    quick,
    device: device.info,
    host: {
      cpu: cores[0]?.model ?? 'unknown CPU',
      cores: cores.length,
      system: `${type()} ${release()}`,
      node: process.versions.node,
    },
    suites: [],
  };
}

async function run(chosen: FoundSuite[], options: Omit<Settings, 'device'> & { device?: string }) {
  const results = await describeRun(options.device, options.quick);
  const settings = { ...options, device: results.device.id, out: resolve(options.out) };
  const save = () => saveResults(results, settings.out);
  mkdirSync(settings.out, { recursive: true });
  console.log(machine(results));

  for (const suite of chosen) {
    const result: SuiteResult = { name: suite.name, title: suite.title, seconds: 0, entries: [] };
    const start = performance.now();
    results.suites.push(result);
    console.log(`\n${suite.name}: ${suite.title}`);
    await runSuite(suite, settings, (entry) => {
      console.log(entryLines(entry, result.entries.at(-1)));
      result.entries.push(entry);
      if (entry.kind === 'failed') process.exitCode = 1;
      save();
    });
    result.seconds = (performance.now() - start) / 1000;
    console.log(`  took ${result.seconds.toFixed(1)} s`);
    save();
  }
  console.log(`\n${summaryLines(results)}\nSaved in ${settings.out}`);
}

// Suites run in process groups of their own, which only this process's exit handlers end.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

await program
  .name('npm run bench --')
  .description('Measures gpu-streams beside C and the Python libraries that are installed.')
  .argument('[suites...]', 'the suites to run (default: all)')
  .option('--device <id>', 'the device, such as cuda:0 (default: the best one present)')
  .option(
    '--out <dir>',
    'the folder for results',
    fileURLToPath(new URL('../build/results', import.meta.url)),
  )
  .option('--quick', 'few, small rounds: shows that the benchmarks work, not how fast', false)
  .option(
    '--only <pattern>',
    'run only the benchmarks whose titles match this regular expression',
    checkPattern,
  )
  .option(
    '--package <dir>',
    'measure another built copy of gpu-streams, such as an older version',
    checkPackage,
  )
  .option('--no-python', 'leave out the Python peers')
  .addHelpText(
    'after',
    `\nSuites:\n${suites.map(({ name, title }) => `  ${name.padEnd(14)}${title}`).join('\n')}`,
  )
  .action((names, options) => run(choose(names), options))
  .parseAsync()
  .catch((error) => program.error(`error: ${messageOf(error)}`));
