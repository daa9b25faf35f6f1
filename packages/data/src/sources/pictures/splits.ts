// Finds the classes of a data set's other splits. The calls block, so it is for a worker thread.
import { basename, dirname, resolve } from 'node:path';
import { foldersIn } from '../../formats/picture-folder.js';
import { type ByteString, toByteString, toFilePath } from '../../formats/picture-names.js';
import type { Root } from './survey.js';

/** The word for a split in a folder's name, such as `train`, `seg_test` or `Validation2017`. */
const SPLIT =
  /(?<![a-z])(?:train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?|dev|eval(?:uation)?)(?=(?:set|data)?(?![a-z]))/i;

/** What the splits of one data set have in common: their names but for that word and any numbers. */
const patternOf = (name: ByteString) =>
  SPLIT.test(name) && name.replace(SPLIT, '/').replace(/\d+/g, '').toLowerCase();

/** The sorted classes of these roots and of the splits beside them, or undefined if they have none but their `own`. */
export function classesOfSplits(roots: readonly Root[], own: readonly string[]): string[] | undefined {
  const paths = roots
    .filter(({ kind }) => kind === 'folder')
    .map(({ given }) => resolve(toByteString(process.cwd()), given));
  const splits = new Set(
    paths.flatMap((path) => {
      const pattern = patternOf(basename(path));
      const siblings = pattern ? foldersIn(dirname(path)).filter((name) => patternOf(name) === pattern) : [];
      return siblings.map((name) => resolve(dirname(path), name));
    }),
  );
  const lists = Array.from(splits, foldersIn);
  // A split with one folder that no other has, such as test/images, holds pictures without labels.
  const isClassList = (list: ByteString[]) =>
    list.length > 1 || lists.some((other) => other !== list && other.includes(list[0] as ByteString));
  const named = [...new Set(lists.filter(isClassList).flat())]
    .sort()
    .map((name) => toFilePath(name).toString());
  const all = [...new Set([...named, ...own])];
  return all.length > own.length ? all : undefined;
}
