// Checks the docs' links, type-checks every TypeScript block as a module of its own, and runs every JavaScript program.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONDA_PREFIX, provideConda } from './lib/conda.js';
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
provideConda();
rmSync(folder, { recursive: true, force: true });
mkdirSync(join(folder, 'src'), { recursive: true });
writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(TSCONFIG));

/** @param {'js' | 'ts'} language */
function writeSamples(language) {
  return listFiles('README.md', 'docs/*.md').flatMap((page) =>
    samplesOf(page, language).map(({ code, line, prints }) => {
      const path = join(
        folder,
        language === 'ts' ? 'src' : '',
        `${page.replaceAll('/', '-')}-${line}.${language}`,
      );
      // Padded, so that an error's line number is the page's.
      writeFileSync(path, '\n'.repeat(line) + code);
      return { path, prints };
    }),
  );
}

/** The files that the programs take for the reader's own: some photographs, and a ResNet, here with random weights. */
async function writeReadersFiles() {
  const { default: sharp } = await import('sharp');
  for (const [kind, background] of Object.entries({ cats: 'orange', dogs: 'brown' })) {
    mkdirSync(join(folder, 'photos', kind), { recursive: true });
    for (const name of ['1.jpg', '2.jpg'])
      await sharp({ create: { width: 320, height: 240, channels: 3, background } }).toFile(
        join(folder, 'photos', kind, name),
      );
  }
  const made = execFileSync(join(CONDA_PREFIX, 'bin/python'), [
    join(root, 'scripts/models/make.py'),
    'onnx',
    'resnet18',
  ]);
  copyFileSync(join(JSON.parse(`${made}`).resnet18, 'model.onnx'), join(folder, 'resnet18.onnx'));
}

const modules = writeSamples('ts');
run(tool('tsc'), '--project', folder);

await writeReadersFiles();
const programs = writeSamples('js');
for (const { path, prints } of programs) {
  const output = execFileSync(process.execPath, [path], { cwd: folder, encoding: 'utf8', timeout: 300_000 });
  const missing = prints.find((line) => !output.split('\n').includes(line));
  if (missing !== undefined) fail(`${path} does not print ${missing}, but:\n${output}`);
}
say(`${modules.length} modules type-check, and ${programs.length} programs run.`);
