// Only the library's decoders are used, because its public readers hold a whole row group as JavaScript values. For one of
// 50 million tokens, parquetRead took 1,236 MiB and parquetScan 961, where reading by pages takes 140 and is faster.

import { crc32 } from 'node:zlib';
import type {
  ColumnMetaData,
  CompressionCodec,
  DecodedArray,
  Encoding,
  PageHeader,
  SchemaTree,
} from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage, readDataPage } from 'hyparquet/src/datapage.js';
import { readRleBitPackedHybrid } from 'hyparquet/src/encoding.js';
import { show } from '#support';
import { PARQUET_CODECS } from './codecs.js';
import type { ParquetColumn } from './parquet-schema.js';
import { damaged, decoding, readBytes, type TableFile, viewOf } from './reader.js';

/** A page's header is nearly always shorter. It is long only if its statistics hold long values. */
const HEADER_BYTES = 1024;
const MAX_HEADER_BYTES = 64 * 1024 * 1024;

/** The library unpacks wider numbers wrongly. */
const MAX_INDEX_BITS = 24;

/** A data page. It has an entry for each value, null and empty list. */
export interface Page {
  entries: number;
  /** The levels of each entry. They are empty if the column's are always 0. */
  definitionLevels: Int32Array;
  repetitionLevels: Int32Array;
  /** The values that are not null, or their indices in `dictionary`. */
  values: DecodedArray;
  dictionary: DecodedArray | undefined;
  /** Its size in the file. */
  storedBytes: number;
}

/** A data page's levels, and the bytes of its values. */
interface Parts extends Pick<Page, 'definitionLevels' | 'repetitionLevels'> {
  bytes: Uint8Array;
}

/** The data pages of a column in one row group. */
export function* pagesOf(file: TableFile, column: ParquetColumn, chunk: ColumnMetaData): Generator<Page> {
  const { codec, dictionary_page_offset: dictionaryStart, data_page_offset: dataStart } = chunk;
  const name = `column ${show(column.name)}`;
  const refusal = (what: string) => new Error(`${name} ${what}, which is not supported`);
  if (codec !== 'UNCOMPRESSED' && !(codec in PARQUET_CODECS)) throw refusal(`is compressed with ${codec}`);
  if (chunk.type !== column.element.type) throw damaged(`${name} is not of the type in its schema`);
  let position = Number(
    dictionaryStart && (dictionaryStart < dataStart || !dataStart) ? dictionaryStart : dataStart,
  );
  let dictionary: DecodedArray | undefined;

  for (let left = Number(chunk.num_values); left > 0; ) {
    const what = `the page of ${name} at byte ${position}`;
    const [header, start] = readHeader(file, what, position);
    const stored = readBytes(file, what, start, header.compressed_page_size);
    position = start + stored.length;
    if (header.crc !== undefined && header.crc >>> 0 !== crc32(stored))
      throw damaged(`${what} fails its checksum`);
    if (header.type === 'INDEX_PAGE') continue;
    if (header.dictionary_page_header) {
      const { num_values: count } = header.dictionary_page_header;
      dictionary = decoding(what, () => {
        const bytes = decompressPage(stored, header.uncompressed_page_size, codec, PARQUET_CODECS);
        return decodeValues(bytes, count, 'PLAIN', column);
      });
      continue;
    }

    const { data_page_header: first, data_page_header_v2: second } = header;
    const { num_values: entries = -1, encoding = 'PLAIN' } = first ?? second ?? {};
    if (!(entries >= 0 && entries <= left)) throw damaged(`${what} has more values than its column`);
    left -= entries;
    if (
      (column.valueLevel > 0 && first?.definition_level_encoding === 'BIT_PACKED') ||
      (column.itemLevels.length > 0 && first?.repetition_level_encoding === 'BIT_PACKED')
    )
      throw refusal('has the obsolete encoding BIT_PACKED');
    const { bytes, ...levels } = decoding(what, () => split(stored, header, entries, codec, column));
    const count = column.valueLevel > 0 ? countOf(levels.definitionLevels, column.valueLevel) : entries;
    const isIndexed = count > 0 && (encoding === 'PLAIN_DICTIONARY' || encoding === 'RLE_DICTIONARY');
    const [bits = 0] = bytes;
    if (isIndexed && !dictionary) throw damaged(`${what} has no dictionary`);
    if (isIndexed && bits > MAX_INDEX_BITS) throw refusal(`has dictionary indices of ${bits} bits`);
    const values = decoding(what, () =>
      isIndexed
        ? unpack({ view: viewOf(bytes), offset: 1 }, bits, count, bytes.length - 1)
        : decodeValues(bytes, count, encoding, column),
    );
    yield {
      entries,
      ...levels,
      values,
      dictionary: isIndexed ? dictionary : undefined,
      storedBytes: stored.length,
    };
  }
}

