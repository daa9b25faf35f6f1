import { Endianness } from '@uwdata/flechette';
import { isDType } from '#support';
import { batchesOf } from './arrow-arrays.js';
import { type Messages, openMessages } from './arrow-messages.js';
import { locate } from './arrow-places.js';
import { arrowColumns } from './arrow-schema.js';
import { copierOf } from './arrow-values.js';
import { decoding, pairUp, type TableFile, type TableReader } from './reader.js';
import { classesIn } from './schema.js';

/** How many rows of single numbers are copied at once. Other rows go one at a time, since they may be large. */
const SCALAR_ROWS = 16 * 1024;

/** Reads Arrow IPC, as a file or as a stream. */
export function openArrow(file: TableFile): TableReader {
  const messages = openMessages(file);
  const { schema } = messages;
  if (schema.endianness !== Endianness.Little) throw new Error('it is big-endian, which is not supported');
  const columns = decoding('its schema', () => arrowColumns(schema.fields));
  return {
    describe: () => ({
      columns: columns.map(({ members, ...column }) => column),
      rows: rowsIn(messages),
      isInferred: false,
      classes: classesIn(schema.metadata?.get('huggingface')),
    }),

    locate: (plans) => locate(file, batchesOf(file, schema, messages), pairUp(plans, columns)),

    async read(plans, build) {
      const targets = pairUp(plans, columns).map(([plan, column]) => ({ ...column, builder: build(plan) }));
      for (const batch of batchesOf(file, schema, messages)) {
        for (const { members, item, shape, builder } of targets) {
          const copy = copierOf(batch, members, builder);
          const step = shape.length === 0 && isDType(item) ? SCALAR_ROWS : 1;
          for (let row = 0; row < batch.length; row += step) {
            copy(row, Math.min(row + step, batch.length));
            if (builder.isFull) await builder.flush();
          }
        }
        file.advance(batch.end);
      }
    },
  };
}

function rowsIn(messages: Messages): number {
  let rows = 0;
  for (const { batch } of messages) rows += batch?.length ?? 0;
  return rows;
}
