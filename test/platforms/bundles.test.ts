import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { ADDON } from '../../scripts/lib/workspace.js';
import { runScript } from '../support/child.ts';
import { scratchFolder } from '../support/scratch.ts';

test.for([
  ['cjs', 'app.cjs'],
  ['esm', 'app.mjs'],
])("esbuild's %s bundle asks for GPU_STREAMS_ADDON, and runs with it", async ([format, name]) => {
  const folder = scratchFolder();
  const [outfile, data] = [name, 'data.bin'].map((file) => join(folder, file));
  writeFileSync(data, Uint8Array.of(1, 2));
  const entryPoints = [fileURLToPath(new URL('scripts/bundled.mjs', import.meta.url))];
  await build({
    entryPoints,
    outfile,
    format,

    bundle: true,
    platform: 'node',
    logLevel: 'silent',
  });
  const run = (addon) => runScript(outfile, { args: [data], cwd: folder, env: { GPU_STREAMS_ADDON: addon } });

  const without = await run(undefined);
  expect(without.status).toBe(1);
  expect(without.stderr).toMatch(
    /Error: The gpu-streams native addon could not be loaded.*part of a bundle.*set GPU_STREAMS_ADDON/s,
  );
  expect(await run(process.env.GPU_STREAMS_ADDON ?? ADDON)).toMatchObject({ status: 0, stdout: '7,7,1,2\n' });
});
