// What the command's INPUT is, and how each kind of it is opened.

import { existsSync, statSync } from 'node:fs';
import { globIterate } from 'glob';
import { type AnyFields, type Dataset, openDataset, openTable, type TableOptions } from 'gpu-streams/data';
import type { InferOptions } from './options.js';
import type { Following, Kind } from './work.js';

const TABLE = /\.(parquet|pq|arrows?|feather|ipc|jsonl?|ndjson|csv|tsv|tab|txt)(\.gz)?$/i;
const PICTURE = /\.(tar|jpe?g|jpe|jfif|png|webp|gif|tiff?|avif|bmp|p[bgpn]m|hei[cf])$/i;

/** A folder is one of pictures if the model takes pictures, and it has any. */
export async function kindOf(
  args: readonly string[],
  { kind }: InferOptions,
  takesPictures: boolean,
): Promise<Kind> {
  const stray = args.find((arg) => /^[\d.]+,?$/.test(arg) && arg !== '.' && !existsSync(arg));
  if (stray)
    throw new Error(`There is no input ${stray}. Join the values of an option with commas, and no spaces`);
  const [path = ''] = args;
  if (kind) return kind;
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  if (!isFolder && TABLE.test(path)) return 'table';
  if (!isFolder && (PICTURE.test(path) || path.endsWith('/'))) return 'pictures';
  if (!isFolder && (existsSync(path) || !/\*$/.test(path))) return 'arrays';
  let found: Kind | undefined;
  for await (const name of isFolder
    ? globIterate('**', { cwd: path, follow: true, nodir: true })
    : globIterate(path)) {
    if (PICTURE.test(name) && takesPictures) return 'pictures';
    if (TABLE.test(name)) found = 'table';
  }
  return found ?? (isFolder ? 'pictures' : 'arrays');
}

export function openColumns(
  args: readonly string[],
  { encoding, separator, header, skipRows, skipFooter, decimal, thousands, quotes }: InferOptions,
  options: TableOptions,
): Promise<Dataset<AnyFields>> {
  return openTable(args, {
    encoding,
    separator,
    header,
    skipRows,
    skipFooter,
    decimal,
    thousands,
    quotes,
    ...options,
  });
}

/** The column of a table that holds pictures, and the one with their names. */
export function pictureColumns(fields: AnyFields, chosen: string | undefined): string[] {
  const all = Object.keys(fields).filter((name) => fields[name]?.dtype === 'bytes');
  const [name, other] = all.filter((each) => !chosen || each === chosen || each === `${chosen}.bytes`);
  if (other)
    throw new Error(`The table has several columns of bytes. Choose with --feed among: ${all.join(', ')}`);
  const names = name?.replace(/\.bytes$/, '.path');
  return name === undefined ? [] : [...new Set([name, ...(names && names in fields ? [names] : [])])];
}

/** Hugging Face's datasets saves pictures that were given by their paths with no bytes. */
export function explainMissingPictures(error: { option?: string; reason?: string }): never {
  if (error.option !== 'nulls' || !error.reason?.includes(".bytes'")) throw error;
  throw new Error(
    `${error.reason}, so it has only that picture's path. Give the pictures' folder in place of the table`,
  );
}

/** Splits `NAME=VALUE`. */
export function named(text: string): [name: string | undefined, value: string] {
  const [, name, value = text] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  return [name, value];
}

/** Splits an input such as `ids=ids.npy`. */
export function namedArray(arg: string): [name: string | undefined, path: string] {
  return existsSync(arg) || /^[^=]*\//.test(arg) ? [undefined, arg] : named(arg);
}

/** The columns of `--keep`. They are a data set of their own, so that they have no part in what may be resumed. */
export async function openKept(
  args: readonly string[],
  options: InferOptions,
  kind: Kind,
  following: Following,
): Promise<Dataset<AnyFields> | undefined> {
  const { keep } = options;
  if (!keep) return undefined;
  if (kind === 'pictures')
    throw new Error('--keep is only for tables and arrays. The paths of pictures are always saved');
  if (kind === 'table') return openColumns(args, options, { columns: keep, nulls: '', ...following });
  const sourceOf = (field: string) => {
    const own = args
      .map(namedArray)
      .filter(([name]) => name === field)
      .map(([, path]) => path);
    return own.length > 0
      ? own
      : { path: args.filter((arg) => /\.(npz|safetensors)$/i.test(arg)), tensor: field };
  };
  return openDataset(Object.fromEntries(keep.map((field) => [field, sourceOf(field)])));
}
