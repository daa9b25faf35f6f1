import { createRequire } from 'node:module';
import { Command } from 'commander';
import { runBuild } from './commands/build.js';
import { formatInfo, runInfo } from './commands/info.js';
import { formatScan, runScan, type ScanOptions } from './commands/scan.js';
import { messageOf } from './text.js';

const { description, version } = createRequire(import.meta.url)('gpu-streams/package.json');
const program = new Command('gpu-streams').description(description).version(version);

program
  .command('info')
  .description('list drivers and devices, test each device, and say how to mend what is missing')
  .option('--json', 'print the report as JSON')
  .action(async (options: { json?: boolean }) => {
    const report = await runInfo();
    console.log(options.json ? JSON.stringify(report) : formatInfo(report));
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
    console.log(options.json ? JSON.stringify(report) : formatScan(report));
    if (!report.matchesCpu) process.exitCode = 1;
  });

program
  .command('build')
  .description('compile the native addon, where the prebuilt one does not load')
  .action(runBuild);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`gpu-streams: ${messageOf(error)}`);
  process.exitCode = 1;
}
