import { existsSync } from 'node:fs';
import { attempt, fail, probe, say } from './shell.js';

/**
 * Something that the operating system provides.
 * @typedef {object} Need
 * @property {string} what Its name on any distribution.
 * @property {string[]} apt Its packages on Debian and Ubuntu.
 * @property {() => boolean} present
 */

/**
 * @param {string} what
 * @param {string} command
 * @param {string} apt
 * @returns {Need}
 */
function program(what, command, apt = command) {
  return { what, apt: [apt], present: () => probe('sh', '-c', `command -v ${command}`) };
}

// In a process of its own, because drivers are looked for only once in each.
const FIND_DEVICE = `
  import { listDevices } from 'gpu-streams';
  process.exitCode = (await listDevices()).length > 0 ? 0 : 1;`;

export const BUILD_TOOLS = [
  program('a C++ compiler', 'c++', 'g++'),
  program('make', 'make'),
  program('CMake', 'cmake'),
];

export const CLANG_FORMAT = program('clang-format', 'clang-format');

/** @type {Need} */
export const DEVICE = {
  what: 'a device (PoCL runs OpenCL on the CPU)',
  apt: ['pocl-opencl-icd', 'ocl-icd-libopencl1'],
  present: () => probe(process.execPath, '--input-type=module', '--eval', FIND_DEVICE),
};

/** @type {Need[]} */
export const TEST_TOOLS = [
  {
    what: 'NumPy',
    apt: ['python3-numpy'],
    present: () => ['/usr/bin/python3', 'python3'].some((python) => probe(python, '-c', 'import numpy')),
  },
  program('ffmpeg', 'ffmpeg'),
  program('Open MPI', 'mpirun', 'openmpi-bin'),
  {
    what: 'Fashion-MNIST',
    apt: ['dataset-fashion-mnist'],
    present: () => existsSync('/usr/share/datasets/fashion-mnist'),
  },
];

/** @param {string[]} args */
function aptGet(...args) {
  const command = ['DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args];
  return process.getuid?.() === 0 ? attempt('env', command) : attempt('sudo', ['env', ...command]);
}

/**
 * Installs what is missing where there is apt, and elsewhere names it. Ends the script if something is still
 * missing, unless it is optional.
 * @param {Need[]} needs
 */
export function provide(needs, { optional = false } = {}) {
  const missing = needs.filter((need) => !need.present());
  if (missing.length === 0) return;
  const names = new Intl.ListFormat('en').format(missing.map((need) => need.what));
  const packages = missing.flatMap((need) => need.apt);

  if (probe('apt-get', '--version')) {
    say(`Installing ${names} with apt-get: ${packages.join(' ')}`);
    aptGet('update'); // One unreachable source fails this, and need not stop the install.
    aptGet('install', '--yes', '--no-install-recommends', ...packages);
    if (missing.every((need) => need.present())) return;
  }
  const advice = `Please install ${names}. On Debian and Ubuntu the packages are: ${packages.join(' ')}`;
  if (optional) say(`${advice}\nGoing on without them.`);
  else fail(advice);
}
