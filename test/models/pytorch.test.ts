import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadModel } from 'gpu-streams/models';
import { describe, expect, test } from 'vitest';
import { failureOf, held, range, staysPending } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { pythonWith } from '../support/conda.ts';
import { openForTest } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';
import { allContentsOf, mixedCase, refusal, tensor, withModels } from './support.ts';

const LOAD = new URL('scripts/load.mjs', import.meta.url);

const LACKED_ISA = ['AMX_TILE', 'AVX512_VNNI'].find(
  (name) => process.arch === 'x64' && !readFileSync('/proc/cpuinfo', 'latin1').includes(name.toLowerCase()),
);

const REPACK = `
import re, sys, zipfile
source, target, ending, pattern, replacement = sys.argv[1:]
with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as new:
    for name in old.namelist():
        data = old.read(name)
        if ending == 'names': name = re.sub(pattern, replacement, name)
        elif name.endswith(ending): data = re.sub(pattern.encode(), replacement.encode(), data)
        new.writestr(name, data)`;

/** A compressed copy of a package, with an edit to the files that have this ending, or to the 'names' of all. */
function edited(path, ending, pattern, replacement) {
  const copy = join(scratchFolder(), 'edited.pt2');
  execFileSync(pythonWith('torch'), ['-c', REPACK, path, copy, ending, pattern, replacement]);
  return copy;
}

