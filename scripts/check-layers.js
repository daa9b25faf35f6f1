// Checks that imports, type imports too, point only down the list of packages and down each package's layers, and that
// within core only the driver layer reaches the addon.
import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fail, listFiles, root } from './lib/shell.js';

/** From the top down. */
const PACKAGES = ['cli', 'tasks', 'data', 'rx', 'models', 'pictures', 'ops', 'core', 'support', 'native'];

/**
 * The packages of the specifiers that do not name theirs.
 * @type {Record<string, string>}
 */
const ENTRIES = {
  'gpu-streams': 'core',
  '#foreign': 'core',
  '#safetensors': 'data',
  '#worker-pool': 'support',
};

/**
 * From the top down. Folders in one entry do not import each other. Files beside the folders are above them all.
 * @type {Record<string, string[][]>}
 */
const LAYERS = {
  core: [
    ['device'],
    ['pool', 'trace'],
    ['api'],
    ['commands'],
    ['compile'],
    ['memory'],
    ['engine'],
    ['driver'],
  ],
  tasks: [['running'], ['networks'], ['tokeniser'], ['folder'], ['hub']],
  data: [['loader'], ['tensors'], ['delivery'], ['sources'], ['order'], ['formats'], ['storage']],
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
 * @param {boolean} isType
 * @returns {string | undefined} What is wrong with the import.
 */
function faultOf(file, specifier, isType) {
  const from = placeOf(file);
  const outsideDriver = from.name === 'core' && from.layer !== 'driver';
  if (specifier === '#native' && outsideDriver) return 'only driver/ may import the addon';
  const other = ENTRIES[specifier] ?? /^(?:#|gpu-streams\/)(\w+)$/.exec(specifier)?.[1];
  if (other && PACKAGES.indexOf(other) <= PACKAGES.indexOf(from.name))
    return `${other} is not below ${from.name}`;
  if (!specifier.startsWith('.')) return undefined;
  const target = relative(root, join(root, dirname(file), specifier));
  const to = placeOf(target);
  if (to.name !== from.name) return "a package's files are private to it";
  if (outsideDriver && target.endsWith('driver/addon.js')) return 'only driver/ may import the addon';
  // Every public object names its device, so all layers may know that type.
  if (isType && target.endsWith('device/device.js')) return undefined;
  if (!LAYERS[from.name] || from.layer === to.layer) return undefined;
  if (to.layer !== '' && to.depth < 0) return `${to.layer}/ is not a layer`;
  return to.depth > from.depth ? undefined : `${to.layer || 'the top'} is not below ${from.layer}`;
}

const faults = listFiles('packages/*/src/*.ts').flatMap((file) => {
  const imports = readFileSync(join(root, file), 'utf8').matchAll(
    /(import type \{ Device \} )?(?:\b(?:from|import|module) |\bimport\()'([^']+)'/g,
  );
  return [...imports].flatMap(([, isType, specifier = '']) => {
    const fault = faultOf(file, specifier, Boolean(isType));
    return fault ? `${file} imports ${specifier}, but ${fault}` : [];
  });
});
if (faults.length > 0) fail(faults.join('\n'));
