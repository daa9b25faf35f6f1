import { expect, test } from 'vitest';
import { scratch } from '../data/support/files.ts';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';

const EXAMPLE = new URL('../../examples/dist/token-windows.js', import.meta.url);

onEachDevice('the token windows example', ({ info }) => {
  test('makes each token a target once', async () => {
    const { write } = scratch();
    // Tokens come in threes, so two targets in three repeat the one before.
    const files = [601, 301].map((length) =>
      write(
        `${length}.bin`,
        new Uint16Array(length).map((_, i) => 40_000 + i / 3),
      ),
    );
    const args = [...files, '--context', 10, '--batch-size', 16];
    const { stdout, stderr } = await runScript(EXAMPLE, { args, device: info.id });
    expect(stdout, stderr).toBe('90 windows in 6 batches\n600 of 900 targets repeat the token before them\n');
  });
});
