import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadOps } from 'gpu-streams/ops';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { onEachCompiler } from '../kernels/support/compilers.ts';
import { pythonEnv, pythonWith } from '../support/conda.ts';
import { download, upload } from './support/floats.ts';

const python = pythonWith('numpy');
/** A result may be off by this part of itself, and by the dtype's smallest step. */
const ERRORS = { f32: [2e-5, 1e-7], f16: [2 ** -10, 2 ** -24], bf16: [2 ** -7, 1e-7] };
const MASKS = { f32: 'i64', f16: 'u8', bf16: 'i32' };

describe.skipIf(!python)(`beside NumPy${python ? '' : ', which no Python has'}`, () => {
  let [folder, cases] = ['', []];
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'gpu-streams-'));
    const script = fileURLToPath(new URL('./support/reference.py', import.meta.url));
    cases = JSON.parse(String(execFileSync(python, [script], { cwd: folder, env: pythonEnv() })));
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  onEachCompiler('the operations', ({ open }) => {
    test.for(['softmax', 'normalize', 'poolTokens', 'topK'])('include %s, in every dtype', async (name) => {
      const { device, stream } = await open();
      const ops = await loadOps(device);
      const own = [...cases.entries()].filter(([, { operation }]) => operation === name);
      expect(own.length).toBeGreaterThan(15);
      for (const [number, { arguments: rest, shapes }] of own) {
        const arrayOf = (part) =>
          new Float64Array(new Uint8Array(readFileSync(join(folder, `${number}.${part}`))).buffer);
        for (const [dtype, [relative, absolute]] of Object.entries(ERRORS)) {
          const inputs = [upload(stream, arrayOf('x'), dtype, shapes.x)];
          if (shapes.mask) inputs.push(upload(stream, arrayOf('mask'), MASKS[dtype], shapes.mask));
          const result = ops[name](stream, ...inputs, ...rest);
          const y = result.values ?? result;
          const expected = arrayOf('y');
          const isOff = (value, i) =>
            !Object.is(value, expected[i]) &&
            !(Math.abs(value - expected[i]) <= relative * Math.abs(value) + absolute);
          const title = `${dtype} [${shapes.x}] ${rest}`;
          expect([y.dtype, y.shape, (await download(stream, y)).findIndex(isOff)], title).toEqual([
            dtype,
            shapes.y,
            -1,
          ]);
          if (shapes.indices)
            expect(await stream.read(result.indices), title).toEqual(Int32Array.from(arrayOf('indices')));
        }
      }
    });
  });
});
