import { crc32 } from 'node:zlib';
import yauzl from 'yauzl';
import { messageOf } from '#support';
import type { Storage, StoredArray } from '../storage/storage.js';
import { chooseTensor } from './choose.js';
import { type DataFile, mapArray, readAt } from './data-file.js';
import { HEAD_BYTES } from './header.js';
import { inflate, storeInflated } from './inflate.js';
import { parseNpy } from './npy.js';

const STORED = 0;
const DEFLATED = 8;

export function isZip(head: Buffer): boolean {
  return ['PK\x03\x04', 'PK\x05\x06'].includes(head.toString('latin1', 0, 4));
}

/** Opens an array of a NumPy archive: a stored one in place, a deflated one in memory. */
export async function openNpz(
  file: DataFile,
  tensor: string | undefined,
  storage: Storage,
): Promise<StoredArray> {
  const { archive, entries } = await readDirectory(file);
  const entry = chooseTensor(entries, tensor && !entries.has(tensor) ? withoutSuffix(tensor) : tensor);
  if (entry.isEncrypted()) throw new Error('it is encrypted');
  const { fileDataStart: start } = await archive.readLocalFileHeaderPromise(entry, { minimal: true });
  const end = start + entry.compressedSize;

  if (entry.compressionMethod === STORED) {
    const header = parseNpy(await readAt(file.handle, start, Math.min(HEAD_BYTES, entry.compressedSize)));
    return mapArray(file, { ...header, offset: start + header.offset }, storage, end);
  }
  if (entry.compressionMethod !== DEFLATED) {
    throw new Error(`zip compression method ${entry.compressionMethod} is not supported`);
  }
  return storeInflated(verified(inflate(file, 'deflate', start, end), entry.crc32), parseNpy, storage);
}

async function readDirectory(file: DataFile) {
  try {
    // Names are only looked up, never used as paths, so yauzl need not vet them.
    const archive = await yauzl.fromFdPromise(file.handle.fd, { decodeStrings: false });
    const entries = new Map<string, yauzl.Entry>();
    for await (const entry of archive.eachEntry())
      entries.set(withoutSuffix(entry.fileNameRaw.toString()), entry);
    return { archive, entries };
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
