import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { manifest, root } from '../../scripts/lib/shell.js';

const semver = createRequire(createRequire(join(root, 'package.json')).resolve('cmake-js'))('semver');
const supported = manifest.engines.node;

test('no supported version of Node lacks zlib.crc32, which gpu-streams/data imports', () => {
  expect(semver.subset(supported, '^20.15.0 || >=22.2.0')).toBe(true);
});

test.for(Object.keys(manifest.dependencies))('%s supports every version of Node that we do', (name) => {
  const { engines } = JSON.parse(readFileSync(join(root, 'node_modules', name, 'package.json'), 'utf8'));
  expect(semver.subset(supported, engines?.node ?? '*'), `${name} needs ${engines?.node}`).toBe(true);
});
