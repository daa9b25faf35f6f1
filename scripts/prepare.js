// Makes what the package ships: JavaScript, types and this platform's addon. npm and pnpm run it when they pack
// the checkout or install it from a git URL, so it never touches system packages.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, tool } from './lib/shell.js';
import { ADDON, compileAddon, compileTypeScript, installPackages } from './lib/workspace.js';

if (!existsSync(tool('tsc'))) installPackages();
compileTypeScript('packages/rx', 'packages/data', 'packages/models', 'packages/cli');
compileAddon();

const prebuilds = join(root, 'packages/native/prebuilds', `${process.platform}-${process.arch}`);
mkdirSync(prebuilds, { recursive: true });
run('strip', '--strip-unneeded', '-o', join(prebuilds, 'gpu_streams.node'), ADDON);
