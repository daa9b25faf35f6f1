import { pipeline } from 'node:stream';
import { createGunzip, createInflateRaw } from 'node:zlib';
import { addon, type Region } from '#native';
import { byteLengthOf } from '../storage/fields.js';
import type { ArrayHeader, Storage, StoredArray } from '../storage/storage.js';
import type { DataFile } from './data-file.js';
import { checkPresent, HEAD_BYTES } from './header.js';

/** Large enough to keep zlib busy, small enough to copy without holding the event loop. */
const INFLATE_OPTIONS = { chunkSize: 256 * 1024 };

/** Tolerated after the values. Reading on to the end is what verifies a checksum, but it must not take long. */
const MAX_TRAILING_BYTES = 1024 * 1024;

/** The decompressed bytes of part of a file. Errors come out of the iteration. */
export function inflate(
  file: DataFile,
  format: 'gzip' | 'deflate',
  start = 0,
  end = file.size,
): AsyncIterable<Buffer> {
  const decompressor = (format === 'gzip' ? createGunzip : createInflateRaw)(INFLATE_OPTIONS);
  return pipeline(file.handle.createReadStream({ start, end: end - 1 }), decompressor, () => {});
}

/** Keeps the array of a decompressed stream in memory. Its header is checked before the rest is inflated. */
export async function storeInflated(
  chunks: AsyncIterable<Buffer>,
  parse: (head: Buffer) => ArrayHeader,
  storage: Storage,
): Promise<StoredArray> {
  let target: { header: ArrayHeader; region: Region; end: number } | undefined;
  let received = 0;
  for await (const chunk of withWholeHead(chunks)) {
    if (!target) {
      const header = parse(chunk);
      const end = header.offset + byteLengthOf(header);
      storage.charge(end, 'decompressed');
      target = { header, region: storage.allocate(end), end };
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

/** The same bytes, with any header whole in the first chunk. */
async function* withWholeHead(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let head: Buffer | undefined = Buffer.alloc(0);
  try {
    for await (const chunk of chunks) {
      const joined: Buffer = head ? Buffer.concat([head, chunk]) : chunk;
      head = head && joined.length < HEAD_BYTES ? joined : undefined;
      if (!head) yield joined;
    }
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (!code?.startsWith('Z_')) throw cause;
    throw new Error(
      `its compressed data is ${code === 'Z_BUF_ERROR' ? 'truncated' : 'corrupt'} (${message})`,
      {
        cause,
      },
    );
  }
  if (head?.length) yield head;
}
