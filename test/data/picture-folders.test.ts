import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test, vi } from 'vitest';
import { WorkerPool } from '../../packages/support/dist/worker-pool.js';
import { runScript, startScript } from '../support/child.ts';
import { pythonEnv, pythonWith } from '../support/conda.ts';
import { scratchFolder } from '../support/scratch.ts';
import { list, locateAll, tree, useScratchCache } from './support/catalogues.ts';

useScratchCache();

const python = pythonWith('torchvision');
const opener = new URL('./support/open-catalogue.js', import.meta.url);
const cacheContents = () =>
  fs.readdirSync(join(process.env.GPU_STREAMS_CACHE_DIR, `data-${process.geteuid()}`));

describe('a folder', () => {
  test('without class folders has no labels', async () => {
    const root = tree(['b.JPG', 'a.png', 'c.Jpeg', 'd.heic', 'e.bmp', 'notes/todo.txt']);
    const { from, classes, rows, pictures, warnings } = await list(root);
    expect(from(root)).toEqual(['a.png', 'b.JPG', 'c.Jpeg', 'd.heic', 'e.bmp']);
    expect([classes, rows.fields.label, warnings]).toEqual([[], undefined, []]);
    const file = join(root, 'a.png');
    expect(pictures[0]).toEqual({ path: file, file, offset: 0, size: undefined, label: undefined });
  });

  test.skipIf(!python)(
    "has ImageFolder's classes and order (needs torchvision)",
    { tags: 'long' },
    async () => {
      const folders = ['10', '9', 'B', 'a', 'a/x', 'a/x/y', 'a/x-y', 'a/x y/z', 'a-b', 'é', '猫', '😀', 'ｚ'];
      const root = tree([
        ...folders.flatMap((f) => ['2.jpg', '10.JPG', 'Z.png', 'z.webp'].map((n) => `${f}/${n}`)),
        'c/',
      ]);
      fs.symlinkSync('B', join(root, 'linked'));
      const script = `import json, sys, torchvision
folder = torchvision.datasets.ImageFolder(sys.argv[1], allow_empty=True)
print(json.dumps([folder.classes, folder.samples]))`;
      const expected = JSON.parse(
        execFileSync(python, ['-c', script, root], { encoding: 'utf8', env: pythonEnv() }),
      );
      const { classes, pictures, rows } = await list(root);
      expect([classes, pictures.map(({ path, label }) => [path, label])]).toEqual(expected);
      expect(rows.fields.label).toEqual({ dtype: 'i32', shape: [] });
    },
  );

  test('is the same with hidden and stray files in it', async () => {
    const clean = ['cat/1.jpg', 'dog/1.jpg'];
    const strays = [
      '.DS_Store',
      'cat/._1.jpg',
      'cat/Thumbs.db',
      '__MACOSX/cat/1.jpg',
      'README.txt',
      'lost+found/',
    ];
    const root = tree([
      ...clean,
      ...strays,
      '.ipynb_checkpoints/1.jpg',
      'dog/@eaDir/1.jpg/small.jpg',
      'dog/x.jpg/',
    ]);
    execFileSync('mkfifo', [join(root, 'cat/pipe.jpg')]);
    const found = await list(root);
    expect(found.from(root)).toEqual(['cat/1.jpg 0', 'dog/1.jpg 1']);
    expect(found.rows.fingerprint).toBe((await list(tree(clean))).rows.fingerprint);
  });

  test('may itself be hidden, relative, a URL or end with a slash', async () => {
    const root = join(tree(['.data/a/1.jpg']), '.data');
    const given = relative(process.cwd(), root);
    expect((await list(given)).pictures[0]).toMatchObject({
      path: `${given}/a/1.jpg`,
      file: `${root}/a/1.jpg`,
    });
    for (const path of [`${root}/`, pathToFileURL(root), Buffer.from(root)])
      expect((await list(path)).from(root)).toEqual(['a/1.jpg 0']);
  });

  test('with pictures beside its class folders is an error', async () => {
    await expect(list(tree(['cover.png', 'cat/1.jpg']))).rejects.toMatchObject({
      code: 'BAD_DATA',
      reason: expect.stringMatching(/1 without a class, such as "cover.png"/),
      remedy: expect.stringContaining('labels: false'),
    });
  });

  test('may have names that are not UTF-8', async () => {
    const root = scratchFolder();
    const bytes = (path) => Buffer.from(`${root}/${path}`, 'latin1');
    fs.mkdirSync(bytes('caf\xe9'));
    for (const name of ['\xfe', '\xff']) fs.writeFileSync(bytes(`caf\xe9/${name}.jpg`), name);
    for (const path of [root, bytes('caf\xe9')]) {
      const { pictures } = await list(path);
      expect(pictures.map(({ file }) => fs.readFileSync(file, 'utf8'))).toEqual(['\xfe', '\xff']);
      expect(pictures[0].path).toBe(`${root}/caf\ufffd/\ufffd.jpg`);
    }
  });

  test('follows links but no cycles, and lists a dangling picture so that it fails by name', async () => {
    const root = tree(['a/1.jpg']);
    const elsewhere = tree(['2.jpg']);
    const links = {
      b: elsewhere,
      'a/3.jpg': `${elsewhere}/2.jpg`,
      'a/up': '..',
      self: '.',
      'a/gone.jpg': 'none',
    };
    for (const [name, target] of Object.entries({ ...links, 'a/loop.txt': 'loop.txt' }))
      fs.symlinkSync(target, join(root, name));
    const { from, classes, warnings } = await list(root);
    expect(from(root)).toEqual(['a/1.jpg 0', 'a/3.jpg 0', 'a/gone.jpg 0', 'b/2.jpg 1']);
    expect([classes, warnings]).toEqual([['a', 'b'], []]);
  });

  test('warns of a class whose link leads nowhere, and notices its return', async () => {
    const [root, disk] = [tree(['b/1.jpg']), scratchFolder()];
    fs.symlinkSync(join(disk, 'a'), join(root, 'a'));
    expect((await list(root)).warnings).toEqual([expect.stringMatching(/\/a" is left out: it is a link/)]);
    tree(['a/1.jpg'], disk);
    expect(await list(root)).toMatchObject({ classes: ['a', 'b'], warnings: [] });
  });
});

describe('several paths', () => {
  test('folders share their classes by name', async () => {
    const root = tree(['one/dog/1.jpg', 'two/cat/1.jpg', 'two/dog/1.jpg', 'LICENSE']);
    for (const paths of [[`${root}/one`, `${root}/two`], `${root}/*`, `${root}/{one,two}`])
      expect((await list(paths)).from(root)).toEqual([
        'one/dog/1.jpg 1',
        'two/cat/1.jpg 0',
        'two/dog/1.jpg 1',
      ]);
  });

  test('a glob takes each picture once, in natural order and with no labels', async () => {
    const root = tree(['a/10.jpg', 'a/9.PNG', 'a/notes.txt', 'b.jpg', '__MACOSX/b.jpg', 'c.jpg/1.jpg']);
    expect((await list(`${root}/**`)).from(root)).toEqual(['a/9.PNG', 'a/10.jpg', 'b.jpg', 'c.jpg/1.jpg']);
  });

  test('a list keeps its order, its repeats and files of any name', async () => {
    const root = tree(['b.jpg', 'photo [1].jpg', 'hash']);
    const names = Array.from({ length: 1200 }, (_, i) => ['photo [1].jpg', 'b.jpg', 'hash'][i % 3]);
    const paths = names.map((name) => relative(process.cwd(), join(root, name)));
    const { pictures } = await list(paths);
    expect(pictures.map(({ path }) => path)).toEqual(paths);
    expect(pictures.map(({ file }) => fs.readFileSync(file, 'utf8'))).toEqual(names);
  });

  test.each([
    ['no pictures', (root) => `${root}/empty`, /no pictures in ".*empty".*jpg, jpeg/],
    ['a missing folder', (root) => `${root}/missing`, /Cannot read ".*missing": ENOENT/],
    ['a glob of no pictures', (root) => `${root}/*.parquet`, /matches no pictures/],
    ['a missing member of a range', (root) => `${root}/flat/{1..2}.jpg`, /2\.jpg": ENOENT/],
    ['a table', (root) => `${root}/t.parquet`, /t\.parquet": it is a Parquet file/],
    ['a device', () => '/dev/null', /not a regular file/],
    [
      'labels for only some',
      (root) => [`${root}/flat`, `${root}/classes`],
      /1\.jpg" has no label and .* a class/,
    ],
  ])('%s is an error', async (_, pathsOf, message) => {
    const root = tree(['empty/a/notes.txt', 'flat/1.jpg', 'classes/a/2.jpg']);
    fs.writeFileSync(join(root, 't.parquet'), 'PAR1\x15\0');
    await expect(list(pathsOf(root))).rejects.toMatchObject({
      code: 'BAD_DATA',
      message: expect.stringMatching(message),
    });
  });

  test('a bad argument is a TypeError or a RangeError', async () => {
    await expect(list([1])).rejects.toThrow(TypeError);
    await expect(list([])).rejects.toThrow(RangeError);
    await expect(list('{0..9999999}.tar')).rejects.toThrow(RangeError);
  });
});

describe('the index', () => {
  test('is made once, and again when a file is added, renamed or removed', async () => {
    const root = tree(['a/deep/1.jpg']);
    const file = (name) => join(root, 'a/deep', name);
    expect((await list(root)).reports.at(-1)).toEqual({
      stage: 'indexing',
      unit: 'files',
      done: 1,
      total: 1,
    });
    expect((await list(root)).reports).toEqual([]);
    for (const [change, expected] of [
      [() => fs.writeFileSync(file('2.jpg'), ''), ['1.jpg', '2.jpg']],
      [() => fs.renameSync(file('1.jpg'), file('3.jpg')), ['2.jpg', '3.jpg']],
      [() => fs.rmSync(file('2.jpg')), ['3.jpg']],
    ]) {
      change();
      fs.utimesSync(file('.'), 1, 1);
      expect((await list(root)).from(root)).toEqual(expected.map((name) => `a/deep/${name} 0`));
    }
  });

  test('has a fingerprint of the relative names and the labels', async () => {
    const of = async (names, glob = '') => (await list(tree(names) + glob)).rows.fingerprint;
    const names = ['a/1.jpg', 'b/1.jpg'];
    expect(await of(names)).toBe(await of(names));
    expect(await of(names, '/*/*')).toBe(await of(names, '/*/*'));
    const others = [of(names), of(names, '/*/*'), of(['a/1.jpg', 'b/2.jpg']), of([...names, 'a2/'])];
    expect(new Set(await Promise.all(others)).size).toBe(4);
  });

  test('locates the samples of a view, across the chunks that it was written in', async () => {
    const root = tree(['a/', 'b/0.jpg']);
    for (let i = 10_000; i < 19_000; i++) fs.linkSync(join(root, 'b/0.jpg'), join(root, `a/${i}.jpg`));
    const catalogue = await list(root);
    const located = await locateAll(catalogue.rows.select([9000, 8192, 8191]));
    expect(located.map(({ file, label }) => [relative(root, file), label])).toEqual([
      ['b/0.jpg', 1],
      ['a/18192.jpg', 0],
      ['a/18191.jpg', 0],
    ]);
  });

  test('ends with an abort or an error of onProgress, and leaves nothing', async () => {
    const root = tree(['a/1.jpg']);
    const controller = new AbortController();
    await expect(
      list(root, { signal: controller.signal, onProgress: () => controller.abort('stop') }),
    ).rejects.toBe('stop');
    const error = new Error('no room on the screen');
    const onProgress = () => {
      throw error;
    };
    await expect(list(root, { onProgress })).rejects.toBe(error);
    expect(cacheContents()).toEqual([]);
  });

  test('is made without the cache, with a warning, if that cannot be written', async () => {
    const root = tree(['a/1.jpg']);
    vi.stubEnv('GPU_STREAMS_CACHE_DIR', join(root, 'a/1.jpg/cache'));
    const { from, warnings } = await list(root);
    expect(from(root)).toEqual(['a/1.jpg 0']);
    expect(warnings).toEqual([expect.stringContaining('Set GPU_STREAMS_CACHE_DIR')]);
  });

  test('is made without the cache if the disk fills up on the way', async () => {
    const root = tree(['a/1.jpg']);
    const { run } = WorkerPool.prototype;
    const spy = vi.spyOn(WorkerPool.prototype, 'run').mockImplementation(function (call, options) {
      if (call.name === 'build' && call.argument.folder.includes('.draft.'))
        fs.symlinkSync('/dev/full', join(call.argument.folder, 'folders.json'));
      return run.call(this, call, options);
    });
    const { from, warnings } = await list(root).finally(() => spy.mockRestore());
    expect(from(root)).toEqual(['a/1.jpg 0']);
    expect(warnings).toEqual([expect.stringMatching(/no space left.*Set GPU_STREAMS_CACHE_DIR/)]);
  });

  test('is made by one of the ranks that follow a killed one', async () => {
    const root = tree(['a/1.jpg', 'b/1.jpg']);
    expect((await startScript(opener, { args: [root, 'die'] }).result).signal).toBe('SIGKILL');
    const ranks = await Promise.all([1, 2, 3].map(() => runScript(opener, { args: [root] })));
    expect(ranks.map(({ stdout }) => stdout).sort()).toEqual(['2 found\n', '2 found\n', '2 indexed\n']);
  });
});
