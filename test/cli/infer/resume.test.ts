import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { range } from '../../conformance/support/rig.ts';
import { npy } from '../../data/support/files.ts';
import { array, asRank, models, test, workplace } from './support.ts';

const LINE = 'copy_any a.npy --out out.npy --batch-size 4';
const WHOLE = { dtype: 'f32', shape: [103, 2], values: range(206) };
const withData = (files = {}) => workplace({ 'a.npy': array('f32', [103, 2]), ...files });

const MIXED = 'model/model.onnx x.npy input1=ids.npy mask=mask.npy --outputs same,positive --out out.npy';

function withMixed() {
  const w = workplace({
    'x.npy': array('f32', [100, 4]),
    'ids.npy': array('i64', [100, 2], (i) => i % 10),
    'mask.npy': array('u8', [100], () => 1),
  });
  cpSync(dirname(models.mixed), w.at('model'), { recursive: true });
  return w;
}

test.for([
  ['SIGINT', { status: 130, stderr: expect.stringMatching(/Run the same command to resume\n$/) }],
  ['SIGTERM', { status: 143 }],
  ['SIGKILL', { signal: 'SIGKILL' }],
])('after %s there is no result, and the same command resumes', async ([signal, ending]) => {
  const w = withData();
  expect(await w.run(LINE, { INTERRUPT: `${signal} run 15` })).toMatchObject(ending);
  expect(w.results()).toEqual(['out.npy.partial']);
  const { resumed, samples } = await w.infer(LINE);
  expect(resumed).toBeGreaterThan(0);
  expect(samples).toBe(103 - resumed);
  expect(w.load()).toEqual(WHOLE);
  expect(w.results()).toEqual(['out.npy']);
});

test('a finished result is replaced only with --force, and only by a whole one', {
  tags: 'long',
}, async () => {
  const w = withData({ 'out.npy': 'earlier', 'out.paths.json': '[]' });
  expect(await w.refusal(LINE)).toMatch(/out\.npy exists already\. --force/);
  expect(await w.refusal('copy_any a.npy --out a.npy --force')).toMatch(/a\.npy: it is an input/);
  await w.run(`${LINE} --force`, { INTERRUPT: 'SIGKILL run 15' });
  expect(readFileSync(w.at('out.npy'), 'utf8')).toBe('earlier');
  expect((await w.infer(`${LINE} --force`)).resumed).toBeGreaterThan(0);
  expect(w.load()).toEqual(WHOLE);
  expect(w.results()).toEqual(['out.npy']);
});

test('a kill between the moves of two files is resumed without --force', async () => {
  const w = withMixed();
  await w.run(MIXED, { INTERRUPT: 'SIGKILL rename out.positive.npy' });
  expect(w.results()).toEqual(['out.npy.partial', 'out.same.npy']);
  expect(await w.infer(MIXED)).toMatchObject({ resumed: 100, samples: 0 });
  expect(w.results()).toEqual(['out.positive.npy', 'out.same.npy']);
  expect(w.load('out.same.npy').values).toEqual(range(400));
});

test.for(['.rows', '.part', '.publishing'])(
  'a kill in the clean-up, once %s is gone, leaves a finished result, and the next run tidies up',
  { tags: 'long' },
  async (ending) => {
    const w = withData();
    expect(await w.run(LINE, { INTERRUPT: `SIGKILL removal ${ending}` })).toMatchObject({
      signal: 'SIGKILL',
    });
    expect(await w.refusal(LINE)).toMatch(/out\.npy exists already/);
    expect(w.results()).toEqual(['out.npy']);
    expect(w.load()).toEqual(WHOLE);
  },
);

const cutShort = (path) => truncateSync(path, statSync(path).size - 1);

test.for([
  ['rows that are gone', '.rows', rmSync],
  ['rows that are cut short', '.rows', cutShort],
  ['a part that is cut short', '.part', cutShort],
])(
  'unfinished work with %s is refused, and --force runs only that again',
  { tags: 'long' },
  async ([, ending, damage]) => {
    const w = withData();
    await w.infer(LINE, asRank(0, 3));
    const parts = readdirSync(w.at('out.npy.partial')).filter((name) => name.endsWith(ending));
    const { samples: intact } = await w.infer(LINE, asRank(1, 3));
    damage(w.at(`out.npy.partial/${parts[0]}`));
    expect(await w.refusal(LINE)).toMatch(/out\.npy\.partial\/.*--force runs that part again/);
    const { resumed, samples } = await w.infer(`${LINE} --force`);
    expect(resumed).toBeGreaterThanOrEqual(intact);
    expect(samples).toBeGreaterThan(32); // The third rank's share.
    expect(w.load()).toEqual(WHOLE);
    expect(w.results()).toEqual(['out.npy']);
  },
);

