import { type DType, dtypes } from '#support';
import { byteLengthOf } from '../storage/fields.js';
import type { ArrayHeader, Storage, StoredArray } from '../storage/storage.js';
import { openArray } from './array.js';
import { type DataFile, mapArray } from './data-file.js';
import { checkPresent } from './header.js';
import { isIdx, parseIdx } from './idx.js';
import { isNpy, parseNpy } from './npy.js';
import { identify, identifyBinary } from './signatures.js';

/** An llm.c shard starts with 256 32-bit integers: a magic number, a version and the number of tokens. */
const LLM_C_HEADER_BYTES = 1024;

/** By magic number. The others are llm.c's models, tokenizers and evaluation sets. */
const LLM_C_FILES = new Map<number, { version: number; dtype: DType } | undefined>([
  [20240520, { version: 1, dtype: 'u16' }],
  [20240801, { version: 7, dtype: 'u32' }],
  [20240326, undefined],
  [20240328, undefined],
  [20240522, undefined],
]);

/** How to find the tokens in a file. */
export interface TokenFormat {
  dtype: DType;
  tensor: string | undefined;
  /** With this, the file is raw tokens from that byte on, whatever it looks like. */
  offset: number | undefined;
}

/** Opens a file as one run of tokens. A header is never taken for tokens, if it is of a known format. */
export function openTokens(file: DataFile, format: TokenFormat, storage: Storage): Promise<StoredArray> {
  const { dtype, tensor, offset } = format;
  if (offset !== undefined) return mapArray(file, rawTokens(dtype, offset, file.size), storage);
  return openArray(file, tensor, storage, async (head, size) => {
    if (isNpy(head)) return parseNpy(head);
    if (head.length >= 4 && LLM_C_FILES.has(head.readInt32LE())) return parseLlmC(head);
    // Text is a fine source of tokens of one byte.
    const kind = dtypes[dtype].bytes === 1 ? identifyBinary(head) : identify(head);
    if (kind)
      throw new Error(`it is ${kind}, not ${dtype} tokens; to read it as tokens anyway, give an offset`);
    return parseWholeIdx(head, await size()) ?? rawTokens(dtype, 0, await size());
  });
}

function rawTokens(dtype: DType, offset: number, size: number): ArrayHeader {
  if (offset > size) throw new Error(`the offset ${offset} is past the end at ${size}`);
  const { bytes } = dtypes[dtype];
  const length = (size - offset) / bytes;
  if (!Number.isInteger(length))
    throw new Error(`its ${size - offset} bytes do not divide into ${dtype} tokens of ${bytes} bytes`);
  return { dtype, shape: [length], bigEndian: false, columnMajor: false, offset };
}

function parseLlmC(head: Buffer): ArrayHeader {
  const shard = LLM_C_FILES.get(head.readInt32LE());
  if (!shard) throw new Error("it is one of llm.c's files, but not a shard of tokens");
  checkPresent('its llm.c header', LLM_C_HEADER_BYTES, head.length);
  const version = head.readInt32LE(4);
  if (version !== shard.version) throw new Error(`version ${version} of llm.c's shards is not supported`);
  const shape = [head.readUInt32LE(8)];
  return { dtype: shard.dtype, shape, bigEndian: false, columnMajor: false, offset: LLM_C_HEADER_BYTES };
}

/** Tokens can start as an IDX file does, so this takes only a header that accounts for every byte. */
function parseWholeIdx(head: Buffer, size: number): ArrayHeader | undefined {
  if (!isIdx(head)) return undefined;
  try {
    const header = parseIdx(head);
    return header.shape.length > 0 && header.offset + byteLengthOf(header) === size ? header : undefined;
  } catch {
    return undefined;
  }
}
