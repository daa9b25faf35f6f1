// Finds where the members of a tar archive lie. The reads block, so it is for a worker thread.

import { readSync } from 'node:fs';
import { extract, type Header } from 'tar-stream';
import type { DataFile } from './data-file.js';
import { type ByteString, toByteString } from './picture-names.js';
import { identify } from './signatures.js';

export interface Member {
  name: ByteString;
  /** A `link` names its target from the archive's root, and a `symlink` from its own folder. */
  kind: 'file' | 'link' | 'symlink' | 'other';
  target: ByteString;
  offset: number;
  size: number;
}

interface ParsedHeader extends Header {
  byteOffset: number;
  pax: Record<string, string> | null;
}

const BLOCK_BYTES = 512;
/** It holds a member's headers, with the small members before them. */
const READ_BYTES = 4096;
/** An archive ends with zeros up to its record size. More than this are a download that was never filled in. */
const MAX_PADDING_BYTES = 4 * 2 ** 20;

export function readMember({ handle }: DataFile, { offset, size }: Pick<Member, 'offset' | 'size'>): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  return bytes.subarray(0, readSync(handle.fd, bytes, 0, size, offset));
}

function checkIsTar({ head, size }: DataFile): void {
  const kind = head.toString('latin1', 0, 3) === '\x1f\x8b\x08' ? 'compressed with gzip' : identify(head);
  if (size === 0) throw new Error('it is empty');
  if (head.toString('latin1', 257, 262) === 'ustar' || !kind) return;
  if (!kind.startsWith('compressed')) throw new Error(`it is ${kind}, not a tar archive`);
  throw new Error(`it is ${kind}, so its members cannot be read at random; decompress it to a plain .tar`);
}

function memberOf({ name, linkname, type, byteOffset, size, pax }: ParsedHeader): Member {
  const isSparse = pax !== null && Object.keys(pax).some((key) => key.startsWith('GNU.sparse.'));
  const isFile = (type === 'file' || type === 'contiguous-file') && !isSparse;
  // The parser takes extended names as UTF-8, and the others as it is told to.
  return {
    name: pax?.path ? toByteString(pax.path) : name,
    kind: isFile ? 'file' : type === 'link' || type === 'symlink' ? type : 'other',
    target: pax?.linkpath ? toByteString(pax.linkpath) : (linkname ?? ''),
    offset: byteOffset,
    size,
  };
}

/** Lists all members but the folders. `onAdvance` is told of the bytes that each step passes. */
export async function listMembers(file: DataFile, onAdvance: (bytes: number) => void): Promise<Member[]> {
  checkIsTar(file);
  const members: Member[] = [];
  // The parser can only stream, so it is given these in place of the members' contents, which are never read.
  const filler = Buffer.alloc(2 ** 20);
  let [position, contentEnd] = [0, 0];
  let failure: unknown;
  let resume = () => {};
  // With no room to queue a chunk, the parser drains after each, and so has always seen the last header.
  const parser = extract({
    filenameEncoding: 'latin1',
    allowUnknownFormat: true,
    highWaterMark: 1,
  } as object);
  parser.on('drain', () => resume());
  parser.on('error', (error) => {
    failure = error;
    resume();
  });
  parser.on('entry', (header, content, next) => {
    const member = memberOf(header as ParsedHeader);
    if (header.type !== 'directory') members.push(member);
    contentEnd = member.offset + (header.type === 'directory' ? 0 : member.size);
    content.on('end', () => next()).resume();
  });

  while (position < file.size && contentEnd <= file.size && !failure) {
    if (position - contentEnd > MAX_PADDING_BYTES)
      throw new Error(`it has only zeros from byte ${contentEnd} on, as an unfinished download has`);
    const chunk =
      position < contentEnd
        ? filler.subarray(0, contentEnd - position)
        : readMember(file, { offset: position, size: READ_BYTES });
    if (chunk.length === 0) break;
    position += chunk.length;
    await new Promise<void>((resolve) => {
      resume = resolve;
      parser.write(chunk);
    });
    onAdvance(chunk.length);
  }
  parser.destroy();

  if (failure) {
    const where = contentEnd === 0 ? 'it is not a tar archive' : `it is damaged after byte ${contentEnd}`;
    throw new Error(where, { cause: failure });
  }
  // An archive that is cut between two members lacks only its closing block of zeros.
  const last = Math.floor(file.size / BLOCK_BYTES - 1) * BLOCK_BYTES;
  if (last < contentEnd || readMember(file, { offset: last, size: BLOCK_BYTES }).some(Boolean))
    throw new Error(`it is cut short at ${file.size} bytes`);
  return members;
}
