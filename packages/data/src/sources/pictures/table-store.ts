import { show } from '#support';
import { type AnyFields, describeFields } from '../../storage/fields.js';
import { type ListColumn, rowOf } from '../../storage/list-column.js';
import type { PictureStore } from '../../storage/picture-column.js';
import type { Dataset } from '../dataset.js';
import { checkReadable } from '../meanings.js';

/** The pictures in a table's field of bytes. Hugging Face stores their paths beside `NAME.bytes`, in `NAME.path`. */
export function tableStore(table: Dataset<AnyFields>, column: string | undefined): PictureStore {
  const { fields } = table;
  const candidates = Object.keys(fields).filter((name) => fields[name]?.dtype === 'bytes');
  const [name, ...others] = candidates.filter(
    (each) => !column || each === column || each === `${column}.bytes`,
  );
  if (name === undefined || others.length > 0) {
    for (const wanted of [column ?? 'image', `${column ?? 'image'}.bytes`])
      checkReadable(table.meanings, wanted);
    const which = column ? ` named ${show(column)}` : ', or the option column';
    throw new TypeError(
      `openImages needs one field of bytes${which}, but the data set has ${describeFields(fields)}`,
    );
  }
  const length = table.anyColumn.storedRows;
  const stored = (field: string) =>
    table.columns[field]?.view({ length, maps: [] }, table.owners) as ListColumn;
  const sibling = name.replace(/\.bytes$/, '.path');
  const [files, names] = [stored(name), fields[sibling]?.dtype === 'string' ? stored(sibling) : undefined];

  const paths: PictureStore['paths'] = async (ioThreads, rows) => {
    const joined = await names?.read(ioThreads, rows);
    return Array.from({ length: rows.count }, (_, row) =>
      names && joined ? (rowOf(names.field, joined, row) as string) : '',
    );
  };
  return {
    length,
    paths,
    async read(ioThreads, rows) {
      const [found, { values, offsets }] = await Promise.all([
        paths(ioThreads, rows),
        files.read(ioThreads, rows),
      ]);
      return found.map((path, row) => ({
        path,
        picture: values.subarray(offsets[row], offsets[row + 1]) as Uint8Array,
      }));
    },
  };
}
