import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { GpuError, messageOf, show } from '#support';
import type { HubSettings } from './settings.js';

/** A file of one commit. */
export interface RemoteFile {
  name: string;
  size: number;
  /** The SHA-256 of a large file, or else Git's SHA-1. */
  hash: string;
}

interface TreeEntry {
  type: string;
  path: string;
  size: number;
  oid: string;
  lfs?: { oid: string };
}

/** Hashes and commits become the names of files, so nothing else may pass for one. */
export const HASH = /^(?:[\da-f]{40}|[\da-f]{64})$/;

/** The requests for one repository. */
export class Client {
  readonly #settings: HubSettings;
  readonly #id: string;
  readonly #signal: AbortSignal | undefined;

  constructor(settings: HubSettings, id: string, signal: AbortSignal | undefined) {
    this.#settings = settings;
    this.#id = id;
    this.#signal = signal;
  }

  commitOf(revision: string): Promise<string> {
    return this.#get(`api/models/${this.#id}/revision/${encodeURIComponent(revision)}`, async (response) =>
      checkHash(((await response.json()) as { sha?: string }).sha),
    );
  }

  async filesOf(commit: string): Promise<Map<string, RemoteFile>> {
    const files = new Map<string, RemoteFile>();
    for (let query: string | undefined = '?recursive=true'; query; ) {
      query = await this.#get(`api/models/${this.#id}/tree/${commit}${query}`, async (response) => {
        for (const { type, path, size, oid, lfs } of (await response.json()) as TreeEntry[])
          if (type === 'file') files.set(path, { name: path, size, hash: checkHash(lfs?.oid ?? oid) });
        return /<[^>?]*(\?[^>]*)>; rel="next"/.exec(response.headers.get('link') ?? '')?.[1];
      });
    }
    return files;
  }

  /** Writes a file to `path`, and rejects unless its hash is right. */
  download(commit: string, file: RemoteFile, path: string, onBytes: (count: number) => void): Promise<void> {
    const name = file.name.split('/').map(encodeURIComponent).join('/');
    return this.#get(`${this.#id}/resolve/${commit}/${name}`, async ({ body }) => {
      const hash =
        file.hash.length === 64 ? createHash('sha256') : createHash('sha1').update(`blob ${file.size}\0`);
      let count = 0;
      async function* counted() {
        for await (const chunk of body ?? []) {
          count += chunk.length;
          if (count > file.size) throw new Error(`${show(file.name)} is longer than its ${file.size} bytes`);
          hash.update(chunk);
          onBytes(count);
          yield chunk;
        }
      }
      await pipeline(counted, createWriteStream(path, { flush: true }));
      if (hash.digest('hex') !== file.hash)
        throw new Error(`${show(file.name)} came with the wrong checksum`);
    });
  }

  async #get<T>(path: string, read: (response: Response) => Promise<T>): Promise<T> {
    const { endpoint, token } = this.#settings;
    try {
      // fetch drops the token when it is redirected to another host.
      const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
      const response = await fetch(`${endpoint}/${path}`, { headers, signal: this.#signal });
      if (response.ok) return await read(response);
      await response.body?.cancel();
      const isRefusal = [401, 403, 404].includes(response.status);
      const remedy = isRefusal
        ? 'Check the name and revision. A private or gated model needs HF_TOKEN'
        : 'Try again later';
      throw new GpuError('BAD_DATA', `${endpoint} answered with the status ${response.status}`, { remedy });
    } catch (cause) {
      this.#signal?.throwIfAborted();
      if (cause instanceof GpuError) throw cause;
      const reason = messageOf((cause as Error).cause ?? cause);
      throw new GpuError('BAD_DATA', `the download from ${endpoint} failed (${reason})`, { cause });
    }
  }
}

function checkHash(hash: string | undefined): string {
  if (typeof hash === 'string' && HASH.test(hash)) return hash;
  throw new Error(`its answer has ${show(hash)} in the place of a hash`);
}
