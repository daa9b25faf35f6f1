import { parquetMetadata } from 'hyparquet';
import { show } from '#support';
import { pagesOf } from './parquet-pages.js';
import { metadataOf, parquetColumns } from './parquet-schema.js';
import { RowAssembler } from './parquet-values.js';
import { damaged, decoding, pairUp, readBytes, type TableFile, type TableReader } from './reader.js';
import { classesIn } from './schema.js';

const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';
/** The footer's size and the magic. */
const TAIL_BYTES = 8;

/** Reads Parquet, a page at a time. */
export function openParquet(file: TableFile): TableReader {
  const tail = readBytes(file, 'its footer', Math.max(MAGIC.length, file.size - TAIL_BYTES), TAIL_BYTES);
  const magic = tail.toString('latin1', 4);
  if (magic === ENCRYPTED_MAGIC) throw new Error('it is encrypted, which is not supported');
  if (magic !== MAGIC) throw new Error('it is truncated: it has no Parquet footer');
  const size = tail.readUInt32LE() + TAIL_BYTES;
  const footer = readBytes(file, 'its footer', file.size - size, size);
  const metadata = decoding('its footer', () => parquetMetadata(footer, { geoparquet: false }));
  const columns = decoding('its schema', () => parquetColumns(metadata));
  return {
    describe: () => ({
      columns: columns.map(({ chunk, element, itemLevels, valueLevel, ...column }) => column),
      rows: metadata.row_groups.reduce((rows, group) => rows + Number(group.num_rows), 0),
      isInferred: false,
      classes: classesIn(metadataOf(metadata, 'huggingface')),
    }),

    async read(plans, build) {
      const targets = pairUp(plans, columns).map(([plan, column]) => ({ column, builder: build(plan) }));
      let rows = 0;
      let done = 0;
      for (const group of metadata.row_groups) {
        rows += Number(group.num_rows);
        for (const { column, builder } of targets) {
          const name = `column ${show(column.name)}`;
          const { meta_data: chunk, crypto_metadata, file_path } = group.columns[column.chunk] ?? {};
          if (crypto_metadata) throw new Error(`${name} is encrypted, which is not supported`);
          if (file_path) throw new Error(`it is a summary, whose rows are in ${show(file_path)}`);
          if (!chunk) throw damaged(`${name} is missing from a row group`);
          const assembler = new RowAssembler(column, builder);
          for (const page of pagesOf(file, column, chunk)) {
            await assembler.add(page);
            done += page.storedBytes;
            file.advance(done);
          }
          assembler.endGroup();
          if (builder.rows !== rows)
            throw damaged(`${name} has ${builder.rows} rows where ${rows} are declared`);
        }
      }
    },
  };
}
