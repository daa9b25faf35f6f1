// One commit of a repository, in the cache that Python's huggingface_hub uses:
//
//   models--OWNER--NAME/refs/main               the commit
//                       blobs/HASH              each file's bytes
//                       snapshots/COMMIT/FILE   a link to its blob
//                       .no_exist/COMMIT/FILE   empty, for a file that the commit lacks
//
// Everything appears by a rename, once it is whole. So no lock is needed, and a process may end at any moment.

import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { addon } from '#native';
import { GpuError } from '#support';
import { Client, HASH, type RemoteFile } from './client.js';
import { type HubSettings, hubSettings } from './settings.js';

/** A draft that nothing has written to for this long was left by a process that was killed. */
const ABANDONED_MS = 3_600_000;

/** How far the download of one file has come. */
export interface DownloadProgress {
  /** Its name in the repository. */
  file: string;
  /** The bytes that have arrived. */
  loaded: number;
  /** The bytes that it has. */
  total: number;
}

export interface RepositoryOptions {
  revision?: string | undefined;
  onProgress?: ((progress: DownloadProgress) => void) | undefined;
  signal?: AbortSignal | undefined;
}

export const isFile = (path: string) =>
  stat(path).then(
    (stats) => stats.isFile(),
    () => false,
  );

export class Repository {
  readonly #root: string;
  readonly #commit: string;
  /** Absent when offline. */
  readonly #client: Client | undefined;
  readonly #onProgress: RepositoryOptions['onProgress'];
  #files: Promise<Map<string, RemoteFile>> | undefined;

  private constructor(root: string, commit: string, client: Client | undefined, options: RepositoryOptions) {
    this.#root = root;
    this.#commit = commit;
    this.#client = client;
    this.#onProgress = options.onProgress;
  }

  /** A revision that is in the cache is taken from there, so that a model does not change between two loads. */
  static async open(id: string, options: RepositoryOptions): Promise<Repository> {
    const { revision = 'main', signal } = options;
    const settings = await hubSettings();
    const root = join(settings.cache, `models--${id.replace('/', '--')}`);
    const client = settings.isOffline ? undefined : new Client(settings, id, signal);
    const reference = join(root, 'refs', revision);
    const cached = HASH.test(revision)
      ? revision
      : (await readFile(reference, 'utf8').catch(() => '')).trim();
    if (HASH.test(cached)) return new Repository(root, cached, client, options);
    if (!client) throw notCached(settings);
    const commit = await client.commitOf(revision);
    await publish(reference, (draft) => writeFile(draft, commit));
    return new Repository(root, commit, client, options);
  }

  /** The path of a file, which is downloaded if need be, or undefined if the commit lacks it. Offline, the cache is all there is. */
  async find(name: string): Promise<string | undefined> {
    const path = join(this.#root, 'snapshots', this.#commit, name);
    const absence = join(this.#root, '.no_exist', this.#commit, name);
    if (await isFile(path)) return path;
    if (!this.#client || (await isFile(absence))) return undefined;

    this.#files ??= this.#client.filesOf(this.#commit);
    const file = (await this.#files).get(name);
    if (!file) return void (await publish(absence, (draft) => writeFile(draft, '')));
    const blob = join(this.#root, 'blobs', file.hash);
    if (!(await isFile(blob))) await this.#download(this.#client, file, blob);
    await publish(path, (draft) => symlink(relative(dirname(path), blob), draft));
    return path;
  }

  get isOffline(): boolean {
    return this.#client === undefined;
  }

  async #download(client: Client, file: RemoteFile, blob: string): Promise<void> {
    const report = (loaded: number) => this.#onProgress?.({ file: file.name, loaded, total: file.size });
    report(0);
    await removeAbandonedDrafts(blob);
    await publish(blob, (draft) => client.download(this.#commit, file, draft, report));
  }
}

function notCached({ cache }: HubSettings): GpuError {
  return new GpuError('BAD_DATA', `it is no folder, and is not in the cache at ${cache}`, {
    remedy: 'Unset HF_HUB_OFFLINE to download it',
  });
}

/** Has `write` make a draft beside `path`, and renames that. */
async function publish(path: string, write: (draft: string) => Promise<void>): Promise<void> {
  const draft = `${path}.${randomUUID()}.incomplete`;
  const guard = addon().guardPath(Buffer.from(draft));
  try {
    await mkdir(dirname(path), { recursive: true });
    await write(draft);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true }).catch(() => {});
    addon().dismissGuard(guard);
  }
}

async function removeAbandonedDrafts(blob: string): Promise<void> {
  for (const name of await readdir(dirname(blob)).catch(() => [])) {
    if (!name.startsWith(`${basename(blob)}.`)) continue;
    const path = join(dirname(blob), name);
    const stats = await stat(path).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_MS) await rm(path, { force: true });
  }
}
