// Checks style, layers and types. With --write, it first mends what it can.
import { join } from 'node:path';
import { CONDA_PREFIX, provideConda } from './lib/conda.js';
import { listFiles, run, tool } from './lib/shell.js';
import { CLANG_FORMAT, provide } from './lib/system.js';
import { compileTypeScript, installPackages } from './lib/workspace.js';

const write = process.argv.includes('--write');

provide([CLANG_FORMAT]);
provideConda();
installPackages();
run(tool('biome'), 'check', '--error-on-warnings', ...(write ? ['--write'] : []));
run(
  'clang-format',
  ...(write ? ['-i'] : ['--dry-run', '--Werror']),
  ...listFiles('*.c', '*.cc', '*.cpp', '*.h', '*.hpp', '*.cu'),
);
run(
  join(CONDA_PREFIX, 'bin/ruff'),
  'check',
  '--quiet',
  '--no-cache',
  ...(write ? ['--fix'] : []),
  ...listFiles('*.py'),
);
run(
  join(CONDA_PREFIX, 'bin/ruff'),
  'format',
  '--quiet',
  '--no-cache',
  ...(write ? [] : ['--check']),
  ...listFiles('*.py'),
);
run(process.execPath, 'scripts/check-layers.js');
compileTypeScript('.');
run(tool('tsc'), '--project', 'scripts');
