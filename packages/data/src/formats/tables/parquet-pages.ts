// The library's own reader holds a whole row group as JavaScript values, so only its page decoders are used.

import { crc32 } from 'node:zlib';
import type { ColumnMetaData, DecodedArray, PageHeader, SchemaTree } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { show } from '#support';
import { PARQUET_CODECS } from './codecs.js';
import type { ParquetColumn } from './parquet-schema.js';
import { damaged, decoding, readBytes, type TableFile, viewOf } from './reader.js';

/** A page's header is nearly always shorter. It is long only if its statistics hold long values. */
const HEADER_BYTES = 1024;
const MAX_HEADER_BYTES = 64 * 1024 * 1024;

/** The library unpacks indices of up to 24 bits correctly. */
const MAX_DICTIONARY_LENGTH = 2 ** 24;

/** A data page. It has an entry for each value, null and empty list. */
export interface Page {
  entries: number;
  /** The levels of each entry. They are empty if the column's are always 0. */
  definitionLevels: ArrayLike<number>;
  repetitionLevels: ArrayLike<number>;
  /** The values that are not null, or their indices in `dictionary`. */
  values: DecodedArray;
  dictionary: DecodedArray | undefined;
  /** Its size in the file. */
  storedBytes: number;
}

/** The data pages of a column in one row group. */
export function* pagesOf(file: TableFile, column: ParquetColumn, chunk: ColumnMetaData): Generator<Page> {
  const { codec, type, dictionary_page_offset: dictionaryStart, data_page_offset: dataStart } = chunk;
  const { element } = column.path.at(-1) as SchemaTree;
  const refusal = (what: string) => new Error(`column ${show(column.name)} ${what}, which is not supported`);
  if (codec !== 'UNCOMPRESSED' && !(codec in PARQUET_CODECS)) throw refusal(`is compressed with ${codec}`);
  if (type !== element.type) throw damaged(`column ${show(column.name)} is not of the type in its schema`);
  const decoder = { type, element, schemaPath: column.path, codec, compressors: PARQUET_CODECS };
  let position = Number(
    dictionaryStart && (dictionaryStart < dataStart || !dataStart) ? dictionaryStart : dataStart,
  );
  let dictionary: DecodedArray | undefined;

  for (let left = Number(chunk.num_values); left > 0; ) {
    const what = `the page of column ${show(column.name)} at byte ${position}`;
    const [header, start] = readHeader(file, what, position);
    const stored = readBytes(file, what, start, header.compressed_page_size);
    position = start + stored.length;
    if (header.crc !== undefined && header.crc >>> 0 !== crc32(stored))
      throw damaged(`${what} fails its checksum`);
    const unpack = () => decompressPage(stored, header.uncompressed_page_size, codec, PARQUET_CODECS);

    if (header.type === 'INDEX_PAGE') continue;
    if (header.dictionary_page_header) {
      const length = header.dictionary_page_header.num_values;
      if (length > MAX_DICTIONARY_LENGTH) throw refusal(`has a dictionary of ${length} values`);
      dictionary = decoding(what, () =>
        readPlain({ view: viewOf(unpack()), offset: 0 }, type, length, element.type_length),
      );
      continue;
    }
    const { data_page_header: first, data_page_header_v2: second } = header;
    const { num_values: entries = -1, encoding } = first ?? second ?? {};
    if (!(entries >= 0 && entries <= left)) throw damaged(`${what} has more values than its column`);
    const isPacked = (levels: string | undefined, maxLevel: number) =>
      maxLevel > 0 && levels === 'BIT_PACKED';
    if (
      isPacked(first?.definition_level_encoding, column.valueLevel) ||
      isPacked(first?.repetition_level_encoding, column.itemLevels.length)
    )
      throw refusal('has the obsolete encoding BIT_PACKED');
    const isIndexed = encoding === 'PLAIN_DICTIONARY' || encoding === 'RLE_DICTIONARY';
    if (isIndexed ? !dictionary : encoding === 'RLE' && type !== 'BOOLEAN')
      throw damaged(`${what} has an encoding that does not fit it`);
    const { dataPage: values, ...levels } = decoding(what, () =>
      first
        ? readDataPage(unpack(), first, decoder as Decoder)
        : readDataPageV2(stored, header, decoder as Decoder),
    );
    left -= entries;
    yield {
      entries,
      ...levels,
      values,
      dictionary: isIndexed ? dictionary : undefined,
      storedBytes: stored.length,
    };
  }
}

type Decoder = Parameters<typeof readDataPage>[2];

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