/** Gives a page's header, and where its content starts. */
function readHeader(file: TableFile, what: string, position: number): [PageHeader, number] {
  const most = Math.max(0, Math.min(file.size - position, MAX_HEADER_BYTES));
  for (let size = HEADER_BYTES; ; size *= 16) {
    const reader = { view: viewOf(readBytes(file, what, position, Math.min(size, most))), offset: 0 };
    try {
      return [decoding(what, () => parquetHeader(reader)), position + reader.offset];
    } catch (error) {
      if (size >= most) throw error;
    }
  }
}

/** The first version of pages compresses the levels with the values, and the second only the values. */
function split(
  stored: Uint8Array,
  header: PageHeader,
  entries: number,
  codec: CompressionCodec,
  column: ParquetColumn,
): Parts {
  const { data_page_header_v2: second, uncompressed_page_size: size } = header;
  const page = second ? stored : decompressPage(stored, size, codec, PARQUET_CODECS);
  const reader = { view: viewOf(page), offset: 0 };
  const levels = (highest: number, length: number | undefined) => {
    if (highest > 0) return unpack(reader, 32 - Math.clz32(highest), entries, length);
    reader.offset += length ?? 0;
    return new Int32Array();
  };
  const repetitionLevels = levels(column.itemLevels.length, second?.repetition_levels_byte_length);
  const definitionLevels = levels(column.valueLevel, second?.definition_levels_byte_length);
  const rest = page.subarray(reader.offset);
  const isCompressed = second && second.is_compressed !== false && size > reader.offset;
  const bytes = isCompressed ? decompressPage(rest, size - reader.offset, codec, PARQUET_CODECS) : rest;
  return { repetitionLevels, definitionLevels, bytes };
}

/**
 * Decodes runs and packed bits, which start with their length unless that is given. The library would put them in
 * a plain array, which a damaged run can grow until the process ends.
 */
function unpack(
  reader: { view: DataView; offset: number },
  bits: number,
  count: number,
  length?: number,
): Int32Array {
  const numbers = new Int32Array(count);
  if (bits > 0) readRleBitPackedHybrid(reader, bits, numbers, length);
  return numbers;
}

function countOf(levels: Int32Array, level: number): number {
  let count = 0;
  for (let i = 0; i < levels.length; i++) if (levels[i] === level) count++;
  return count;
}

function decodeValues(
  bytes: Uint8Array,
  count: number,
  encoding: Encoding,
  { element }: ParquetColumn,
): DecodedArray {
  if (count === 0) return [];
  if (encoding === 'RLE') {
    if (element.type !== 'BOOLEAN') throw new Error('only booleans are encoded as runs');
    return unpack({ view: viewOf(bytes), offset: 0 }, 1, count);
  }
  // With no path, the library takes the bytes as a page that has no levels.
  const decoder = { type: element.type, element, schemaPath: [] as SchemaTree[] } as Parameters<
    typeof readDataPage
  >[2];
  const header = {
    num_values: count,
    encoding,
    definition_level_encoding: 'RLE',
    repetition_level_encoding: 'RLE',
  } as const;
  return readDataPage(bytes, header, decoder).dataPage;
}
