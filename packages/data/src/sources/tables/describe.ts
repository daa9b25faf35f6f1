// Learns the schemas of a table's files, from the cache where it has them.

import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Dialect } from '../../formats/tables/reader.js';
import { type FileColumn, PIECE_BYTES, type Schema } from '../../formats/tables/schema.js';
import { openCached } from '../../storage/cache/cache.js';
import type { ProgressOptions } from '../../storage/cache/progress.js';
import { Storage } from '../../storage/storage.js';
import { DescribedFile, type Part } from './described-file.js';
import type { FoundFile } from './folders.js';
import { forEachFile } from './for-each-file.js';
import { READER_VERSION, SCHEMA_FILE } from './task.js';

/** The parts of each file. With `mayGuess`, the pieces of a large CSV file are judged by their first rows. */
export async function describeFiles(
  found: readonly FoundFile[],
  dialect: Dialect,
  mayGuess: boolean,
  following: ProgressOptions & { threads: number },
): Promise<DescribedFile[][]> {
  const keyTypes = keyTypesOf(found);
  const described = new Map<Part, DescribedFile | undefined>();
  const describeAll = (parts: readonly Part[]) =>
    forEachFile(parts, { ...following, stage: 'indexing' }, async (part, { run, ...own }) => {
      await using storage = new Storage();
      const schema: Schema | null = await openCached({
        ...own,
        operation: 'openTable',
        key: ['table schema', READER_VERSION, dialect, part.piece, part.isGuessing, formatHintOf(part)],
        files: [part.path],
        storage,
        build: (folder) => run({ folder, dialect }),
        open: async (folder) => JSON.parse(await readFile(join(folder, SCHEMA_FILE), 'utf8')),
      });
      described.set(part, schema ? new DescribedFile(part, schema, keyTypes) : undefined);
    });

  const files: { whole: Part; parts: Part[] }[] = [];
  for (const file of found) {
    // A file that is missing is refused later.
    const whole = {
      ...file,
      piece: undefined,
      isGuessing: false,
      bytes: (await stat(file.path).catch(() => undefined))?.size ?? 0,
    };
    files.push({ whole, parts: piecesOf(whole, dialect, mayGuess) });
  }
  await describeAll(files.flatMap(({ parts }) => parts));
  // Pieces that are not CSV, or that differ in their columns, do not stand for their file.
  const namesOf = (part: Part) => described.get(part)?.schema.columns.map(({ name, cell }) => [name, cell]);
  const isCut = ({ parts }: { parts: Part[] }) =>
    parts.length === 1 ||
    parts.every(
      (part) =>
        namesOf(part)?.[0]?.[1] !== undefined && `${namesOf(part)}` === `${namesOf(parts[0] as Part)}`,
    );
  const uncut = files.filter((file) => !isCut(file));
  for (const file of uncut) file.parts = [file.whole];
  await describeAll(uncut.map(({ whole }) => whole));
  return files.map(({ parts }) => parts.map((part) => described.get(part) as DescribedFile));
}

/** The end of a file's name has a say in its format, and the cache knows a file only by its real path. */
export function formatHintOf({ path }: Part): string | undefined {
  return /\.\w+(\.gz)?$/.exec(`${path}`)?.[0];
}

function piecesOf(whole: Part, { encoding = 'utf-8', skipFooter }: Dialect, isGuessing: boolean): Part[] {
  const count = Math.ceil(whole.bytes / PIECE_BYTES);
  if (count < 2 || skipFooter || encoding !== 'utf-8' || !/\.(csv|tsv)$/i.test(`${whole.path}`))
    return [whole];
  return Array.from({ length: count }, (_, piece) => ({
    ...whole,
    piece,
    isGuessing,
    bytes: Math.min(PIECE_BYTES, whole.bytes - piece * PIECE_BYTES),
  }));
}

/** A key is an integer if all of its values are written as plain ones. */
function keyTypesOf(found: readonly FoundFile[]): Map<string, FileColumn['item']> {
  const types = new Map<string, FileColumn['item']>();
  for (const { keys } of found)
    for (const [key, value] of keys)
      types.set(
        key,
        types.get(key) !== 'string' && /^(0|-?[1-9]\d{0,17})$/.test(value ?? '0') ? 'i64' : 'string',
      );
  return types;
}