test('unfinished work with other options, input or weights is refused, until --force discards it', {
  tags: 'long',
}, async () => {
  const w = withMixed();
  await w.infer(MIXED, asRank(0, 2));
  expect(await w.refusal(`${MIXED} --mean 1`)).toMatch(/with another set of options\. --force/);
  // The data set's own digest looks at only some rows, and this is not one of them.
  writeFileSync(
    w.at('x.npy'),
    array('f32', [100, 4], (i) => (i === 4 ? -1 : i)),
  );
  expect(await w.refusal(MIXED)).toMatch(/with another input\./);
  const { atime, mtime } = statSync(w.at('model/weights.data'));
  writeFileSync(w.at('model/weights.data'), readFileSync(w.at('model/weights.data')).fill(1, 0, 1));
  utimesSync(w.at('model/weights.data'), atime, mtime);
  expect(await w.refusal(MIXED)).toMatch(/with another model and input\./);
  expect(await w.infer(`${MIXED} --force`)).toMatchObject({ resumed: 0, samples: 100 });
  expect(w.load('out.same.npy').values[4]).toBe(-1);
});

test('a model is known by its content, and an input that is replaced by its like is noticed', async () => {
  const w = withData();
  cpSync(models.copy_any, w.at('moved.onnx'));
  await w.infer(LINE, asRank(0, 3));
  expect((await w.infer(LINE.replace('copy_any', 'moved.onnx'), asRank(0, 3))).resumed).toBe(36);
  cpSync(w.at('a.npy'), w.at('b.npy'), { preserveTimestamps: true });
  renameSync(w.at('b.npy'), w.at('a.npy'));
  expect(await w.refusal(LINE)).toMatch(/with another input\./);
});

test('an input that is replaced during the run gives no result', async () => {
  const w = withData({ 'b.npy': array('f32', [103, 2], () => 0) });
  const run = w.run(LINE, { INTERRUPT: 'SIGSTOP run 15', PID_FILE: w.at('pid') });
  const pid = await vi.waitFor(() => Number(readFileSync(w.at('pid'), 'utf8')) || Promise.reject(), 40_000);
  renameSync(w.at('b.npy'), w.at('a.npy'));
  const timer = setInterval(() => process.kill(pid, 'SIGCONT'), 20);
  await vi.waitFor(() => expect(readFileSync(`/proc/${pid}/stat`, 'latin1')).not.toContain(') T '));
  clearInterval(timer);
  expect(await run).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/a\.npy has changed during the run/),
  });
  expect(w.results()).toEqual(['out.npy.partial']);
});

test('rows that no part tells of give their room back', async () => {
  const w = withData();
  await w.infer(LINE, asRank(0, 3));
  const rows = w.at(
    `out.npy.partial/${readdirSync(w.at('out.npy.partial')).find((name) => name.endsWith('.rows'))}`,
  );
  const { size } = statSync(rows);
  appendFileSync(rows, 'dead');
  writeFileSync(rows.replace(/\.[^.]*(?=\.0\.0\.rows)/, '.dead'), 'dead');
  await w.infer(LINE, asRank(0, 3));
  expect(statSync(rows).size).toBe(size);
  expect(readdirSync(w.at('out.npy.partial')).filter((name) => name.includes('dead'))).toEqual([]);
});

test.for(JSON.parse(readFileSync(new URL('format-1.json', import.meta.url), 'utf8')))(
  'unfinished work of format 1 resumes: $line',
  async ({ line, files, values }) => {
    const w = workplace();
    mkdirSync(w.at('out.npy.partial'));
    for (const [name, content] of Object.entries(files)) {
      writeFileSync(w.at(name), content, 'base64');
      utimesSync(w.at(name), 1e9, 1e9);
    }
    expect(await w.infer(line)).toMatchObject({ resumed: 3, samples: 2 });
    expect(w.load().values).toEqual(values);
  },
);

test('a second run on the same output is refused, and the first is not disturbed', async () => {
  const w = withData();
  const first = w.run(LINE, { INTERRUPT: 'SIGSTOP run 15', PID_FILE: w.at('pid') });
  const pid = await vi.waitFor(() => Number(readFileSync(w.at('pid'), 'utf8')) || Promise.reject(), 40_000);
  let isHeld = true;
  onTestFinished(() => void (isHeld && process.kill(pid, 'SIGKILL')));
  expect(await w.refusal(`${LINE} --force`)).toMatch(/Another run is writing out\.npy/);
  isHeld = !process.kill(pid, 'SIGCONT');
  expect((await first).status).toBe(0);
  expect(w.load()).toEqual(WHOLE);
});