await withModels(
  'loadModel',
  ['cpu', 'cuda'],
  ['mixed', 'awkward', 'recorded'],
  ({ target, info, paths, options, setUp }) => {
    const load = async (path, more = {}) => loadModel(await openForTest(info), path, { ...options, ...more });
    const withMetadata = (key, value) =>
      edited(paths.mixed, '_metadata.json', `"${key}": "[^"]*"`, `"${key}": "${value}"`);

    test('refuses a free size outside the range that was exported', async () => {
      const { model, stream } = await setUp();
      expect([model.format, model.outputs[0]]).toEqual([
        'pytorch',
        { name: 'scores', dtype: null, shape: null, axes: null },
      ]);
      const run = (batch, length) => () => model.run(stream, mixedCase(stream, batch, length).inputs);
      expect(run(65, 2)).toThrow(/axis 0 of input input0 to be from 1 to 64, but got 65/);
      expect(run(2, 33)).toThrow(/axis 1 of input input1 to be from 1 to 32, but got 33/);
      expect(run(0, 2)).toThrow(RangeError);
      const { inputs } = mixedCase(stream);
      expect(() => model.run(stream, inputs.with(2, inputs[2].rows(0, 1)))).toThrow(
        /axis 0 of input mask to be 3, to match axis 0 of input input0, but got 1/,
      );
    });

    const awkwardInputs = (stream, batch, pairAt) => [
      tensor(stream, 'f32', [batch, 2, 4, 5], (i) => i),
      tensor(stream, 'i32', [2 * batch], pairAt),
      tensor(stream, 'f32', [49 * 5], () => 1),
    ];

    test('runs a model with a channels_last input, derived sizes and an operator that has no C function', async () => {
      const { model, stream } = await setUp('awkward');
      for (const [batch, kinds] of [...range(6, () => [3, 4]), [3, 2], [1, 2], [16, 7]]) {
        const pairAt = (i) => i % kinds;
        const shifted = (i) => i + 1 + pairAt(2 * Math.floor(i / 40)) + pairAt(2 * Math.floor(i / 40) + 1);
        expect(
          await allContentsOf(stream, await model.run(stream, awkwardInputs(stream, batch, pairAt))),
        ).toEqual([
          { dtype: 'f32', shape: [batch, 2, 4, 5], values: range(40 * batch, shifted) },
          { dtype: 'i32', shape: [kinds], values: range(kinds) },
          { dtype: 'f32', shape: [5], values: range(5, () => 49) },
        ]);
      }
      expect(model.stats().replays).toBe(0);
    });

    test('checks the sizes that are multiples', async () => {
      const { model, stream } = await setUp('awkward');
      const run = (at, dtype, size) => () =>
        model.run(stream, awkwardInputs(stream, 3, () => 0).with(at, tensor(stream, dtype, [size])));
      expect(run(1, 'i32', 5)).toThrow(/axis 0 of input input1 to be 6, to match axis 0 of input input0/);
      expect(run(2, 'f32', 100)).toThrow(/axis 0 of input input2 to be a multiple of 49, but got 100/);
      // The package computes (1.0 / 49.0) * 98, which is just under 2.
      expect(run(2, 'f32', 98)).toThrow(/rounds wrongly when it divides 98/);
    });

    test('changes an input only if the run lists it in mutates', async () => {
      const { model, stream } = await setUp('awkward');
      const inputs = awkwardInputs(stream, 2, () => 0);
      for (const [mutates, added] of [
        [undefined, 0],
        [[inputs[0]], 1],
        [[], 1],
        [['input0'], 2],
      ]) {
        await model.run(stream, inputs, { mutates });
        expect([...(await stream.read(inputs[0]))]).toEqual(range(80, (i) => i + added));
      }
      expect(() => model.run(stream, inputs, { mutates: ['image'] })).toThrow(/entry of mutates.*'image'/);
    });

    describe('from the export helper', () => {
      const inputsOn = (stream, ids, biasLength = ids.length) => ({
        x: tensor(stream, 'f32', [1, ids.length, 2], (i) => 1000 * i),
        bias: tensor(stream, 'f32', [biasLength], (i) => i / 2),
        ids: tensor(stream, 'i32', [1, ids.length], (i) => ids[i]),
        total: tensor(stream, 'f32', [1], () => 7),
      });
      const IDS = [3, 0, 9];
      const WANTED = [103, 1103, 2100.5, 3100.5, 4210, 5210];

      test('knows its ties, and is not scrambled by a permuted example', async () => {
        const { model, stream } = await setUp('recorded');
        const outputs = await model.run(stream, inputsOn(stream, IDS));
        expect([Object.keys(outputs), [...(await stream.read(outputs.y))]]).toEqual([['y'], WANTED]);
        expect(() => model.run(stream, inputsOn(stream, IDS, 1))).toThrow(
          /input bias to be 3, to match axis 1 of input x/,
        );
      });

      test('orders a run that mutates an input as a write', async () => {
        const { model, stream, other } = await setUp('recorded');
        const inputs = inputsOn(stream, IDS);
        for (const _ of range(4)) await model.run(stream, inputs);
        const gate = held(stream);
        for (const _ of range(4)) model.run(stream, inputs, { mutates: ['total'] });
        const total = other.read(inputs.total);
        expect(await staysPending(total)).toBe(true);
        gate.release();
        expect([...(await total)]).toEqual([7 + 4 * WANTED.reduce((a, b) => a + b)]);
      });

      test('fails a run for an index that is given or computed', async () => {
        const { model, stream } = await setUp('recorded');
        const run = (ids) => model.run(stream, inputsOn(stream, ids));
        for (const _ of range(4)) {
          await expect(run([1, 0, 0, 0, 0, -1])).rejects.toThrow(/input ids to be from 0 to 9, but got -1/);
          await expect(run([1, 1, 1, 1, 1, 1])).rejects.toThrow(
            /operator embedding_1 to be from 0 to 5, but got 6/,
          );
          expect((await stream.read((await run([1, 1, 1, 1, 1, 0])).y)).at(-1)).toBe(11_502.5);
        }
      });
    });

    test('loads a package that was zipped again, and by its name', async () => {
      const renamed = edited(paths.mixed, 'names', 'aotinductor/model', 'aotinductor/encoder');
      expect((await load(renamed, { name: 'encoder' })).inputs).toHaveLength(3);
      expect(await failureOf(load(renamed, { name: 'decoder' }))).toEqual(
        refusal('UNSUPPORTED', /no model named 'decoder'.*'encoder'/),
      );
    });

    test('refuses a damaged file, and one that is not compiled', async () => {
      const bytes = readFileSync(paths.mixed);
      const file = (contents) => {
        const path = join(scratchFolder(), 'damaged.pt2');
        writeFileSync(path, contents);
        return path;
      };
      const flipped = Buffer.from(bytes);
      flipped[bytes.indexOf('\x7fELF') + 1000] ^= 1;
      const refusals = [
        [file(bytes.subarray(0, -100)), 'BAD_DATA', /damaged\.pt2: the archive is truncated or corrupt/],
        [file(flipped), 'BAD_DATA', /wrong checksum/],
        [file('<html>Not found</html>'), 'BAD_DATA', /not a zip archive/],
        [edited(paths.mixed, 'names', 'aotinductor', 'weights'), 'UNSUPPORTED', /aoti_compile_and_package/],
        [edited(paths.mixed, 'names', '\\.cpp$', '.txt'), 'UNSUPPORTED', /lacks.*the source/],
        [edited(paths.mixed, '.cpp', 'check_input_', 'verify_'), 'UNSUPPORTED', /could not be checked/],
        [
          edited(paths.mixed, '.cpp', '(cubin_dir\\),\\s*)true', '\\1false'),
          'UNSUPPORTED',
          /weights are kept apart/,
        ],
      ];
      for (const [path, code, message] of refusals)
        expect(await failureOf(load(path))).toEqual(refusal(code, message));
    });

    test('refuses a model that was compiled for another device or machine', async () => {
      const other = target === 'cpu' ? 'cuda' : 'cpu';
      const refusals = [
        [withMetadata('AOTI_DEVICE_KEY', other), new RegExp(`compiled for ${other}, and the`)],
        [withMetadata('AOTI_MACHINE', 's390x'), /compiled for linux on s390x/],
        ...(target === 'cuda' ? [[withMetadata('AOTI_COMPUTE_CAPABILITY', '37'), /compiled for sm_37/]] : []),
      ];
      for (const [path, message] of refusals)
        expect(await failureOf(load(path))).toEqual(refusal('WRONG_DEVICE', message));
    });

    test.runIf(LACKED_ISA)('refuses a model whose instructions this processor lacks', async () => {
      const path = withMetadata('AOTI_CPU_ISA', `AVX2 ${LACKED_ISA}`);
      expect(await failureOf(load(path))).toEqual(refusal('WRONG_DEVICE', /compiled for a processor with/));
    });

    test.for(['exit', 'terminate'])('leaves no files if told to %s while it unpacks', async (how) => {
      const folder = scratchFolder();
      const result = await runScript(new URL('scripts/ending-while-loading.mjs', import.meta.url), {
        device: info.id,
        args: [how, paths.mixed, JSON.stringify(options)],
        env: { TMPDIR: folder },
      });
      expect(result).toMatchObject({ status: 0, stderr: '' });
      expect(readdirSync(folder).filter((name) => name.startsWith('gpu-streams'))).toEqual([]);
    });

    test('says how to get libtorch where there is none', async () => {
      const env = {
        PATH: scratchFolder(),
        VIRTUAL_ENV: undefined,
        CONDA_PREFIX: undefined,
        GPU_STREAMS_LIBTORCH: undefined,
      };
      const { stdout } = await runScript(LOAD, {
        device: info.id,
        args: [paths.mixed, JSON.stringify(options)],
        env,
      });
      expect(stdout).toMatch(
        /^UNSUPPORTED: .*PyTorch was not found.*pip install torch.*GPU_STREAMS_LIBTORCH/,
      );
      expect(await failureOf(load(paths.mixed, { library: env.PATH }))).toEqual(
        refusal('UNSUPPORTED', /there is no libtorch\.so in/),
      );
    });

    test("finds libtorch through a launcher, and names its C++ library if the system's is too old", async () => {
      const launchers = scratchFolder();
      const python = execFileSync(pythonWith('torch'), ['-c', 'import sys; print(sys.executable)'], {
        encoding: 'utf8',
      });
      writeFileSync(join(launchers, 'python3'), `#!/bin/sh\nexec "${python.trim()}" "$@"\n`, { mode: 0o755 });
      const loadWith = async (LD_PRELOAD) => {
        // A sanitized addon would need its runtime preloaded too.
        const unset = { VIRTUAL_ENV: undefined, CONDA_PREFIX: undefined, GPU_STREAMS_ADDON: undefined };
        const env = { ...unset, PATH: launchers, LD_PRELOAD };
        return (await runScript(LOAD, { device: info.id, args: [paths.mixed, JSON.stringify(options)], env }))
          .stdout;
      };
      const first = await loadWith(undefined);
      const advice = /LD_PRELOAD=(\S+)/.exec(first)?.[1];
      expect(advice ? await loadWith(advice) : first).toBe('loaded\n');
    });
  },
);
