import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fail, manifest, root, run, say, tool } from './shell.js';
import { BUILD_TOOLS, provide } from './system.js';

/** Where the addon is built. */
export const ADDON = join(root, 'packages/native/build/Release/gpu_streams.node');

/** Installs the locked packages with the pinned pnpm, unless they are the ones installed. */
export function installPackages() {
  const installed = join(root, 'node_modules/.pnpm/lock.yaml');
  const wanted = readFileSync(join(root, 'pnpm-lock.yaml'));
  if (existsSync(installed) && readFileSync(installed).equals(wanted)) return;

  say(`Installing the npm packages with ${manifest.packageManager}`);
  const options = [
    '--frozen-lockfile',
    '--ignore-scripts',
    '--prod=false',
    '--config.confirmModulesPurge=false',
    '--config.updateNotifier=false',
  ];
  run('npm', 'exec', '--yes', '--', manifest.packageManager, 'install', ...options);
}

/**
 * Compiles what has changed of the addon. The build's output is shown only if it fails.
 * @param {string[]} [options] More options for cmake-js.
 */
export function compileAddon(options = []) {
  if (!existsSync(ADDON)) say('Compiling the native addon');
  const args = ['compile', '-d', 'packages/native', '--parallel', String(availableParallelism()), ...options];
  const { status, stdout, stderr } = spawnSync(tool('cmake-js'), args, {
    cwd: root,
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (status !== 0)
    fail(`The addon did not build. It needs a C++ compiler, make and CMake.\n${stdout}${stderr}`);
}

/**
 * Compiles what has changed of some TypeScript projects, and of those they refer to.
 * @param {string[]} projects
 */
export function compileTypeScript(...projects) {
  run(tool('tsc'), '--build', ...projects);
}

/**
 * Takes a checkout from nothing to built.
 * @param {string} project The TypeScript project to build.
 * @param {string[]} [addonOptions]
 */
export function build(project, addonOptions) {
  if (process.platform !== 'linux') fail('Only Linux is supported. On Windows, use WSL 2.');
  provide(BUILD_TOOLS);
  installPackages();
  compileAddon(addonOptions);
  compileTypeScript(project);
}
