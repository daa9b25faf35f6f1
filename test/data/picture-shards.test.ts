import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { list, tree, useScratchCache } from './support/catalogues.ts';

useScratchCache();

/** A member is a name, which is also its content, or a name or header with a content. */
function tarOf(members) {
  const archive = pack();
  for (const member of members) {
    const [header, content] = typeof member === 'string' ? [member, member] : member;
    archive.entry(typeof header === 'string' ? { name: header } : header, content);
  }
  archive.finalize();
  return buffer(archive);
}

function save(bytes, name = 'shard.tar', folder = scratchFolder()) {
  fs.writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

const shardOf = async (members, name, folder) => save(await tarOf(members), name, folder);
const contentOf = ({ file, offset, size }) => fs.readFileSync(file).toString('utf8', offset, offset + size);

describe('a shard', () => {
  test('gives each picture the label of its key, in any order of the members', async () => {
    const large = 'x'.repeat(3_000_001);
    const shard = await shardOf([
      ['./b.cls', '7\n'],
      ['./a.JPG', large],
      'b.png',
      ['a.cls', '\ufeff 1\r\n'],
      'a.json',
      '._a.jpg',
      '__MACOSX/c.jpg',
      'v1.0/c.input.jpg',
      ['v1.0/c.output.cls', '-1'],
    ]);
    const { from, pictures, classes, warnings } = await list(shard);
    expect(from(shard)).toEqual(['a.JPG 1', 'b.png 7', 'v1.0/c.input.jpg -1']);
    expect(pictures.map(contentOf)).toEqual([large, 'b.png', 'v1.0/c.input.jpg']);
    expect([classes, warnings]).toEqual([[], []]);
  });

  test("follows WebDataset's rules for repeated keys, capitals and metadata", async () => {
    const first = ['__meta__/thumb.png', ['1.png', 'first'], ['1.cls', '4'], '2.PNG', ['2.CLS', '5']];
    const shard = await shardOf([...first, ['1.cls', '6'], ['1.png', 'second'], '2.jpg', ['2.cls', '7']]);
    const { from, pictures } = await list(shard);
    expect(from(shard)).toEqual(['1.png 4', '2.PNG 5', '1.png 6', '2.jpg 7']);
    expect(pictures.map(contentOf)).toEqual(['first', '2.PNG', 'second', '2.jpg']);
  });

  test('with extended names that are not UTF-8 keeps their samples apart', async () => {
    const members = [1, 2].flatMap((label) => [`é${label}.png`, [`é${label}.cls`, `${label}`]]);
    const text = (await tarOf(members))
      .toString('latin1')
      .replace(/(?<=path=)\xc3\xa9(\d)/g, (_, i) => `ab${'\xe8\xe9'[i - 1]}`);
    const { pictures } = await list(save(Buffer.from(text, 'latin1')));
    expect(pictures.map(({ label }) => label)).toEqual([1, 2]);
  });

  test('with several pictures for a key gives each as a sample, and warns', async () => {
    const members = ['1.left.jpg', '1.right.jpg', ['1.cls', '4'], 'cat.1.jpg', ['cat.1.cls', '5']];
    const shard = await shardOf(members);
    const { from, warnings } = await list(shard);
    expect(from(shard)).toEqual(['1.left.jpg 4', '1.right.jpg 4', 'cat.1.jpg 5']);
    expect(warnings).toEqual([expect.stringMatching(/"1.left.jpg" and "1.right.jpg" in .* one key/)]);
  });

  test.each(['gnu', 'pax'])(
    'that tar packed as %s may have long, non-ASCII and linked names',
    async (format) => {
      const long = `cat/${'é'.repeat(90)}.jpg`;
      const root = tree([long, 'dog/deep/1.jpg', 'dog/notes.txt'].map((name) => `train/${name}`));
      fs.linkSync(join(root, 'train', long), join(root, 'train/dog/hard.jpg'));
      fs.symlinkSync(`../${long}`, join(root, 'train/dog/soft.jpg'));
      const shard = join(scratchFolder(), 'all.tar');
      execFileSync('tar', ['-cf', shard, `--format=${format}`, '--sort=name', '-C', root, '.']);
      const { from, pictures, classes } = await list(shard);
      expect(from(`${shard}/train`)).toEqual([
        `${long} 0`,
        'dog/deep/1.jpg 1',
        'dog/hard.jpg 1',
        'dog/soft.jpg 1',
      ]);
      expect(pictures.map(contentOf)).toEqual(
        [long, 'dog/deep/1.jpg', long, long].map((name) => `train/${name}`),
      );
      expect(classes).toEqual(['cat', 'dog']);
    },
  );

  test('of one folder of pictures has no labels, whatever its name', async () => {
    const shard = await shardOf(['photos/1.jpg', 'photos/old/2.jpg'], 'download');
    expect((await list(shard)).from(shard)).toEqual(['photos/1.jpg', 'photos/old/2.jpg']);
  });

  test('that changes is indexed again', async () => {
    const folder = scratchFolder();
    for (const label of ['1', '2']) {
      const shard = await shardOf(['a.jpg', ['a.cls', label]], 'shard.tar', folder);
      fs.utimesSync(shard, 1, 1);
      const { size } = fs.statSync(shard);
      const { from, reports } = await list(shard);
      expect(from(shard)).toEqual([`a.jpg ${label}`]);
      expect(reports.at(-1)).toEqual({ stage: 'indexing', unit: 'bytes', done: size, total: size });
      expect((await list(shard)).reports).toEqual([]);
    }
  });
});

test('shards are named by a range, a glob or their folder, and share their class folders', async () => {
  const root = tree(['009_stats.json', '009.tar.md5']);
  await shardOf(['dog/1.jpg'], '009.tar', root);
  await shardOf([], '010.tar', root);
  await shardOf(['cat/1.jpg'], '011.tar', root);
  for (const paths of [`${root}/{009..011}.tar`, `${root}/*`, root])
    expect((await list(paths)).from(root)).toEqual(['009.tar/dog/1.jpg 1', '011.tar/cat/1.jpg 0']);
  await expect(list(`${root}/{009..012}.tar`)).rejects.toThrow(/012\.tar": ENOENT/);
});

describe('a bad shard is an error that names it', () => {
  const fails = (shard, message) =>
    expect(list(shard)).rejects.toMatchObject({
      code: 'BAD_DATA',
      message: expect.stringMatching(new RegExp(`shard\\.tar.*${message}`)),
    });

  test.each([
    ['a missing label', ['a.jpg', ['a.cls', '1'], 'b.jpg'], 'b.jpg" has no label'],
    ["another picture's label", ['a.1.jpg', ['a.1.cls', '1'], 'a.2.jpg'], 'a.2.jpg" has no label'],
    ['a word for a label', ['a.jpg', ['a.cls', 'cat']], `"a.cls" holds 'cat'`],
    ['an empty label', ['a.jpg', ['a.cls', '']], 'not a 32-bit integer'],
    ['a fraction for a label', ['a.jpg', ['a.cls', '1.5']], 'not a 32-bit integer'],
    ['too large a label', ['a.jpg', ['a.cls', '2147483648']], 'not a 32-bit integer'],
    ['a repeated member', ['a.jpg', './a.jpg'], 'twice'],
    ['a link to the outside', [[{ name: 'a.jpg', type: 'symlink', linkname: '/data/a.jpg' }]], 'dereference'],
    ['no pictures', ['a.txt'], "A picture's name"],
  ])('%s', async (_, members, message) => fails(await shardOf(members), message));

  test.each([
    ['no bytes', () => '', 'it is empty'],
    ['gzip', gzipSync, 'compressed with gzip.*decompress'],
    ['Zstandard', () => Buffer.from('28b52ffd0000', 'hex'), 'Zstandard.*decompress'],
    ['a web page', () => '<!DOCTYPE html><p>Not found', 'an HTML page'],
    ['noise', () => Buffer.alloc(2000, 0x81), 'not a tar archive'],
    ['a cut in a header', (tar) => tar.subarray(0, 1100), 'cut short'],
    ['a cut in a picture', (tar) => tar.subarray(0, 1538), 'cut short'],
    ['a cut between members', (tar) => tar.subarray(0, 1024), 'cut short'],
    ['a damaged header', (tar) => tar.fill(1, 1030, 1040), 'damaged after byte 517'],
    ['an unfinished download', (tar) => Buffer.concat([tar.subarray(0, 1024)], 5e6), 'only zeros'],
  ])('%s', async (_, damage, message) => fails(save(damage(await tarOf(['a.jpg', 'b.jpg']))), message));
});

test('many shards keep their order across threads, and the first bad one is named', async () => {
  const root = scratchFolder();
  const names = Array.from({ length: 12 }, (_, i) => `${i}.tar`);
  // Each starts with a large member, which is a hole in the file.
  for (const [i, name] of names.entries()) {
    fs.writeFileSync(join(root, 'hole'), '');
    fs.truncateSync(join(root, 'hole'), 2 ** 24);
    const header = execFileSync('sh', ['-c', 'tar -cf - hole | head -c 512'], { cwd: root });
    fs.truncateSync(save(header, name, root), 512 + 2 ** 24);
    fs.appendFileSync(join(root, name), await tarOf(['a.jpg', ['a.cls', `${i}`]]));
  }
  const { from, pictures } = await list(root);
  expect(from(root)).toEqual(names.map((name, i) => `${name}/a.jpg ${i}`));
  expect(contentOf(pictures[11])).toBe('a.jpg');
  for (const name of ['9.tar', '10.tar']) fs.truncateSync(join(root, name), 2 ** 24);
  await expect(list(root)).rejects.toThrow(/\/9\.tar": it is cut short/);
});
