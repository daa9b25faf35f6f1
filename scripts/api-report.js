// Compares the public API with its reports in api/. With --write, it updates them.
import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fail, manifest, root } from './lib/shell.js';
import { compileTypeScript, installPackages } from './lib/workspace.js';

const write = process.argv.includes('--write');

installPackages();
compileTypeScript('packages/rx', 'packages/data');
// Imported only now that it is installed. It brings its own TypeScript, as version 7 has no compiler API.
const { Extractor, ExtractorConfig, ExtractorLogLevel } = await import('@microsoft/api-extractor');

/**
 * @param {string} subpath A key of the package's `exports`.
 * @param {string} module The file that it maps to.
 */
function report(subpath, module) {
  const declarations = join(root, module.replace(/\.js$/, '.d.ts'));
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(root, 'package.json'),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: declarations,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { extends: './tsconfig.base.json', files: [declarations], include: [] } },
      apiReport: {
        enabled: true,
        reportFileName: subpath === '.' ? 'core' : basename(subpath),
        reportFolder: join(root, 'api'),
        reportTempFolder: join(root, 'build/api'),
        includeForgottenExports: true,
      },
      messages: { compilerMessageReporting: { default: { logLevel: ExtractorLogLevel.Error } } },
    },
  });
  return Extractor.invoke(config, { localBuild: write, printApiReportDiff: true }).succeeded;
}

mkdirSync(join(root, 'api'), { recursive: true });
const entries = Object.entries(manifest.exports).filter(([, module]) => module.endsWith('.js'));
const results = entries.map(([subpath, module]) => report(subpath, module));
if (results.includes(false))
  fail('The public API and api/ differ. If the change is meant, run "npm run api" and commit.');
