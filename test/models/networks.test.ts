// Full-sized networks in f16 on CUDA, against what eager PyTorch gave for the same inputs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dtypes } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';
import { describe, expect, test } from 'vitest';
import { array, asRank, workplace } from '../cli/infer/support.ts';
import { held, range, staysPending } from '../conformance/support/rig.ts';
import { testKernels } from '../support/kernels.ts';
import { withModels } from './support.ts';

const NETWORKS = [
  { name: 'resnet50', dtype: 'f16', row: [3, 224, 224], inputCount: 1, width: 1000 },
  { name: 'bert', dtype: 'i64', row: [64], inputCount: 2, width: 384 },
];

/** The results for two different samples are more than ten times this far apart. */
const TOLERANCE = 0.01;

await withModels('a real network', 'cuda', ['resnet50', 'bert'], ({ info, paths, setUp }) => {
  describe.for(NETWORKS)('$name', ({ name, dtype, row, inputCount, width }) => {
    const saved = (file, type) =>
      new dtypes[type].Array(new Uint8Array(readFileSync(join(paths[name], '..', file))).buffer);
    const samples = range(inputCount, (i) => saved(`input${i}.bin`, dtype));
    const eager = saved('eager.bin', 'f32');

    /** Compares each row of `values` with those from `first` on. */
    function expectRows(values, first, count) {
      for (const sample of range(count)) {
        const wanted = eager.subarray((first + sample) * width).subarray(0, width);
        const error = Math.hypot(...wanted.map((value, i) => value - values[sample * width + i]));
        expect(error / Math.hypot(...wanted)).toBeLessThan(TOLERANCE);
      }
    }

    /** Runs the saved samples from `first` on, and checks the result. */
    async function expectEager(model, stream, first, count, reader = stream) {
      const inputs = samples.map((values) => {
        const input = model.device.alloc(dtype, [count, ...row]);
        stream.write(input, values.subarray((first * input.length) / count).subarray(0, input.length));
        return input;
      });
      const run = model.run(stream, inputs);
      for (const input of inputs) input.close();
      using output = (await run)[0];
      expect(output.shape).toEqual([count, width]);
      expectRows(await reader.read(output), first, count);
    }

    test('matches at three batch sizes', async () => {
      const { model, stream } = await setUp(name);
      for (const count of [1, 7, 32, 7]) await expectEager(model, stream, 32 - count, count);
    });

    test('matches behind a held stream and behind a long kernel, for a reader on another stream', async () => {
      const { model, stream, other, device } = await setUp(name);
      const { busy } = await testKernels(device);
      const gate = held(stream);
      const behindCallback = expectEager(model, stream, 0, 4, other);
      expect(await staysPending(behindCallback)).toBe(true);
      gate.release();
      await behindCallback;
      busy(stream, 100);
      await expectEager(model, stream, 4, 4, other);
    });

    // A run with indices resolves once the device has checked them.
    test.runIf(dtype === 'f16')('resolves before the device has finished', async () => {
      const { model, stream, device } = await setUp(name);
      const { busy } = await testKernels(device);
      await expectEager(model, stream, 0, 2);
      const inputs = samples.map(() => device.alloc(dtype, [2, ...row]));
      for (const input of inputs) stream.fill(input, 1);
      const kernel = busy(stream, 1000);
      await model.run(stream, inputs);
      expect(await staysPending(kernel)).toBe(true);
    });

    test('replays to the bit', async () => {
      const { model, stream, device } = await setUp(name);
      const plain = await loadModel(device, paths[name], { replay: false });
      for (const [first, count] of range(12, (i) => [i, [1, 4, 2][i % 3]])) {
        const size = samples[0].length / 32;
        const inputs = samples.map((values) =>
          stream.upload(values.subarray(first * size, (first + count) * size), {
            dtype,
            shape: [count, ...row],
          }),
        );
        const [replayed, wanted] = [await model.run(stream, inputs), await plain.run(stream, inputs)];
        expect(await stream.read(replayed[0])).toEqual(await stream.read(wanted[0]));
      }
      expect([model.stats().replays, plain.stats().replays]).toEqual([6, 0]);
    });

    test('matches on four streams at once', async () => {
      const { model, device } = await setUp(name);
      const pool = device.createPool({ streams: 4 });
      await Promise.all(
        range(48, (i) => pool.run((stream) => expectEager(model, stream, i % 24, i % 2 ? 8 : 3))),
      );
    });

    test('matches through infer, with the same bytes after a kill and over two ranks', {
      timeout: 120_000,
    }, async () => {
      const files = samples.map((values, i) => [`${i}.npy`, array(dtype, [32, ...row], (at) => values[at])]);
      const w = workplace(Object.fromEntries(files));
      const inputs = files.map(([file], i) => `input${i}=${file}`).join(' ');
      const line = `${paths[name]} ${inputs} --device ${info.id} --provider cuda --batch-size 2 --out`;
      const [, killed] = await Promise.all([
        w.infer(`${line} unbroken.npy`),
        w.run(`${line} out.npy`, { INTERRUPT: 'SIGKILL run 15' }),
      ]);
      const { shape, values } = w.load('unbroken.npy');
      expect(shape).toEqual([32, width]);
      expectRows(values, 0, 32);

      expect(killed).toMatchObject({ signal: 'SIGKILL' });
      await Promise.all(range(2, (rank) => w.infer(`${line} out.npy`, asRank(rank, 2))));
      expect(readFileSync(w.at('out.npy')).equals(readFileSync(w.at('unbroken.npy')))).toBe(true);
    });
  });
});
