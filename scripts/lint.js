// Checks style, layers and types. With --write, it first mends what it can.
import { listFiles, run, tool } from './lib/shell.js';
import { CLANG_FORMAT, provide } from './lib/system.js';
import { compileTypeScript, installPackages } from './lib/workspace.js';

const write = process.argv.includes('--write');

provide([CLANG_FORMAT]);
installPackages();
run(tool('biome'), 'check', '--error-on-warnings', ...(write ? ['--write'] : []));
run(
  'clang-format',
  ...(write ? ['-i'] : ['--dry-run', '--Werror']),
  ...listFiles('*.c', '*.cc', '*.cpp', '*.h', '*.hpp', '*.cu'),
);
run(process.execPath, 'scripts/check-layers.js');
compileTypeScript('.');
run(tool('tsc'), '--project', 'scripts');
