import { crc32 } from 'node:zlib';
import type yauzl from 'yauzl';
import { messageOf } from '#support';
import type { Storage, StoredArray } from '../storage/storage.js';
import type { Archive } from './archive.js';
import { type DataFile, mapArray, readAt } from './data-file.js';
import { HEAD_BYTES } from './header.js';
import { inflate, storeInflated } from './inflate.js';
import { parseNpy } from './npy.js';

const STORED = 0;
const DEFLATED = 8;

export function isZip(head: Buffer): boolean {
  return ['PK\x03\x04', 'PK\x05\x06'].includes(head.toString('latin1', 0, 4));
}

/** Opens a NumPy archive. A stored array is mapped in place, and a deflated one is kept in memory. */
export async function openNpz(file: DataFile): Promise<Archive> {
  const { zip, entries } = await readDirectory(file);
  const names = [...entries.keys()];
  if (names.some((name) => name.endsWith('/data.pkl')))
    throw new Error('it is a PyTorch pickle, which only Python can read; save it as safetensors');
  const find = (name: string) => entries.get(name) ?? entries.get(withoutSuffix(name));
  return {
    names,
    isCompressed: [...entries.values()].some((entry) => entry.compressionMethod !== STORED),
    has: (name) => find(name) !== undefined,
    open: (name, storage) => openEntry(file, zip, find(name) as yauzl.Entry, storage),
  };
}

async function openEntry(
  file: DataFile,
  zip: yauzl.ZipFile,
  entry: yauzl.Entry,
  storage: Storage,
): Promise<StoredArray> {
  if (entry.isEncrypted()) throw new Error('it is encrypted');
  const { fileDataStart: start } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  const end = start + entry.compressedSize;

  if (entry.compressionMethod === STORED) {
    const header = parseNpy(await readAt(file.handle, start, Math.min(HEAD_BYTES, entry.compressedSize)));
    return mapArray(file, { ...header, offset: start + header.offset }, storage, Math.min(end, file.size));
  }
  if (entry.compressionMethod !== DEFLATED) {
    throw new Error(`zip compression method ${entry.compressionMethod} is not supported`);
  }
  return storeInflated(file, verified(inflate(file, 'deflate', start, end), entry.crc32), parseNpy, storage);
}

async function readDirectory(file: DataFile) {
  const { default: unzip } = await import('yauzl');
  try {
    // Names are only looked up, never used as paths, so yauzl need not vet them.
    const zip = await unzip.fromFdPromise(file.handle.fd, { decodeStrings: false });
    const entries = new Map<string, yauzl.Entry>();
    for await (const entry of zip.eachEntry())
      entries.set(withoutSuffix(entry.fileNameRaw.toString()), entry);
    return { zip, entries };
  } catch (cause) {
    throw new Error(`the archive is truncated or corrupt (${messageOf(cause)})`, { cause });
  }
}

function withoutSuffix(name: string): string {
  return name.replace(/\.npy$/, '');
}

async function* verified(chunks: AsyncIterable<Buffer>, expected: number): AsyncGenerator<Buffer> {
  let checksum = 0;
  for await (const chunk of chunks) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== expected) throw new Error('its compressed data is corrupt (wrong checksum)');
}
