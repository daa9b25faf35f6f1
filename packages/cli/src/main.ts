import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { Command, CommanderError } from 'commander';
import { messageOf } from '#support';
import { runBuild } from './commands/build.js';
import { type InferOptions, withInferOptions } from './commands/infer/options.js';
import { formatInfer } from './commands/infer/report.js';
import type { ScanOptions } from './commands/scan/run.js';
import { withServeOptions } from './commands/serve/options.js';
import { print } from './files.js';
import { rewordForCommand } from './remedies.js';

const { description, version } = createRequire(import.meta.url)('gpu-streams/package.json');

/** All that goes to standard output, help included. It is written last, in one place that notices a failure. */
let output = '';

/** Aborts at Ctrl-C or a request to terminate. A second such signal ends the process at once. */
function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.once(name, () => {
      process.exitCode = 128 + constants.signals[name];
      stopping.abort(new Error('Stopped. Run the same command to resume'));
    });
  }
  return stopping.signal;
}

const program = new Command('gpu-streams')
  .description(description)
  .version(version)
  .exitOverride()
  .configureOutput({
    writeOut(text) {
      output += text;
    },
  });

program
  .command('info')
  .description(
    'list drivers, optional parts and devices, test each device, and say how to mend what is missing',
  )
  .option('--json', 'print the report as JSON')
  .action(async (options: { json?: boolean }) => {
    const { formatInfo, runInfo } = await import('./commands/info/run.js');
    const report = await runInfo();
    output = `${options.json ? JSON.stringify(report) : formatInfo(report)}\n`;
    if (!report.ok) process.exitCode = 1;
  });

program
  .command('scan')
  .description("compute a file's byte histogram and entropy on the device, and check it on the CPU")
  .argument('[file]', 'the file to scan', process.execPath)
  .option('--device <id>', 'the device to use, such as cuda:0 or opencl:0')
  .option('--trace <file>', 'save a timeline: SVG if the name ends in .svg, else JSON for Perfetto')
  .option('--json', 'print the report as JSON')
  .action(async (file: string, options: ScanOptions) => {
    const { formatScan, runScan } = await import('./commands/scan/run.js');
    const report = await runScan(file, options);
    output = `${options.json ? JSON.stringify(report) : formatScan(report)}\n`;
    if (!report.matchesCpu) process.exitCode = 1;
  });

withInferOptions(program.command('infer'))
  .description('run a model over texts, pictures, arrays or a table, and save its results')
  .action(async (model: string, inputs: string[], options: InferOptions) => {
    const report = await (await import('./commands/infer/run.js'))
      .runInfer(model, inputs, options, stopSignal())
      .catch(rewordForCommand);
    process.exitCode = 0; // A signal that came too late to stop it is no failure.
    output = `${options.json ? JSON.stringify(report) : formatInfer(report)}\n`;
  });

withServeOptions(program.command('serve'))
  .description("serve a model over HTTP, with OpenAI's embeddings API")
  .action(async (model, options) =>
    (await import('./commands/serve/run.js')).runServe(model, options).catch(rewordForCommand),
  );

program
  .command('build')
  .description('compile the native addon, where the prebuilt one does not load')
  .action(runBuild);

// Progress that cannot be shown must not cost the report.
process.stderr.on('error', () => {});

try {
  await program.parseAsync().catch((error) => {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode; // Commander has already said why.
  });
  if (output) await print(output);
} catch (error) {
  console.error(`gpu-streams: ${messageOf(error)}`);
  process.exitCode ||= 1;
}
