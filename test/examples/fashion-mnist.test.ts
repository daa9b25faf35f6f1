import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { idx, scratch } from '../data/support/files.ts';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';

const EXAMPLE = new URL('../../examples/dist/fashion-mnist.js', import.meta.url);
const OWN_FOLDER = process.env.FASHION_MNIST_DIR;

onEachDevice('the Fashion-MNIST example', ({ info }) => {
  async function train(...args) {
    const { status, stdout, stderr } = await runScript(EXAMPLE, { args, device: info.id });
    expect(status, stderr).toBe(0);
    return stdout;
  }

  test('reaches 85% on the real test set', { tags: 'long' }, async ({ skip }) => {
    skip(!existsSync(OWN_FOLDER ?? '/usr/share/datasets/fashion-mnist'), 'Fashion-MNIST is not installed');
    // A folder of the user's may hold only part of the training set, which takes more passes.
    const output = await train('--epochs', OWN_FOLDER ? 8 : 2);
    expect(Number(output.match(/Test accuracy: ([\d.]+)%/)[1]), output).toBeGreaterThanOrEqual(85);
  });

  test('resumes from the middle of an epoch to the very weights of an unbroken run', async () => {
    const { folder, path, write } = scratch();
    for (const part of ['train', 't10k']) {
      write(
        `${part}-images-idx3-ubyte`,
        idx(
          8,
          [300, 28, 28],
          new Uint8Array(300 * 784).map((_, i) => i % 251),
        ),
      );
      write(
        `${part}-labels-idx1-ubyte`,
        idx(
          8,
          [300],
          new Uint8Array(300).map((_, i) => i % 10),
        ),
      );
    }
    const args = ['--data', folder, '--epochs', 3, '--checkpoint'];
    await train(...args, path('unbroken'));
    await train(...args, path('broken'), '--stop-after', 4);
    expect(await train(...args, path('broken'))).toContain('Resuming at batch 1 of epoch 2');
    expect(readFileSync(path('broken')).equals(readFileSync(path('unbroken')))).toBe(true);
  });
});

test('the Fashion-MNIST example says how to get its data', async () => {
  const { status, stderr } = await runScript(EXAMPLE, { args: ['--data', scratch().folder] });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: .*dataset-fashion-mnist.*\n$/)]);
});
