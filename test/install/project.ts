import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { samplesOf } from '../../scripts/lib/samples.js';
import { manifest, root } from '../../scripts/lib/shell.js';
import { npy } from '../data/support/files.ts';

// `npm run` exports its settings, which would point a nested npm back at the checkout.
const usersEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_|INIT_CWD$|GPU_STREAMS_(ADDON|ONNXRUNTIME)$)/.test(name),
  ),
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

/** Runs the README's kernel, and compiles and runs a program that uses every entry, then the command. */
export async function expectWorkingInstall(project: string) {
  await writeFile(join(project, 'readme.js'), samplesOf('README.md', 'js')[1].code);
  await copyFile(new URL('all-entries.sample.ts', import.meta.url), join(project, 'all-entries.ts'));
  const options = ['--strict', '--module', 'nodenext', '--target', 'es2022', '--types', 'node'];
  await succeed(project, ['node_modules/.bin/tsc', ...options, 'all-entries.ts']);

  expect((await succeed(project, ['node', 'readme.js'])).stdout).toBe('Float32Array(3) [ 2, 4, 6 ]\n');
  expect((await succeed(project, ['node', 'all-entries.js'])).stdout).toBe(
    '{"rx":[[7,7]],"data":[[1,2],[3,4]]}\n',
  );
  const scan = await succeed(project, ['node_modules/.bin/gpu-streams', 'scan', 'readme.js', '--json']);
  expect(JSON.parse(scan.stdout).matchesCpu).toBe(true);
}

/** An ONNX model for `y = -x`, written out field by field so that these tests need no Python. */
function negatingModel() {
  const field = (number, ...parts) => {
    const bytes = parts.flatMap((part) => [...Buffer.from(part)]);
    return [8 * number + 2, bytes.length, ...bytes];
  };
  const floats = (name) => [...field(1, name), ...field(2, field(1, [8, 1]))];
  const node = field(1, field(1, 'x'), field(2, 'y'), field(4, 'Neg'));
  const graph = field(7, node, field(2, 'negate'), field(11, floats('x')), field(12, floats('y')));
  // The format's version is 8, and that of the operators is 17.
  return Buffer.from([8, 8, ...graph, ...field(8, [16, 17])]);
}

/** With no optional package but RxJS, the command names what `infer` lacks. Once `install` has added that, it runs. */
export async function expectWorkingInfer(project: string, install: string[]) {
  const command = 'node_modules/.bin/gpu-streams';
  const { optional } = JSON.parse((await succeed(project, [command, 'info', '--json'])).stdout);
  for (const [name, remedy] of [
    ['sharp', 'npm install sharp'],
    ['onnxruntime', 'npm install onnxruntime-node'],
  ])
    expect(optional).toContainEqual(
      expect.objectContaining({ name, available: false, remedy: expect.stringContaining(remedy) }),
    );

  await writeFile(join(project, 'negate.onnx'), negatingModel());
  const values = Float32Array.of(1, 2, 3, 4, 5, 6);
  await writeFile(join(project, 'x.npy'), npy('<f4', [3, 2], values));
  await writeFile(join(project, 'x.jsonl'), '{"x":[1,2]}\n{"x":[3,4]}\n{"x":[5,6]}\n');
  const infer = (input) => [
    command,
    'infer',
    'negate.onnx',
    input,
    '--provider=cpu',
    `--out=${input}.out.npy`,
  ];
  expect(await shell(project, infer('x.npy'))).toMatchObject({
    ok: false,
    output: expect.stringContaining('npm install onnxruntime-node'),
  });

  const { dependencies, devDependencies } = JSON.parse(
    await readFile(join(root, 'test/package.json'), 'utf8'),
  );
  const version = { ...dependencies, ...devDependencies }['onnxruntime-node'];
  await succeed(project, [...install, `onnxruntime-node@${version}`]);
  for (const input of ['x.npy', 'x.jsonl']) {
    await succeed(project, infer(input), { GPU_STREAMS_CACHE_DIR: join(project, 'cache') });
    const saved = await readFile(join(project, `${input}.out.npy`));
    expect(saved.subarray(128)).toEqual(Buffer.from(values.map((value) => -value).buffer));
  }
}

/** Follows the README to an embedding and to a served request. ONNX Runtime is installed already. */
export async function expectWorkingTasks(project: string, install: string[]) {
  const [{ code, prints }] = samplesOf('README.md', 'js');
  await writeFile(join(project, 'search.mjs'), code);
  expect(await shell(project, ['node', 'search.mjs'])).toMatchObject({
    ok: false,
    output: expect.stringContaining('npm install tokenizers'),
  });
  await succeed(project, [...install, `tokenizers@${manifest.devDependencies.tokenizers}`]);
  expect((await succeed(project, ['node', 'search.mjs'])).stdout).toBe(`${prints}\n`);

  const args = ['serve', 'sentence-transformers/all-MiniLM-L6-v2', '--port', '0'];
  const server = spawn('node_modules/.bin/gpu-streams', args, {
    cwd: project,
    env: usersEnv,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void server.kill());
  const [url] = /http:\S+/.exec(`${await once(server.stdout, 'data')}`);
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: '{"input": "a text"}',
  };
  const { data } = await (await fetch(`${url}/v1/embeddings`, request)).json();
  expect(data[0].embedding).toHaveLength(384);
}
