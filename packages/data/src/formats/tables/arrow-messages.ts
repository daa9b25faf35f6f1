// The framing of Arrow IPC. The library's own reader needs a whole file in memory, so only its decoders are used.

import type { DictionaryBatch, RecordBatch, Schema, Version_ } from '@uwdata/flechette';
import { decodeBlocks } from '@uwdata/flechette/src/decode/block.js';
import { decodeDictionaryBatch } from '@uwdata/flechette/src/decode/dictionary-batch.js';
import { decodeRecordBatch } from '@uwdata/flechette/src/decode/record-batch.js';
import { decodeSchema } from '@uwdata/flechette/src/decode/schema.js';
import { readInt16, readInt64, readObject, readOffset, readUint8 } from '@uwdata/flechette/src/util/read.js';
import type { DataFile } from '../data-file.js';
import { checkPresent } from '../header.js';
import { damaged, decoding, readBytes } from './reader.js';

const MAGIC = 'ARROW1';
const CONTINUATION = -1;
const [SCHEMA, DICTIONARY_BATCH, RECORD_BATCH] = [1, 2, 3];

/** A message's description, and where its body lies in the file. */
export interface Message {
  schema?: Schema;
  dictionary?: DictionaryBatch;
  batch?: RecordBatch;
  start: number;
  end: number;
}

/** An Arrow file or stream. */
export interface Messages {
  schema: Schema;
  /** The batches, each after the dictionaries that it uses. */
  [Symbol.iterator](): Iterator<Message>;
}

export function openMessages(file: DataFile): Messages {
  return file.head.toString('latin1', 0, MAGIC.length) === MAGIC ? openFile(file) : openStream(file);
}

/** The schema that Parquet files carry as a message in base64. */
export function decodeSchemaMessage(message: Buffer): Schema | undefined {
  return decodeMessage(message.subarray(message.readInt32LE(0) === CONTINUATION ? 8 : 4), 0).schema;
}

function openStream(file: DataFile): Messages {
  const first = readMessage(file, 0);
  if (typeof first === 'number' || !first.schema) throw damaged('it does not start with a schema');
  return {
    schema: first.schema,
    *[Symbol.iterator]() {
      for (let position = first.end; position < file.size; ) {
        const message = readMessage(file, position);
        if (typeof message === 'number') {
          if (message < file.size)
            throw damaged(`more bytes follow the end of its stream, at byte ${message}`);
          return;
        }
        yield message;
        position = message.end;
      }
    },
  };
}

function openFile(file: DataFile): Messages {
  const footerEnd = file.size - 4 - MAGIC.length;
  const tail = readBytes(file, 'its footer', footerEnd, file.size - footerEnd);
  if (tail.toString('latin1', 4) !== MAGIC) throw new Error('it is truncated: it has no Arrow footer');
  const size = tail.readInt32LE(0);
  const footer = guarded(readBytes(file, 'its footer', footerEnd - size, size));
  const { schema, blocks } = decoding('its footer', () => {
    const get = readObject(footer, 0);
    const version = get(4, readInt16, 0) as Version_;
    return {
      schema: decodeSchema(footer, get(6, readOffset, -1), version),
      blocks: [...get(8, decodeBlocks, []), ...get(10, decodeBlocks, [])],
    };
  });
  return {
    schema,
    *[Symbol.iterator]() {
      for (const { offset } of blocks) {
        const message = readMessage(file, offset);
        if (typeof message === 'number') throw damaged(`there is no batch at byte ${offset}`);
        yield message;
      }
    },
  };
}

/** The message at `position`, or else the position after the end marker that is there. */
function readMessage(file: DataFile, position: number): Message | number {
  let at = position + 4;
  let size = readBytes(file, 'a message', position, 4).readInt32LE();
  if (size === CONTINUATION) {
    size = readBytes(file, 'a message', at, 4).readInt32LE();
    at += 4;
  }
  if (size === 0) return at;
  const bytes = readBytes(file, 'a message', at, size);
  const message = decoding(`the message at byte ${position}`, () => decodeMessage(bytes, at + size));
  checkPresent('a batch', message.end, file.size);
  return message;
}

function decodeMessage(message: Uint8Array, start: number): Message {
  const bytes = guarded(message);
  const get = readObject(bytes, 0);
  const version = get(4, readInt16, 0) as Version_;
  const header = get(8, readOffset, -1);
  const end = start + get(10, readInt64, 0);
  if (end < start) throw new Error('its size is negative');
  const type = get(6, readUint8, 0);
  if (type === SCHEMA) return { start, end, schema: decodeSchema(bytes, header, version) };
  if (type === DICTIONARY_BATCH)
    return { start, end, dictionary: decodeDictionaryBatch(bytes, header, version) };
  if (type === RECORD_BATCH) return { start, end, batch: decodeRecordBatch(bytes, header, version) };
  throw new Error('it is no part of a table');
}

/** The decoders take bytes past the end as zeros, so a damaged count would have them fill the memory. */
function guarded(bytes: Uint8Array): Uint8Array {
  const subarray = bytes.subarray.bind(bytes);
  return new Proxy(bytes, {
    get(_, key) {
      const value = key === 'subarray' ? subarray : Reflect.get(bytes, key);
      if (value === undefined) throw new Error('an offset is out of range');
      return value;
    },
  });
}
