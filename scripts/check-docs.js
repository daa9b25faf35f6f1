// Checks the docs' links, type-checks every TypeScript block as a module of its own, and runs the README's first.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brokenLinksOf } from './lib/links.js';
import { samplesOf } from './lib/samples.js';
import { fail, listFiles, root, run, say, tool } from './lib/shell.js';
import { DEVICE, provide } from './lib/system.js';
import { build } from './lib/workspace.js';

// Under examples/, so that a sample may import whatever the examples may.
const folder = join(root, 'examples/build/samples');

const TSCONFIG = {
  extends: join(root, 'tsconfig.base.json'),
  // Most users' projects do not check indexing, and samples read better without it.
  compilerOptions: { composite: false, incremental: true, noUncheckedIndexedAccess: false },
};

const broken = listFiles('*.md').flatMap(brokenLinksOf);
if (broken.length > 0) fail(`These links lead nowhere:\n${broken.join('\n')}`);

build('.');
provide([DEVICE]);
rmSync(folder, { recursive: true, force: true });
mkdirSync(join(folder, 'src'), { recursive: true });
writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(TSCONFIG));

const samples = listFiles('README.md', 'docs/*.md').flatMap((page) =>
  samplesOf(page).map(({ code, line }, index) => ({
    name: `${page.replaceAll('/', '-')}-${index + 1}`,
    // Padded, so that an error's line number is the page's.
    source: '\n'.repeat(line) + code,
  })),
);
for (const { name, source } of samples) writeFileSync(join(folder, 'src', `${name}.ts`), source);

run(tool('tsc'), '--project', folder);
run(process.execPath, join(folder, 'dist/README.md-1.js'));
say(`${samples.length} samples type-check, and the README's first runs.`);
