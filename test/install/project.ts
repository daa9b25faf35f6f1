import { execFile } from 'node:child_process';
import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { samplesOf } from '../../scripts/lib/samples.js';
import { manifest } from '../../scripts/lib/shell.js';

// `npm run` exports its settings, which would point a nested npm back at the checkout.
const usersEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD$|GPU_STREAMS_ADDON$)/.test(name)),
);

/** Runs a command as a user would. `output` is both of its streams. */
export function shell(cwd: string, [command, ...args]: string[], env = {}) {
  return new Promise<{ ok: boolean; stdout: string; output: string }>((resolve) => {
    execFile(
      command,
      args,
      { cwd, env: { ...usersEnv, ...env }, maxBuffer: Infinity },
      (error, stdout, stderr) => resolve({ ok: !error, stdout, output: stdout + stderr }),
    );
  });
}

/** Like `shell`, but the command must succeed. */
export async function succeed(cwd: string, command: string[], env = {}) {
  const result = await shell(cwd, command, env);
  expect(result.ok, `${command.join(' ')}\n${result.output}`).toBe(true);
  return result;
}

/** Makes an empty ESM project. */
export async function createProject(folder: string) {
  await mkdir(folder);
  await writeFile(join(folder, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  return folder;
}

/** What a TypeScript user installs next to the library. */
export const COMPANIONS = ['typescript', '@types/node', 'rxjs'].map(
  (name) => `${name}@${manifest.devDependencies[name]}`,
);

/** Compiles and runs the README's first example and a program that uses every entry, then the command. */
export async function expectWorkingInstall(project: string) {
  await writeFile(join(project, 'readme.ts'), samplesOf('README.md')[0].code);
  await copyFile(new URL('all-entries.sample.ts', import.meta.url), join(project, 'all-entries.ts'));
  const options = ['--strict', '--module', 'nodenext', '--target', 'es2022', '--types', 'node'];
  await succeed(project, ['node_modules/.bin/tsc', ...options, 'readme.ts', 'all-entries.ts']);

  expect((await succeed(project, ['node', 'readme.js'])).stdout).toBe('Float32Array(3) [ 2, 4, 6 ]\n');
  expect((await succeed(project, ['node', 'all-entries.js'])).stdout).toBe(
    '{"rx":[[7,7]],"data":[[1,2],[3,4]]}\n',
  );
  const scan = await succeed(project, ['node_modules/.bin/gpu-streams', 'scan', 'readme.ts', '--json']);
  expect(JSON.parse(scan.stdout).matchesCpu).toBe(true);
}
