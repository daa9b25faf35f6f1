import { addon, type IoThreads } from '#native';
import { type DType, isGpuError, type TypedArray } from '#support';
import { Column, range, rowsOf } from '../../storage/column.js';
import { Storage } from '../../storage/storage.js';

let sharedIoThreads: IoThreads | undefined;

/** Converts values by the rules of a gather. If one does not fit `to`, the result is the index of the first such. */
export async function convertValues(
  values: TypedArray,
  from: DType,
  to: DType,
): Promise<TypedArray | number> {
  if (from === to) return values;
  await using storage = new Storage();
  const region = await storage.copy(values, 'values');
  const array = {
    dtype: from,
    shape: [values.length],
    region,
    offset: 0,
    bigEndian: false,
    columnMajor: false,
  };
  const column = Column.over({ ...rowsOf(array), dtype: to }, [storage]);
  sharedIoThreads ??= addon().createIoThreads(1);
  const ioThreads = sharedIoThreads;
  const convertFirst = (count: number) =>
    column.read(ioThreads, range(values.length, 0, count)).catch((error) => {
      if (!isGpuError(error, 'BAD_DATA')) throw error;
    });

  const converted = await convertFirst(values.length);
  if (converted) return converted;
  let [fitting, failing] = [0, values.length];
  while (failing - fitting > 1) {
    const middle = Math.floor((fitting + failing) / 2);
    if (await convertFirst(middle)) fitting = middle;
    else failing = middle;
  }
  return fitting;
}
