import { checkOptions, type DType, dtypes, isArrayOf, type TypedArray, wrongType } from '#support';
import type { Device } from '../device/device.js';
import type { DeviceBuffer } from './buffer.js';
import type { UploadOptions, WriteOptions } from './stream-options.js';

const DTYPES = Object.keys(dtypes) as DType[];

/** @internal Allocates a buffer for `values`, and has `write` fill it. If that is refused, the buffer is closed. */
export function upload(
  device: Device,
  values: TypedArray,
  options: UploadOptions | undefined,
  write: (buffer: DeviceBuffer, options: WriteOptions) => void,
): DeviceBuffer {
  const own = DTYPES.find((dtype) => isArrayOf(dtype, values));
  if (!own) throw wrongType('values', 'a typed array', values);
  const known = ['shape', 'dtype', 'borrow', 'waitFor'];
  const { dtype = own, shape = values.length, borrow, waitFor } = checkOptions('upload', options, known);
  const buffer = device.alloc(dtype, shape);
  try {
    write(buffer, { borrow, waitFor });
    return buffer;
  } catch (error) {
    buffer.close();
    throw error;
  }
}
