import { crc32 } from 'node:zlib';
import type yauzl from 'yauzl';
import { addon } from '#native';
import { GpuError, messageOf, show } from '#support';
import { Column, range, rowsOf } from '../storage/column.js';
import { byteLengthOf } from '../storage/fields.js';
import { Storage, type StoredArray } from '../storage/storage.js';
import type { Archive } from './archive.js';
import { type DataFile, mapArray, readAt } from './data-file.js';
import { HEAD_BYTES } from './header.js';
import { inflate, MAX_TRAILING_BYTES, storeInflated } from './inflate.js';
import { parseNpy } from './npy.js';
import { showPath } from './paths.js';

const STORED = 0;
const DEFLATED = 8;
/** A larger array, which may not even fit in memory, is verified only by what goes on to read all of it. */
const VERIFIED_AT_ONCE_BYTES = 64 * 2 ** 20;
/** The checksum of this much holds the event loop for under a millisecond. */
const CHECKED_BYTES = 2 ** 20;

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

  if (entry.compressionMethod === STORED) return mapEntry(file, entry, start, storage);
  if (entry.compressionMethod !== DEFLATED) {
    throw new Error(`zip compression method ${entry.compressionMethod} is not supported`);
  }
  return storeInflated(file, verified(inflate(file, 'deflate', start, end), entry.crc32), parseNpy, storage);
}

async function mapEntry(
  file: DataFile,
  entry: yauzl.Entry,
  start: number,
  storage: Storage,
): Promise<StoredArray> {
  const end = Math.min(start + entry.compressedSize, file.size);
  const head = await readAt(file.handle, start, Math.min(HEAD_BYTES, entry.compressedSize));
  const header = parseNpy(head);
  const array = await mapArray(file, { ...header, offset: start + header.offset }, storage, end);
  const valuesEnd = start + header.offset + byteLengthOf(header);
  if (end - valuesEnd > MAX_TRAILING_BYTES) throw new Error('it holds far more than its header declares');
  const trailer = await readAt(file.handle, valuesEnd, end - valuesEnd);
  const check = async () => {
    const checksum = await checksumOf(array, storage, crc32(head.subarray(0, header.offset)));
    if ((trailer.length > 0 ? crc32(trailer, checksum) : checksum) === entry.crc32) return;
    const message = `Cannot read ${showPath(file.path)}: ${show(entry.fileNameRaw.toString())} is corrupt (wrong checksum)`;
    throw new GpuError('BAD_DATA', message);
  };
  const verify = storage.addCheck(check);
  if (entry.compressedSize <= VERIFIED_AT_ONCE_BYTES) await verify();
  return { ...array, verify };
}

/** The CRC-32 of a mapped array, going on from `before`. Other threads read it, since its file may have shrunk. */
async function checksumOf(array: StoredArray, storage: Storage, before: number): Promise<number> {
  const length = byteLengthOf(array);
  await using own = new Storage();
  const bytes = Column.over(rowsOf({ ...array, dtype: 'u8', shape: [length] }), [own]);
  const ioThreads = addon().createIoThreads(1);
  const piece = new Uint8Array(Math.min(length, CHECKED_BYTES));
  let checksum = before;
  for (let first = 0; first < length; first += piece.length) {
    storage.checkOpen();
    const part = piece.subarray(0, length - first);
    await bytes.gather(ioThreads, range(length, first, part.length), part);
    checksum = crc32(part, checksum);
    await addon().evictPages(array.region, first, part.length);
  }
  return checksum;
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
