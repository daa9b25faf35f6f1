// Walks a folder of pictures in the order of torchvision's ImageFolder. The calls block, so it is for a worker thread.

import { type BigIntStats, type Dirent, opendirSync, statSync } from 'node:fs';
import { sleep } from '#support';
import { stampOf, timeToSettle } from '../storage/cache/stamp.js';
import { namingFile } from './data-file.js';
import { showPath } from './paths.js';
import { type ByteString, isPictureName, isShardName, isStray, toFilePath } from './picture-names.js';

/** The pictures that lie directly in one folder, in order. */
export interface Listing {
  /** The folder's path from the root with a closing slash, or nothing for the root itself. */
  prefix: ByteString;
  pictures: ByteString[];
}

export interface WalkObserver {
  /** Takes each path whose change would change the result, with its {@link currentStamp} from before it was read. */
  watch(path: ByteString, stamp: string): void;
  found(): void;
  warn(message: string): void;
}

/** What a path leads to, or nothing for a link that leads nowhere. */
function follow(path: ByteString): BigIntStats | undefined {
  try {
    return statSync(toFilePath(path), { bigint: true });
  } catch {
    return undefined;
  }
}

export function currentStamp(path: ByteString): string {
  const stats = follow(path);
  return stats ? stampOf(stats) : '';
}

/** The entries of a folder, but for the stray ones. */
function* entriesOf(folder: ByteString): Generator<[name: ByteString, entry: Dirent]> {
  // Where the file system gives no types, Node looks each name up, which needs the name's own bytes.
  const options = { encoding: 'buffer' as BufferEncoding, bufferSize: 1024 };
  const dir = opendirSync(Buffer.from(folder, 'latin1'), options);
  try {
    for (let entry = dir.readSync(); entry; entry = dir.readSync()) {
      const name = (entry.name as unknown as Buffer).toString('latin1');
      if (!isStray(name)) yield [name, entry];
    }
  } finally {
    dir.closeSync();
  }
}

/** The names of a folder's tar shards, if it holds no pictures and no folders. */
export function shardsIn(folder: ByteString): ByteString[] {
  const shards: ByteString[] = [];
  for (const [name, entry] of entriesOf(folder)) {
    const target = entry.isSymbolicLink() ? follow(`${folder}/${name}`) : entry;
    // `gpu-streams infer` may be saving its work here.
    if (isPictureName(name) || (target?.isDirectory() && !/\.partial(\.spent)?$/.test(name))) return [];
    if (isShardName(name)) shards.push(name);
  }
  return shards;
}

/** The names of the folders in a folder. */
export function foldersIn(folder: ByteString): ByteString[] {
  const isFolder = ([name, entry]: [ByteString, Dirent]) =>
    (entry.isSymbolicLink() ? follow(`${folder}/${name}`) : entry)?.isDirectory();
  return [...entriesOf(folder)].filter(isFolder).map(([name]) => name);
}

export class FolderWalk {
  readonly #root: ByteString;
  readonly #observer: WalkObserver;
  /** The folders from the root to the present one. A link to one of them would make a cycle. */
  readonly #ancestors = new Set<string>();

  constructor(root: ByteString, observer: WalkObserver) {
    this.#root = root;
    this.#observer = observer;
  }

  /** Lists the root, which comes first. */
  async top(): Promise<{ pictures: ByteString[]; folders: ByteString[] }> {
    return (await this.#enter('')) as { pictures: ByteString[]; folders: ByteString[] };
  }

  /** The listings of one of the root's folders and of all below it, in order. There are none for a cycle. */
  async below(folder: ByteString): Promise<Listing[]> {
    const listings: Listing[] = [];
    await this.#descend(`${folder}/`, listings);
    // The paths are compared without their closing slashes, as ImageFolder compares them.
    return listings.sort((a, b) => (a.prefix.slice(0, -1) < b.prefix.slice(0, -1) ? -1 : 1));
  }

  async #descend(prefix: ByteString, listings: Listing[]): Promise<void> {
    const entered = await this.#enter(prefix);
    if (!entered) return;
    listings.push({ prefix, pictures: entered.pictures });
    for (const folder of entered.folders) await this.#descend(`${prefix}${folder}/`, listings);
    this.#ancestors.delete(entered.identity);
  }

  #enter(prefix: ByteString) {
    const path = `${this.#root}/${prefix}`;
    return namingFile(toFilePath(path), 'openImages', async () => {
      const stats = statSync(toFilePath(path), { bigint: true });
      const identity = `${stats.dev} ${stats.ino}`;
      this.#observer.watch(path, stampOf(stats));
      if (this.#ancestors.has(identity)) return undefined;
      this.#ancestors.add(identity);
      const settleMs = timeToSettle(stats);
      if (settleMs > 0) await sleep(settleMs);
      return { identity, ...this.#list(path) };
    });
  }

  #list(path: ByteString): { pictures: ByteString[]; folders: ByteString[] } {
    const pictures: ByteString[] = [];
    const folders: ByteString[] = [];
    for (const [name, entry] of entriesOf(path)) {
      const target = entry.isSymbolicLink() ? follow(path + name) : entry;
      if (target?.isDirectory()) folders.push(name);
      else if (!isPictureName(name)) {
        if (!target) this.#noteDangling(path + name, name);
      } else if (!target || target.isFile()) {
        pictures.push(name);
        this.#observer.found();
      }
    }
    return { pictures: pictures.sort(), folders: folders.sort() };
  }

  /** The link may be meant for a folder on a disk that is not mounted, which would change the labels. */
  #noteDangling(path: ByteString, name: ByteString): void {
    this.#observer.watch(path, '');
    if (!name.includes('.'))
      this.#observer.warn(`${showPath(toFilePath(path))} is left out: it is a link that leads nowhere`);
  }
}
