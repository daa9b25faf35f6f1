import { types } from 'node:util';
import { DeviceBuffer } from 'gpu-streams';
import {
  checkKeys,
  checkOptions,
  checkSignal,
  checkString,
  closedError,
  type DType,
  dtypes,
  inParallel,
  isObject,
  show,
  steps,
  type TypedArray,
  wrongType,
} from '#support';
import { CHUNK_BYTES } from '../delivery/uploader.js';
import { checkPath, type Path } from '../formats/paths.js';
import { METADATA, planSafetensors } from '../formats/safetensors.js';
import { checkHostArray } from '../sources/host-array.js';
import { byteLengthOf, bytesOf, type Field, mapValues, sum } from '../storage/fields.js';
import { PendingFile } from './pending-file.js';
import { storedAsOf } from './stored-dtypes.js';

/**
 * A tensor to save. A bare typed array has one axis, and `dtype` tells `f16` and `bf16` from `u16`.
 * `storedAs` is `BOOL`, or a kind of FP8 such as `F8_E4M3`, for bytes. By default it is what `loadTensors` found them to be.
 */
export type SavedTensor =
  | DeviceBuffer
  | TypedArray
  | { data: TypedArray; shape?: readonly number[]; dtype?: DType; storedAs?: string };

/** The options of {@link saveTensors}. */
export interface SaveTensorsOptions {
  /** Text to keep in the file's header. Hugging Face's libraries look there for `{ format: 'pt' }`. */
  metadata?: Readonly<Record<string, string>>;
  /** Gives up, and leaves the path as it was. */
  signal?: AbortSignal;
}

type Tensor = Field & { data: DeviceBuffer | TypedArray; storedAs?: string | undefined };

/**
 * Writes tensors to a safetensors file. The path gets the whole file or stays as it was, even if the process is
 * killed. Work that is already queued on a device buffer is waited for; leave the tensors alone until this settles.
 *
 * @param tensors - Device buffers and typed arrays, by name.
 * @throws GpuError `BAD_DATA`, with the cause, if the file cannot be written. TypeError for a path of another format.
 * @example
 * await saveTensors('model.safetensors', { weight, bias: { data: bias, shape: [10] } });
 */
export async function saveTensors(
  path: Path,
  tensors: Readonly<Record<string, SavedTensor>>,
  options: SaveTensorsOptions = {},
): Promise<void> {
  const target = checkPath('path', path);
  if (/\.(np[yz]|pth?|json)$/i.test(target.toString()))
    throw new TypeError(`saveTensors writes safetensors, which ${show(target.toString())} is not a name for`);
  checkOptions('saveTensors', options, ['metadata', 'signal']);
  const signal = checkSignal(options.signal);
  const metadata =
    options.metadata === undefined
      ? undefined
      : mapValues(checkRecord('metadata', options.metadata), (text, key) =>
          checkString(`metadata.${key}`, text),
        );
  const checked = Object.entries(
    mapValues(checkRecord('tensors', tensors), (tensor, name) =>
      withStoredAs(checkTensor(tensor, name), Object(tensor).storedAs, name),
    ),
  );
  const { header, places } = planSafetensors(checked, metadata);
  signal?.throwIfAborted();

  await using file = await PendingFile.create(target, 'saveTensors');
  function* chunks() {
    for (const { tensor, position } of places) {
      const { bytes } = dtypes[tensor.dtype];
      for (const start of steps(byteLengthOf(tensor), CHUNK_BYTES)) {
        const end = Math.min(start + CHUNK_BYTES, byteLengthOf(tensor));
        yield {
          values: tensor.data.subarray(start / bytes, end / bytes),
          position: position + start,
          size: end - start,
        };
      }
    }
  }
  // One chunk comes from the device while another goes to the file.
  await inParallel(chunks(), 2, async ({ values, position, size }) => {
    signal?.throwIfAborted();
    const bytes = bytesOf(await toHost(values));
    if (bytes.length !== size)
      throw new TypeError('A typed array was detached or shrunk while it was being saved');
    await file.write(position, bytes);
  });
  signal?.throwIfAborted();
  await file.commit(header, header.length + sum(places.map(({ tensor }) => byteLengthOf(tensor))));
}

/** @internal The read is queued during the call, on a stream of its own, so it waits only for the buffer's writers. */
export async function toHost(values: DeviceBuffer | TypedArray): Promise<TypedArray> {
  if (!(values instanceof DeviceBuffer)) return values;
  using stream = values.device.createStream({ name: 'save' });
  return await stream.read(values);
}

function checkRecord(name: string, value: unknown): Record<string, unknown> {
  if (!isObject(value) || Symbol.iterator in value || value instanceof DeviceBuffer || types.isPromise(value))
    throw wrongType(name, 'a plain object', value);
  return value;
}

/** A view of another dtype is saved as that dtype. */
function withStoredAs(tensor: Tensor, given: unknown, name: string): Tensor {
  const storedAs =
    given ?? (tensor.dtype === 'u8' || tensor.dtype === 'u16' ? storedAsOf(tensor.data) : undefined);
  if (storedAs === undefined || storedAs === tensor.dtype.toUpperCase()) return tensor;
  if (tensor.dtype === 'u8' && typeof storedAs === 'string' && /^(BOOL|F8_\w+)$/.test(storedAs))
    return { ...tensor, storedAs };
  throw new TypeError(
    `Tensor ${show(name)} is ${show(storedAs)} held as ${tensor.dtype}, for which safetensors has no type. Give its storedAs, such as 'F8_E4M3' for bytes, or '${tensor.dtype.toUpperCase()}'`,
  );
}

function checkTensor(tensor: unknown, name: string): Tensor {
  // The header is UTF-8, which has no form for half of a surrogate pair.
  if (name === METADATA || /\p{Cs}/u.test(name))
    throw new RangeError(`A tensor cannot be named ${show(name)}`);
  if (tensor instanceof DeviceBuffer) {
    if (tensor.closed) throw closedError(`buffer of tensor ${show(name)}`);
    return { dtype: tensor.dtype, shape: tensor.shape, data: tensor };
  }
  if (types.isTypedArray(tensor)) return checkHostArray(name, { data: tensor });
  if (!isObject(tensor) || Array.isArray(tensor))
    throw wrongType(`tensor ${show(name)}`, 'a DeviceBuffer, a typed array or { data, shape }', tensor);
  checkKeys(`tensor ${show(name)}`, tensor, ['data', 'shape', 'dtype', 'storedAs']);
  return checkHostArray(name, tensor);
}
