import { pipeline, Readable } from 'node:stream';
import { createGunzip, createInflateRaw } from 'node:zlib';
import { addon, type Region } from '#native';
import { byteLengthOf } from '../storage/fields.js';
import type { ArrayHeader, Storage, StoredArray } from '../storage/storage.js';
import { type DataFile, readAt } from './data-file.js';
import { checkPresent, HEAD_BYTES } from './header.js';
import { showPath } from './paths.js';

/** Large enough to keep zlib busy, small enough to copy without holding the event loop. */
const CHUNK_BYTES = 256 * 1024;

/** Tolerated after the values. Reading on to the end is what verifies a checksum, but it must not take long. */
export const MAX_TRAILING_BYTES = 1024 * 1024;

export function isGzip(head: Buffer): boolean {
  return head.toString('hex', 0, 3) === '1f8b08';
}

/** The decompressed bytes of part of a file, with any header whole in the first chunk. The file stays open. */
export async function* inflate(
  file: DataFile,
  format: 'gzip' | 'deflate',
  start = 0,
  end = file.size,
  onRead?: (position: number) => void,
): AsyncGenerator<Buffer> {
  // A file's own read stream would close it.
  async function* compressed() {
    for (let at = start; at < Math.min(end, file.size); at += CHUNK_BYTES) {
      onRead?.(at);
      yield await readAt(file.handle, at, Math.min(CHUNK_BYTES, end - at));
    }
  }
  const decompressor = (format === 'gzip' ? createGunzip : createInflateRaw)({ chunkSize: CHUNK_BYTES });
  let head: Buffer | undefined = Buffer.alloc(0);
  try {
    for await (const chunk of pipeline(Readable.from(compressed()), decompressor, () => {})) {
      const joined: Buffer = head ? Buffer.concat([head, chunk]) : chunk;
      head = head && joined.length < HEAD_BYTES ? joined : undefined;
      if (!head) yield joined;
    }
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (!code?.startsWith('Z_')) throw cause;
    const fault = code === 'Z_BUF_ERROR' ? 'truncated' : 'corrupt';
    throw new Error(`its compressed data is ${fault} (${message})`, { cause });
  }
  if (head?.length) yield head;
}

/** Keeps the array of a decompressed stream in memory. Its header is checked before the rest is inflated. */
export async function storeInflated(
  file: DataFile,
  chunks: AsyncIterable<Buffer>,
  parse: (head: Buffer) => ArrayHeader | Promise<ArrayHeader>,
  storage: Storage,
): Promise<StoredArray> {
  let target: { header: ArrayHeader; region: Region; end: number } | undefined;
  let received = 0;
  for await (const chunk of chunks) {
    if (!target) {
      const header = await parse(chunk);
      const end = header.offset + byteLengthOf(header);
      storage.charge(end, 'decompressed');
      target = { header, region: storage.allocate(end, showPath(file.path)), end };
    }
    if (received < target.end)
      addon().writeRegion(target.region, received, chunk.subarray(0, target.end - received));
    received += chunk.length;
    if (received > target.end + MAX_TRAILING_BYTES)
      throw new Error('it holds far more than its header declares');
  }
  if (!target) throw new Error('it is empty once decompressed');
  checkPresent('its values', target.end, received);
  return { ...target.header, region: target.region };
}

/** The size of a gzip file's content, which only inflating it can tell. It gives up once that is past the limit. */
export async function inflatedSize(file: DataFile, storage: Storage): Promise<number> {
  let size = 0;
  for await (const chunk of inflate(file, 'gzip')) {
    size += chunk.length;
    if (size > storage.roomToDecode) storage.charge(size, 'decompressed');
  }
  return size;
}
