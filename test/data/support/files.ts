import { spawnSync } from 'node:child_process';
import { readdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bytesOf } from '../../conformance/support/rig.ts';
import { pythonEnv, pythonWith } from '../../support/conda.ts';
import { scratchFolder } from '../../support/scratch.ts';

/** A folder that is removed when the running test ends. `write` gives the path of the new file. */
export function scratch() {
  const folder = scratchFolder();
  const path = (name) => join(folder, name);
  return {
    folder,
    path,
    write(name, content) {
      writeFileSync(path(name), content);
      return path(name);
    },
    /** How many of this process's descriptors are open on the folder's files. */
    openFiles: () => readdirSync('/proc/self/fd').filter((fd) => targetOf(fd).startsWith(folder)).length,
  };
}

function targetOf(fd) {
  try {
    return readlinkSync(`/proc/self/fd/${fd}`);
  } catch {
    return '';
  }
}

/** Takes a file out of the page cache, unless it is on a file system that lives there. */
export function evict(path) {
  spawnSync('dd', [`of=${path}`, 'oflag=nocache', 'conv=notrunc,fdatasync', 'count=0']);
}

const pythons = new Map();

/** Runs Python in `folder` with NumPy imported as np, and gives what it prints. It skips the test if there is none. */
export function runNumpy({ skip }, folder, script, modules = []) {
  const needed = ['numpy', ...modules];
  if (!pythons.has(`${needed}`)) pythons.set(`${needed}`, pythonWith(...needed));
  const python = pythons.get(`${needed}`);
  skip(!python, `No Python has ${needed.join(' and ')}`);
  const { status, stdout, stderr } = spawnSync(python, ['-c', `import numpy as np\n${script}`], {
    cwd: folder,
    env: pythonEnv(),
  });
  if (status !== 0) throw new Error(String(stderr));
  return String(stdout).trim();
}

/** A version 1 .npy file with exactly this header text. */
export function npyWithHeader(dictionary, values = new Uint8Array()) {
  const start = Buffer.from('\x93NUMPY\x01\0\0\0', 'latin1');
  start.writeUInt16LE(dictionary.length, 8);
  return Buffer.concat([start, Buffer.from(dictionary), bytesOf(values)]);
}

export function npy(descr, shape, values = new Uint8Array()) {
  return npyWithHeader(
    `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.join(', ')},), }\n`,
    values,
  );
}

/** `values` must already be big-endian. */
export function idx(typeCode, shape, values = new Uint8Array()) {
  return Buffer.concat([
    Buffer.from([0, 0, typeCode, shape.length]),
    bytesOf(Uint32Array.from(shape)).swap32(),
    bytesOf(values),
  ]);
}

export function safetensors(header, values = new Uint8Array()) {
  const json = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header));
  return Buffer.concat([bytesOf(BigUint64Array.of(BigInt(json.length))), json, bytesOf(values)]);
}
