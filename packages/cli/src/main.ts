import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { messageOf } from '#support';
import { runBuild } from './commands/build.js';
import { formatInfo, runInfo } from './commands/info.js';
import { formatScan, runScan, type ScanOptions } from './commands/scan.js';
import { print } from './files.js';

const { description, version } = createRequire(import.meta.url)('gpu-streams/package.json');

/** All that goes to standard output, help included. It is written last, in one place that notices a failure. */
let output = '';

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
  .description('list drivers and devices, test each device, and say how to mend what is missing')
  .option('--json', 'print the report as JSON')
  .action(async (options: { json?: boolean }) => {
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
    const report = await runScan(file, options);
    output = `${options.json ? JSON.stringify(report) : formatScan(report)}\n`;
    if (!report.matchesCpu) process.exitCode = 1;
  });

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
  process.exitCode = 1;
}
