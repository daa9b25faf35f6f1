import { randomUUID, subtle } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { defaultCacheFolder } from '#support';

const DEFAULT_MAX_BYTES = 256 * 2 ** 20;
const DIGEST_BYTES = 32;
/** An entry, or one that its writer never finished. Nothing else in the folder is touched. */
const OWN_FILE = /^[0-9a-f]{64}\.bin(\.[0-9a-f-]{36})?$/;

async function digest(...parts: Uint8Array[]): Promise<Buffer> {
  return Buffer.from(await subtle.digest('SHA-256', Buffer.concat(parts)));
}

/**
 * Compiled code on disk. An entry is a digest of its key and code, then the code, and appears whole by rename,
 * so damage and other processes can only cause a miss. So can a folder that is unusable or that others can write to.
 */
export class CompileCache {
  readonly #folder: string;
  readonly #maxBytes: number;

  constructor(folder: string, maxBytes = DEFAULT_MAX_BYTES) {
    this.#folder = folder;
    this.#maxBytes = maxBytes;
  }

  /** The code for `key`, which must hold everything that affects it: from the disk, or else from `compile`. */
  async get(key: unknown, compile: () => Promise<Uint8Array>): Promise<Uint8Array> {
    if (!(await this.#isPrivate().catch(() => false))) return compile();
    const hash = await digest(Buffer.from(JSON.stringify(key)));
    const path = join(this.#folder, `${hash.toString('hex')}.bin`);
    const cached = await this.#read(path, hash).catch(() => undefined);
    if (cached) return cached;
    const code = await compile();
    await this.#write(path, hash, code).catch(() => {});
    return code;
  }

  async #isPrivate(): Promise<boolean> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = await stat(this.#folder);
    return uid === process.geteuid?.() && (mode & 0o022) === 0;
  }

  async #read(path: string, hash: Buffer): Promise<Uint8Array | undefined> {
    const entry = await readFile(path);
    const code = entry.subarray(DIGEST_BYTES);
    if (!entry.subarray(0, DIGEST_BYTES).equals(await digest(hash, code))) return undefined;
    await utimes(path, new Date(), new Date()).catch(() => {});
    return code;
  }

  async #write(path: string, hash: Buffer, code: Uint8Array): Promise<void> {
    const draft = `${path}.${randomUUID()}`;
    try {
      await writeFile(draft, [await digest(hash, code), code], { mode: 0o600, flag: 'wx' });
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
    await this.#evict();
  }

  /** Removes the entries least recently used until the rest fit. */
  async #evict(): Promise<void> {
    const files: { path: string; size: number; mtimeMs: number }[] = [];
    for (const name of (await readdir(this.#folder)).filter((name) => OWN_FILE.test(name))) {
      const path = join(this.#folder, name);
      const found = await stat(path).catch(() => undefined);
      if (found?.isFile()) files.push({ path, size: found.size, mtimeMs: found.mtimeMs });
    }
    let total = 0;
    for (const { path, size } of files.sort((a, b) => b.mtimeMs - a.mtimeMs)) {
      total += size;
      if (total > this.#maxBytes) await rm(path, { force: true });
    }
  }
}

/** What `make` gives for `key`, from the user's cache if it is there. With no key, nothing is cached. */
export async function cached<T>(key: unknown[] | undefined, make: () => Promise<T>): Promise<T> {
  if (!key) return make();
  const cache = new CompileCache(defaultCacheFolder());
  return deserialize(await cache.get([process.versions.v8, key], async () => serialize(await make())));
}

/** Something that changes whenever the file does. */
export function fileStamp(path: string): Promise<string> {
  return stat(path).then(
    ({ size, mtimeMs }) => `${path} ${size} ${mtimeMs}`,
    () => `${path} is missing`,
  );
}
