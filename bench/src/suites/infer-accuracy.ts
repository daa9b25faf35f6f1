import { strictEqual } from 'node:assert';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listDevices } from 'gpu-streams';
import { probeRuntimes } from 'gpu-streams/models';
import { defineSuite } from '../harness/index.js';
import { argmax, infer, percentWhere, readRows } from '../support/infer.js';
import { FIRST_RUN_SECONDS, makeModels, relativeError } from '../support/models.js';

const DATA = process.env.FASHION_MNIST || '/usr/share/datasets/fashion-mnist';

/** Where `python3` has no PyTorch, the variables with which a child process finds that of the tests' conda environment. */
async function condaEnvironment(): Promise<Record<string, string>> {
  const [, libtorch] = await probeRuntimes();
  if (libtorch?.available) return {};
  const { CONDA_PREFIX } = await import(new URL('../../../scripts/lib/conda.js', import.meta.url).href);
  return { CONDA_PREFIX, VIRTUAL_ENV: '', LD_PRELOAD: join(CONDA_PREFIX, 'lib/libstdc++.so.6') };
}

export default defineSuite({
  title: 'The infer command on Fashion-MNIST, with a network that PyTorch has trained',
  timeoutSeconds: FIRST_RUN_SECONDS,
  async run(bench) {
    const pictures = join(DATA, 't10k-images-idx3-ubyte.gz');
    if (!existsSync(pictures))
      return bench.absent(
        'Fashion-MNIST',
        'install dataset-fashion-mnist, or name its folder in FASHION_MNIST',
      );
    const cpu = (await listDevices()).find(({ kind }) => kind === 'cpu');
    if (!cpu) return bench.absent('Fashion-MNIST', 'there is no CPU device');
    const folder = (await makeModels(bench, 'trained', 'fashion_mnist'))?.fashion_mnist;
    if (!folder) return;

    const labels = await readRows(join(DATA, 't10k-labels-idx1-ubyte.gz'));
    const accuracyOf = (logits: Float32Array[]) =>
      percentWhere(logits, (row, i) => argmax(row) === labels[i]?.[0]);
    const eager = await readRows(join(folder, 'eager.npy'));
    bench.record('Fashion-MNIST, test accuracy in eager PyTorch', '%', accuracyOf(eager));

    for (const format of ['pt2', 'onnx']) {
      const title = `Fashion-MNIST, infer with the .${format} file`;
      await bench.attempt(title, async () => {
        const out = bench.artefact(`fashion-mnist-${format}.npy`);
        const options = ['--mean', '0.286', '--std', '0.353', '--device', cpu.id, '--out', out];
        await infer([join(folder, `model.${format}`), pictures, ...options], await condaEnvironment());
        const logits = await readRows(out);
        strictEqual(logits.length, labels.length);
        const errors = logits.map((row, i) => relativeError(row, eager[i] as Float32Array));
        bench.record(`${title}, test accuracy`, '%', accuracyOf(logits));
        bench.target(`${title}, largest error of a row against eager PyTorch`, 1e6 * Math.max(...errors), {
          atMost: 100,
          unit: 'ppm',
        });
      });
    }
  },
});