test('an error just after the lock is taken ends the command', async () => {
  const w = withData({ 'out.npy.partial': 'not a folder' });
  expect(await w.refusal(LINE)).toMatch(/not a directory.*out\.npy\.partial/);
  expect(readFileSync(w.at('out.npy.partial'), 'utf8')).toBe('not a folder');
});

test('work goes on with another number of ranks, and exactly one of them finishes', async () => {
  const w = withData({ 'out.npy': 'earlier' });
  expect(await w.infer(`${LINE} --force`, asRank(1, 2))).toMatchObject({ samples: 51 });
  expect(readFileSync(w.at('out.npy'), 'utf8')).toBe('earlier');
  const reports = await Promise.all(range(3, (rank) => w.infer(`${LINE} --force`, asRank(rank, 3))));
  expect(reports.map(({ samples }) => samples)).toEqual([20, 16, 16]);
  expect(reports.filter(({ result }) => result)).toHaveLength(1);
  expect(w.load()).toEqual(WHOLE);
  expect(w.results()).toEqual(['out.npy']);
});

test('a late rank with nothing to do is waited for', async () => {
  const w = withData();
  const line = 'copy_any a.npy --out out.npy --batch-size 200';
  expect((await w.infer(line, asRank(0, 2))).result).toBeUndefined();
  expect(await w.infer(line, asRank(1, 2))).toMatchObject({ samples: 0, result: {} });
  expect(w.load()).toEqual(WHOLE);
});

test('ranks under mpirun share the work, and each saves a trace', { tags: 'long' }, async ({ skip }) => {
  skip(spawnSync('mpirun', ['--version']).status !== 0, 'needs mpirun');
  const w = withData();
  const args = [
    '--allow-run-as-root',
    '--oversubscribe',
    '-n',
    '2',
    ...w.commandOf(`${LINE} --json --trace t.svg`),
  ];
  const env = { ...process.env, ...w.environment };
  const { status, stdout, stderr } = spawnSync('mpirun', args, { cwd: w.folder, env, encoding: 'utf8' });
  expect(status, stderr).toBe(0);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).samples)
      .sort(),
  ).toEqual([51, 52]);
  expect(w.load()).toEqual(WHOLE);
  expect(readdirSync(w.folder).sort()).toEqual([
    'a.npy',
    'out.npy',
    'out.sources.json',
    't.0.svg',
    't.1.svg',
  ]);
});

test.for([
  ['a part', undefined],
  ['the result', 0],
])('a disk with no room for %s gets one line, and the work so far is kept', async ([, doneRank]) => {
  const w = workplace({ 'a.npy': array('f32', [1024, 512]) });
  const line = 'copy_any a.npy --out out.npy --batch-size 512';
  if (doneRank === 0) await w.infer(line, asRank(0, 2));
  const env = { ...process.env, ...w.environment, ...(doneRank === 0 && asRank(1, 2)) };
  // A limit on a file's size, here 1.5 MiB, fails a write just as a full disk does.
  const preload = ['--import', new URL('still-clock.mjs', import.meta.url).href];
  const args = ['-c', 'ulimit -f 3072; "$@"', 'sh', ...w.commandOf(`${line} --json`, preload)];
  expect(spawnSync('sh', args, { cwd: w.folder, env, encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^gpu-streams: Cannot write .*out\.npy.*file too large.*\n$/),
  });
  expect(w.results()).not.toContain('out.npy');
  expect((await w.infer(line)).resumed).toBe(doneRank === 0 ? 1024 : 0);
  expect(
    readFileSync(w.at('out.npy'))
      .subarray(128)
      .equals(readFileSync(w.at('a.npy')).subarray(-(2 ** 21))),
  ).toBe(true);
});

test('the model runs ahead of a disk that has stalled, but only so far', { tags: 'long' }, async () => {
  // A batch has 4 MiB. The stalled part has 4 of them, and the next one grows to 16.
  const values = new Float32Array(32 * 2 ** 20);
  for (const batch of range(32)) values[batch * 2 ** 20] = batch;
  const w = workplace({ 'a.npy': npy('<f4', [32, 2 ** 20], values) });
  const preload = ['--import', new URL('stalled-disk.mjs', import.meta.url).href];
  const env = { STALL_UNTIL_RUN: '20' };
  const { status, stderr } = await w.run('copy_any a.npy --out out.npy --batch-size 1 --json', env, preload);
  expect(status, stderr).toBe(0);
  expect(Number(/stalled for (\d+) runs/.exec(stderr)[1])).toBeLessThanOrEqual(25);
  expect(readFileSync(w.at('out.npy')).subarray(128).equals(new Uint8Array(values.buffer))).toBe(true);
});
