import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';

test('core works without rxjs, which only gpu-streams/rx needs', async () => {
  const result = await runScript(new URL('scripts/without-rxjs.mjs', import.meta.url));
  expect(result).toMatchObject({ status: 0, stdout: '7\nrxjs is not installed\n' });
});
