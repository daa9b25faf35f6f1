// Checks that imports, type imports too, point only down each package's layers, and that only core's driver layer
// and the data package's own native calls reach the addon.
import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fail, listFiles, root } from './lib/shell.js';

/**
 * From the top down. Folders in one entry do not import each other. Files beside the folders are above them all.
 * @type {Record<string, string[][]>}
 */
const LAYERS = {
  core: [['pool', 'trace'], ['api'], ['commands'], ['compile'], ['memory'], ['engine'], ['driver']],
  data: [['loader'], ['pictures'], ['delivery'], ['sources'], ['order'], ['formats'], ['storage']],
};

/** @param {string} file */
function placeOf(file) {
  const [, name = '', , folder = '', inside] = file.split('/');
  const layer = inside === undefined ? '' : folder;
  const depth = layer === '' ? -1 : (LAYERS[name]?.findIndex((folders) => folders.includes(layer)) ?? 0);
  return { name, layer, depth };
}

/**
 * @param {string} file
 * @param {string} specifier
 * @returns {string | undefined} What is wrong with the import.
 */
function faultOf(file, specifier) {
  const from = placeOf(file);
  const outsideDriver = from.name === 'core' && from.layer !== 'driver';
  if (specifier === '#native' && outsideDriver) return 'only driver/ may import the addon';
  if (!specifier.startsWith('.')) return undefined;
  const target = relative(root, join(root, dirname(file), specifier));
  const to = placeOf(target);
  if (to.name !== from.name) return "a package's files are private to it";
  if (outsideDriver && target.endsWith('driver/addon.js')) return 'only driver/ may import the addon';
  if (!LAYERS[from.name] || from.layer === to.layer) return undefined;
  if (to.layer !== '' && to.depth < 0) return `${to.layer}/ is not a layer`;
  return to.depth > from.depth ? undefined : `${to.layer || 'the top'} is not below ${from.layer}`;
}

const faults = listFiles('packages/*/src/*.ts').flatMap((file) => {
  const imports = readFileSync(join(root, file), 'utf8').matchAll(
    /(?:\b(?:from|import|module) |\bimport\()'([^']+)'/g,
  );
  return [...imports].flatMap(([, specifier = '']) => {
    const fault = faultOf(file, specifier);
    return fault ? `${file} imports ${specifier}, but ${fault}` : [];
  });
});
if (faults.length > 0) fail(faults.join('\n'));
