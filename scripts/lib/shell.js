import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The checkout. Every command runs there. */
export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The root package.json. */
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/**
 * Reports on standard error, which leaves standard output to the program that is being set up.
 * @param {string} message
 */
export function say(message) {
  console.error(`gpu-streams: ${message}`);
}

/**
 * Ends the script with a message and no stack.
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  say(message);
  process.exit(1);
}

/**
 * Runs a command with its output on standard error, and tells whether it succeeded.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function attempt(command, args, options) {
  return spawnSync(command, args, { cwd: root, stdio: ['inherit', 2, 2], ...options }).status === 0;
}

/**
 * Like {@link attempt}, but shows nothing.
 * @param {string} command
 * @param {string[]} args
 */
export function probe(command, ...args) {
  return attempt(command, args, { stdio: 'ignore' });
}

/**
 * Like {@link attempt}, but ends the script if the command fails.
 * @param {string} command
 * @param {string[]} args
 */
export function run(command, ...args) {
  if (!attempt(command, args)) fail(`This command failed: ${[command, ...args].join(' ')}`);
}

/**
 * The path of a command that a package provides.
 * @param {string} name
 */
export function tool(name) {
  return join(root, 'node_modules/.bin', name);
}

/**
 * The checkout's files that match git pathspecs, committed or not, but for ignored ones.
 * @param {string[]} patterns
 */
export function listFiles(...patterns) {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ...patterns];
  const { status, stdout } = spawnSync('git', args, { cwd: root, encoding: 'utf8' });
  if (status !== 0) fail('This check needs git and a git checkout.');
  return stdout.split('\0').filter((path) => path && existsSync(join(root, path)));
}
