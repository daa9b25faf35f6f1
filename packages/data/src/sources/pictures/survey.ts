// Finds out what the paths given to `openImages` are. The calls block, so it is for a worker thread.

import { createHash } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { GpuError } from '#support';
import { namingFile, openDataFile } from '../../formats/data-file.js';
import { expandGlob, showPath, sortNaturally } from '../../formats/paths.js';
import { shardsIn } from '../../formats/picture-folder.js';
import {
  type ByteString,
  isPictureName,
  isShardName,
  isStray,
  toByteString,
  toFilePath,
} from '../../formats/picture-names.js';
import { identify } from '../../formats/signatures.js';

/** What the names of some pictures are relative to. For `files`, which are listed one by one, it is the working folder. */
export interface Root {
  kind: 'folder' | 'shard' | 'files';
  /** As the user wrote it. */
  given: ByteString;
  /** Absolute, and with no links in it. */
  real: ByteString;
  /** Of a shard: which file its index is good for. */
  version?: { ino: number; mtimeMs: number };
}

export class Survey {
  readonly roots: Root[] = [];
  /** The paths that each root of the kind `files` lists. */
  readonly files = new Map<Root, ByteString[]>();
  readonly #hash = createHash('sha256');

  /** Tells these paths from others. It does not change with what is in the folders and shards. */
  get key(): string {
    return this.#hash.copy().digest('hex');
  }

  async add(path: ByteString, mayBeGlob: boolean): Promise<void> {
    if (!mayBeGlob) return this.#addOne(path);
    const pattern = toFilePath(path).toString();
    const matches = await expandGlob(pattern, false);
    if (matches[0] === pattern) return this.#addOne(path);
    // A pattern may match both folders and the files in them, which must not be taken twice.
    const visible = matches.filter((match) => !isStray(wildParts(match, pattern)));
    const files = visible.filter((match) => (isPictureName(match) || isShardName(match)) && !isFolder(match));
    const chosen = files.length > 0 ? files : visible.filter((match) => isFolder(match) !== false);
    if (chosen.length === 0)
      throw new GpuError(
        'BAD_DATA',
        `Cannot read ${showPath(pattern)}: it matches no pictures, shards or folders`,
      );
    for (const match of chosen) await this.#addOne(toByteString(match));
  }

  #addOne(given: ByteString): Promise<void> {
    const path = toFilePath(given);
    return namingFile(path, 'openImages', async () => {
      const stats = statSync(path);
      if (stats.isDirectory()) {
        const shards = sortNaturally(shardsIn(given));
        if (shards.length === 0) this.#addRoot('folder', given, stats.ino);
        for (const shard of shards) await this.#addOne(`${given.replace(/\/$/, '')}/${shard}`);
      } else if (!stats.isFile()) throw new Error('it is not a regular file');
      else if (await isShard(given))
        this.#addRoot('shard', given).version = { ino: stats.ino, mtimeMs: stats.mtimeMs };
      else {
        const last = this.roots.at(-1);
        const root = last?.kind === 'files' ? last : this.#addRoot('files', '.');
        if (root !== last) this.files.set(root, []);
        this.files.get(root)?.push(given);
        this.#hash.update(`${given}\0`);
      }
    });
  }

  /** A folder's inode tells apart the local folders of the same path on hosts that share a cache. */
  #addRoot(kind: Root['kind'], given: ByteString, inode = 0): Root {
    const root = { kind, given, real: realpathSync.native(toFilePath(given), 'latin1') };
    this.roots.push(root);
    this.#hash.update(`\0${kind} ${inode} ${root.real}\0`);
    return root;
  }
}

/** The parts of a match that the user did not write out. */
function wildParts(match: string, pattern: string): string {
  const written = new Set(pattern.split('/'));
  return match
    .split('/')
    .filter((part) => part !== '.' && part !== '..' && !written.has(part))
    .join('/');
}

/** It is `undefined` for a missing member of a range, which is kept so that it is reported. */
function isFolder(path: string): boolean | undefined {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory();
}

/** Tells a shard from a picture, by its first bytes if its name does not say. */
async function isShard(path: ByteString): Promise<boolean> {
  if (isPictureName(path) || isShardName(path)) return isShardName(path);
  if (/\.zip$/i.test(path)) throw new Error('it is a zip archive; unpack it');
  await using file = await openDataFile(toFilePath(path));
  const kind = identify(file.head);
  if (kind === 'a tar archive') return true;
  if (kind && !kind.endsWith('picture'))
    throw new Error(`it is ${kind}, not a picture or a tar shard; a table is first opened with openTable`);
  return false;
}
