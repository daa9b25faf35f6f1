import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { dtypes } from 'gpu-streams';
import { expect, test as vitest } from 'vitest';
import { range } from '../../conformance/support/rig.ts';
import { npy } from '../../data/support/files.ts';
import { makeModels } from '../../models/support.ts';
import { runScript } from '../../support/child.ts';
import { devices } from '../../support/devices.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { BIN } from '../command.js';

const COPIERS = ['any', 'fives', 'grey', 'rgb', 'rgb_bytes', 'tokens'].map((name) => `copy_${name}`);

export const models = await makeModels(
  'onnx',
  ...COPIERS,
  'mixed',
  'embedder',
  'mean_token',
  'four_positions',
  'with_settings',
);

/** A test that is skipped, and says so, without ONNX Runtime. */
export const test = vitest.extend({});
test.beforeEach(({ skip }) => skip(!models, 'needs ONNX Runtime'));

const INTERRUPT = fileURLToPath(new URL('interrupt.mjs', import.meta.url));

/** A scratch folder with these files, in which to run the command. */
export function workplace(files = {}, { provider, device } = { provider: 'cpu', device: devices[0].id }) {
  const folder = scratchFolder();
  const at = (name) => join(folder, name);
  for (const [name, bytes] of Object.entries(files)) writeFileSync(at(name), bytes);

  /** The words of `line` follow `infer`. The first is the name of one of `models`, or a path. */
  const argsOf = (line) => {
    const [model, ...rest] = line.split(' ');
    return ['infer', models[model] ?? model, ...(provider ? ['--provider', provider] : []), ...rest];
  };
  const environment = { GPU_STREAMS_DEVICE: device, GPU_STREAMS_CACHE_DIR: scratchFolder() };
  const run = (line, env = {}, nodeArgs = env.INTERRUPT ? ['--import', INTERRUPT] : []) =>
    runScript(BIN, { args: argsOf(line), cwd: folder, env: { ...environment, ...env }, nodeArgs });

  return {
    folder,
    at,
    run,
    environment,
    commandOf: (line, nodeArgs = []) => [process.execPath, ...nodeArgs, BIN, ...argsOf(line)],
    /** Gives the report of a run that must succeed. */
    async infer(line, env = {}) {
      const { status, stdout, stderr } = await run(`${line} --json`, env);
      expect(status, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    /** Gives the one line of a run that must fail. */
    async refusal(line, env = {}, nodeArgs = undefined) {
      const { status, stdout, stderr } = await run(`${line} --json`, env, nodeArgs);
      expect({ status, stdout, stderr }).toEqual({
        status: 1,
        stdout: '',
        stderr: expect.stringMatching(/^gpu-streams: .*\n$/),
      });
      return stderr;
    },
    /** What the folder has of the result `out.npy`, but for the file of its sources. */
    results: () =>
      readdirSync(folder)
        .filter((name) => name.startsWith('out.') && name !== 'out.sources.json')
        .sort(),
    json: (name) => JSON.parse(readFileSync(at(name), 'utf8')),
    lines: (name) =>
      readFileSync(at(name), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    load(name = 'out.npy') {
      const bytes = readFileSync(at(name));
      const start = 10 + bytes.readUInt16LE(8);
      const [, kind, size, shape] = /'[<|](.)(\d)'.*\((.*)\)/.exec(bytes.toString('latin1', 10, start));
      const dtype = `${kind}${8 * size}`;
      const values = new dtypes[dtype].Array(new Uint8Array(bytes.subarray(start)).buffer);
      return { dtype, shape: shape.match(/\d+/g).map(Number), values: Array.from(values, Number) };
    },
  };
}

/** A .npy file whose element `i` is `valueAt(i)`. */
export function array(dtype, shape, valueAt = (i) => i) {
  const { bytes, Array: Values } = dtypes[dtype];
  const length = shape.reduce((count, size) => count * size, 1);
  const values = Values.from(range(length, (i) => (/[iu]64/.test(dtype) ? BigInt(valueAt(i)) : valueAt(i))));
  return npy(`<${dtype[0]}${bytes}`, shape, values);
}

export const asRank = (rank, world) => ({ RANK: String(rank), WORLD_SIZE: String(world) });
