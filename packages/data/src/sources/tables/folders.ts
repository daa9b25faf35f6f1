// Finds a table's files, and the keys of a partitioned folder.

import { readFile, stat } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { unescape as unescaped } from 'node:querystring';
import { pace, show } from '#support';
import { namingFile } from '../../formats/data-file.js';
import { expandGlob, type FilePath, type Paths, sortNaturally } from '../../formats/paths.js';
import { eachPath } from '../path-lists.js';

const FORMATS = [
  /\.(parquet|pq)$/i,
  /\.(arrows?|feather|ipc)$/i,
  /\.(csv|tsv|tab)(\.gz)?$/i,
  /\.(jsonl|ndjson)(\.gz)?$/i,
];
/** These count only in a folder that has none of the others, since they are more often notes beside a table. */
const LAST_RESORTS = [/\.json(\.gz)?$/i, /(^|\/)(part-|\d)[^./]*$/];
const SPLIT = /(?<![a-z])(train|test|validation|valid|val|dev)(?![a-z])/i;
const NULL_KEYS = ['__HIVE_DEFAULT_PARTITION__', 'NULL'];

/** Folders whose files are not simply their rows, by an entry that marks each. */
const REFUSED: Record<string, string> = {
  _delta_log: 'it is a Delta table, whose files include deleted rows; export it as Parquet',
  '.hoodie': 'it is a Hudi table, whose files include deleted rows; export it as Parquet',
  'metadata/*.metadata.json':
    'it is an Iceberg table, whose files include deleted rows; export it as Parquet',
  _temporary: 'it has a folder _temporary, so Spark has not finished writing it',
};

export interface FoundFile {
  path: FilePath;
  /** The value of each `key=value` folder on its path. */
  keys: Map<string, string | null>;
}

/** The files of some paths, globs and folders, in order. Keys are taken from below the folder that holds them all. */
export async function findFiles(paths: Paths): Promise<FoundFile[]> {
  const files: FilePath[][] = [];
  let root: string | undefined;
  const reach = (folder: string) => {
    for (root ??= resolve(folder); /^\.\.(\/|$)/.test(relative(root, folder)); ) root = dirname(root);
  };
  for await (const given of eachPath('paths', paths)) {
    const matches = given.mayBeGlob ? await expandGlob(given.path) : [given.path];
    if (matches[0] !== given.path) reach(dirname(`${given.path}`.replace(/[*?[{(].*/s, '_')));
    const isFolder =
      matches[0] === given.path && (await stat(given.path).catch(() => undefined))?.isDirectory();
    if (isFolder) reach(`${given.path}`);
    else for (const folder of new Set(matches.map((path) => dirname(`${path}`)))) reach(folder);
    files.push(
      isFolder ? await namingFile(given.path, 'openTable', () => filesIn(`${given.path}`)) : matches,
    );
  }
  const found: FoundFile[] = [];
  for (const path of files.flat()) {
    const pairs = relative(root as string, dirname(`${path}`)).matchAll(/([^/=]+)=([^/]*)/g);
    const entries = Array.from(
      pairs,
      ([, key = '', value = '']) =>
        [unescaped(key), NULL_KEYS.includes(value) ? null : unescaped(value)] as const,
    );
    found.push({ path, keys: new Map(entries) });
    await pace();
  }
  return found;
}

async function filesIn(folder: string): Promise<string[]> {
  const { glob } = await import('glob');
  const has = async (pattern: string) => (await glob(pattern, { cwd: folder })).length > 0;
  const json = async (name: string) => JSON.parse(await readFile(join(folder, name), 'utf8'));
  for (const [marker, why] of Object.entries(REFUSED)) if (await has(marker)) throw new Error(why);
  // Hugging Face's datasets keeps the results of map and filter beside a saved data set.
  if ((await has('state.json')) && (await has('*.arrow')))
    return (await json('state.json'))._data_files.map(({ filename }: { filename: string }) =>
      join(folder, filename),
    );
  if (await has('dataset_dict.json')) {
    const { splits } = await json('dataset_dict.json');
    if (splits.length === 1) return filesIn(join(folder, splits[0]));
    throw new Error(`it has the splits ${show(splits)}; name the folder of one`);
  }

  const names = (await glob('**', { cwd: folder, nodir: true, follow: true })).filter(
    (name) => !/(^|\/)_[^=/]*(\/|$)/.test(name),
  );
  const matching = (patterns: RegExp[]) =>
    patterns.map((pattern) => names.filter((name) => pattern.test(name))).filter(({ length }) => length > 0);
  const [files = matching(LAST_RESORTS)[0], others] = matching(FORMATS);
  if (!files) throw new Error('it is a folder with no Parquet, Arrow, CSV or JSON files');
  const advice = 'name the files, or give a glob';
  if (others)
    throw new Error(
      `it has tables of several formats, such as ${show(files[0])} and ${show(others[0])}; ${advice}`,
    );
  const splits = new Set(
    files.flatMap((name) => SPLIT.exec(name.replace(/[^/]*=[^/]*\//g, ''))?.[1]?.toLowerCase() ?? []),
  );
  if (splits.size > 1) throw new Error(`it has the splits ${show([...splits].sort())}; ${advice}`);
  return sortNaturally(files).map((name) => join(folder, name));
}
