// A .pt2 file is a zip archive. Each compiled model has a folder data/aotinductor/NAME in it, with a shared library
// that holds the weights, that library's C++ source, a file for each CUDA kernel, and some JSON.

import { createReadStream, createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { crc32 } from 'node:zlib';
import yauzl from 'yauzl';
import { GpuError, messageOf, show } from '#support';
import { refusal } from '../../errors.js';

/** Large enough to copy quickly, and small enough that its checksum does not hold the event loop. */
const CHUNK_BYTES = 2 ** 19;
const STORED = 0;
const MEMBER = /(?:^|\/)data\/aotinductor\/([^/]+)\/([^/]+)$/;

/** The files of one compiled model in an open .pt2 archive. */
export class Archive implements Disposable {
  readonly #path: string;
  readonly #zip: yauzl.ZipFile;
  readonly #entries: ReadonlyMap<string, yauzl.Entry>;

  private constructor(path: string, zip: yauzl.ZipFile, entries: ReadonlyMap<string, yauzl.Entry>) {
    this.#path = path;
    this.#zip = zip;
    this.#entries = entries;
  }

  /** `name` may be left out if the archive has one model. */
  static async open(path: string, name: string | undefined): Promise<Archive> {
    const zip = await yauzl.openPromise(path, { autoClose: false }).catch(corrupt);
    try {
      const models = new Map<string, Map<string, yauzl.Entry>>();
      for await (const entry of zip.eachEntry()) {
        const [, model, file] = MEMBER.exec(entry.fileName) ?? [];
        if (model && file) models.set(model, (models.get(model) ?? new Map()).set(file, entry));
      }
      return new Archive(path, zip, choose(models, name));
    } catch (error) {
      zip.close();
      return corrupt(error);
    }
  }

  get fileNames(): string[] {
    return [...this.#entries.keys()];
  }

  async readText(file: string): Promise<string> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.#read(file)) chunks.push(chunk);
    return Buffer.concat(chunks).toString('latin1');
  }

  async extract(file: string, folder: string, signal: AbortSignal | undefined): Promise<void> {
    await pipeline(this.#read(file), createWriteStream(join(folder, file)), { signal });
  }

  [Symbol.dispose](): void {
    this.#zip.close();
  }

  /** PyTorch stores its files uncompressed, and those are read in larger chunks than yauzl's. */
  async #open(entry: yauzl.Entry): Promise<AsyncIterable<Buffer>> {
    if (entry.compressionMethod !== STORED || entry.compressedSize === 0)
      return this.#zip.openReadStreamPromise(entry);
    const { fileDataStart: start } = await this.#zip.readLocalFileHeaderPromise(entry, { minimal: true });
    return createReadStream(this.#path, {
      start,
      end: start + entry.compressedSize - 1,
      highWaterMark: CHUNK_BYTES,
    });
  }

  /** PyTorch itself does not verify checksums, and a damaged library could crash or compute anything. */
  async *#read(file: string): AsyncGenerator<Buffer> {
    const entry = this.#entries.get(file) as yauzl.Entry;
    let checksum = 0;
    try {
      for await (const chunk of await this.#open(entry)) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    } catch (error) {
      corrupt(error);
    }
    if (checksum !== entry.crc32) corrupt(`${file} has the wrong checksum`);
  }
}

function corrupt(cause: unknown): never {
  if (cause instanceof GpuError) throw cause;
  throw refusal('BAD_DATA', `the archive is truncated or corrupt (${messageOf(cause)})`, { cause });
}

function choose<Files>(models: Map<string, Files>, name: string | undefined): Files {
  if (models.size === 0) {
    throw refusal(
      'UNSUPPORTED',
      'it holds no compiled model. A file from torch.save or torch.export.save is not compiled: ' +
        'make one with torch._inductor.aoti_compile_and_package',
    );
  }
  const names = [...models.keys()];
  const files = models.get(name ?? (names.length === 1 ? (names[0] as string) : ''));
  if (files) return files;
  const problem = name === undefined ? 'it holds several models' : `it has no model named ${show(name)}`;
  throw refusal('UNSUPPORTED', `${problem}. Pass one of ${names.map(show).join(', ')} as the option name`);
}
