// Compares the public API with its report in api/, and requires a doc comment on all of it. With --write, it updates the report.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fail, manifest, root } from './lib/shell.js';
import { compileTypeScript, installPackages } from './lib/workspace.js';

installPackages();
compileTypeScript('packages/rx', 'packages/data', 'packages/models', 'packages/ops', 'packages/tasks');
// Imported only now that it is installed. It brings its own TypeScript, as version 7 has no compiler API.
const { Extractor, ExtractorConfig, ExtractorLogLevel } = await import('@microsoft/api-extractor');

// API Extractor takes one module, so this one holds each of the package's entries as a namespace.
const scratch = join(root, 'build/api');
const entries = join(scratch, 'entries.d.ts');
const namespaces = Object.entries(manifest.exports)
  .filter(([, module]) => module.endsWith('.js'))
  .map(
    ([subpath, module]) =>
      `export * as ${subpath === '.' ? 'core' : basename(subpath)} from '../../${module}';`,
  );
mkdirSync(scratch, { recursive: true });
writeFileSync(entries, namespaces.join('\n'));

const config = ExtractorConfig.prepare({
  configObjectFullPath: undefined,
  packageJsonFullPath: join(root, 'package.json'),
  configObject: {
    projectFolder: root,
    mainEntryPointFilePath: entries,
    newlineKind: 'lf',
    compiler: {
      overrideTsconfig: {
        extends: './tsconfig.base.json',
        // Checking the declarations finds a public one that names a stripped, internal one.
        compilerOptions: { skipLibCheck: false, composite: false, tsBuildInfoFile: null },
        files: [entries],
        include: [],
      },
    },
    apiReport: {
      enabled: true,
      reportFileName: manifest.name,
      reportFolder: join(root, 'api'),
      reportTempFolder: scratch,
      includeForgottenExports: true,
    },
    messages: { compilerMessageReporting: { default: { logLevel: ExtractorLogLevel.Error } } },
  },
});

const localBuild = process.argv.includes('--write');
const result = Extractor.invoke(config, { localBuild, printApiReportDiff: !localBuild });
if (result.errorCount > 0) fail('The published declarations have errors.');
const report = readFileSync(join(scratch, `${manifest.name}.api.md`), 'utf8');
const bare = [...report.matchAll(/\(undocumented\)\n *(.*)/g)].map(([, declaration]) => `\n  ${declaration}`);
if (bare.length > 0) fail(`These public declarations have no doc comment:${bare.join('')}`);
if (!result.succeeded)
  fail('The public API differs from its report. If that is meant, run "npm run api" and commit.');
