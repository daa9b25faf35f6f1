import { basename } from 'node:path';
import { Device, type DeviceBuffer } from 'gpu-streams';
import { addon, type IoThreads } from '#native';
import {
  checkInteger,
  checkOptions,
  checkSignal,
  type DType,
  dtypes,
  inParallel,
  Resources,
  show,
  wrongType,
} from '#support';
import { Stager } from '../delivery/stager.js';
import { CHUNK_BYTES, Uploader } from '../delivery/uploader.js';
import type { Archive } from '../formats/archive.js';
import { isArchive, openArchive, openArray, parseArray } from '../formats/array.js';
import { type DataFile, namingFile, openDataFile } from '../formats/data-file.js';
import { wrongMagic } from '../formats/header.js';
import { isGzip } from '../formats/inflate.js';
import { isNpy } from '../formats/npy.js';
import type { FilePath, Paths } from '../formats/paths.js';
import { isIndex, readIndex } from '../formats/safetensors-index.js';
import { expandPaths } from '../sources/path-lists.js';
import { Column, defaultThreads, range, rowsOf } from '../storage/column.js';
import { allocateArray, elementCount, type HostArray } from '../storage/fields.js';
import { MAX_DECODED_BYTES, Storage, type StoredArray } from '../storage/storage.js';
import { noteStoredAs } from './stored-dtypes.js';

/** Enough to hide the round trips of small tensors. */
const TENSORS_AT_ONCE = 8;

/** A tensor in host memory. */
export interface HostTensor<D extends DType = DType> extends HostArray<D> {
  /** Tells `f16` and `bf16` from `u16`. */
  dtype: D;
  /** The file's name for a type of which `dtype` only holds the bits, such as `BOOL` or `F8_E4M3`. */
  storedAs?: string;
}

/** The options of {@link loadTensors}. */
export interface LoadTensorsOptions<On extends Device | undefined = Device | undefined> {
  /** Where the tensors go. Without one, they are typed arrays. */
  device?: On;
  /** Gives up, and frees what has been loaded. */
  signal?: AbortSignal;
  /** The most memory that one compressed or Fortran-order array may be decoded into. @default 4 GiB */
  maxDecodedBytes?: number;
}

/**
 * Loads every array of a safetensors file, of the shards that its index names, or of an .npz or .npy file. They pass
 * through a bounded amount of host memory. BOOL and FP8 load as `u8`, and `saveTensors` gives them their types back. A scalar
 * has the shape `[]`, and the array of a .npy file has that file's name.
 *
 * @param path - A file, a glob or a list of them.
 * @returns The tensors by name. The caller closes device buffers.
 * @throws GpuError `BAD_DATA`, with the file's name and the cause, or `OUT_OF_MEMORY`. Nothing then stays allocated.
 * @example
 * const weights = await loadTensors('model.safetensors.index.json', { device });
 */
export async function loadTensors<On extends Device | undefined = undefined>(
  path: Paths,
  options: LoadTensorsOptions<On> = {},
): Promise<Record<string, On extends Device ? DeviceBuffer : HostTensor>> {
  checkOptions('loadTensors', options, ['device', 'signal', 'maxDecodedBytes']);
  const loading = new Loading(options);
  try {
    for (const file of await expandPaths('path', path)) await loading.addFile(file);
    return Object.fromEntries(loading.tensors) as Record<string, never>;
  } catch (error) {
    loading.buffers[Symbol.dispose]();
    throw error;
  } finally {
    loading.stager?.[Symbol.dispose]();
  }
}

/** A file of one array, which is named after it. */
function asArchive(file: DataFile): Archive {
  const name = basename(file.path.toString()).replace(/(?<=.)(\.npy)?(\.gz)?$/i, '');
  return {
    names: [name],
    isCompressed: isGzip(file.head),
    has: (wanted) => wanted === name,
    open: (_, storage) => openArray(file, undefined, storage, parseArray),
  };
}

/** One call of {@link loadTensors}. */
class Loading {
  /** In the files' order. A name has its place from before its tensor arrives. */
  readonly tensors = new Map<string, DeviceBuffer | HostTensor | undefined>();
  readonly buffers = new Resources();
  readonly stager: Stager | undefined;
  readonly #uploader: Uploader | undefined;
  readonly #ioThreads: IoThreads = addon().createIoThreads(defaultThreads());
  readonly #signal: AbortSignal | undefined;
  readonly #maxDecodedBytes: number;

  constructor({ device, signal, maxDecodedBytes = MAX_DECODED_BYTES }: LoadTensorsOptions) {
    if (device !== undefined && !(device instanceof Device)) throw wrongType('device', 'a Device', device);
    this.#signal = checkSignal(signal);
    this.#maxDecodedBytes = checkInteger('maxDecodedBytes', maxDecodedBytes, 0);
    this.stager = device && new Stager(device, this.#ioThreads);
    this.#uploader = this.stager && new Uploader(this.stager, signal);
  }

  /** With `wanted`, the file is a shard of an index, which names its tensors. */
  async addFile(path: FilePath, wanted?: readonly string[]): Promise<void> {
    this.#signal?.throwIfAborted();
    const reading = <T>(read: () => Promise<T>) => namingFile(path, 'loadTensors', read);
    await using file = await reading(() => openDataFile(path));
    if (!wanted && !isArchive(file.head) && isIndex(file.head)) {
      for (const shard of await reading(() => readIndex(file))) await this.addFile(shard.path, shard.names);
      return;
    }
    const archive = await reading(() => this.#openArchive(file, wanted));
    await inParallel(
      (wanted ?? archive.names).values(),
      archive.isCompressed ? 1 : TENSORS_AT_ONCE,
      async (name) => {
        this.#signal?.throwIfAborted();
        await using storage = new Storage(this.#maxDecodedBytes);
        const array = await reading(async () => storage.toRowMajor(await archive.open(name, storage)));
        await array.verify?.();
        const loaded = await this.#load(array, storage);
        const storedAs = array.isBoolean ? 'BOOL' : array.foreignDType;
        if (storedAs)
          noteStoredAs('data' in loaded ? Object.assign(loaded, { storedAs }).data : loaded, storedAs);
        this.tensors.set(name, loaded);
      },
    );
  }

  async #openArchive(file: DataFile, wanted: readonly string[] | undefined): Promise<Archive> {
    const isOneArray = isNpy(file.head) || isGzip(file.head);
    if (!isOneArray && !isArchive(file.head))
      throw wrongMagic(
        file.head,
        'safetensors, its index, .npz or .npy',
        'openDataset reads other files of one array',
      );
    const archive = isOneArray ? asArchive(file) : await openArchive(file);
    for (const name of wanted ?? archive.names) {
      if (!archive.has(name)) throw new Error(`it has no tensor ${show(name)}, although its index says so`);
      if (this.tensors.has(name)) throw new Error(`an earlier file has a tensor ${show(name)} too`);
      this.tensors.set(name, undefined);
    }
    return archive;
  }

  async #load(array: StoredArray, storage: Storage): Promise<DeviceBuffer | HostTensor> {
    const { dtype, shape, region, offset } = array;
    const { bytes } = dtypes[dtype];
    const values = Column.over(rowsOf({ ...array, shape: [elementCount(shape)] }), [storage]);
    // Mapped pages that have been read would count as this process's memory.
    const evict = (first: number, count: number) =>
      addon().evictPages(region, offset + first * bytes, count * bytes);
    if (this.stager && this.#uploader) {
      const buffer = this.buffers.own(await this.stager.device.allocAsync(dtype, shape));
      await this.#uploader.upload(buffer, values, evict);
      return buffer;
    }
    const data = allocateArray(array);
    for (let first = 0; first < data.length; first += CHUNK_BYTES / bytes) {
      this.#signal?.throwIfAborted();
      const part = data.subarray(first, first + CHUNK_BYTES / bytes);
      await values.gather(this.#ioThreads, range(data.length, first, part.length), part);
      await evict(first, part.length);
    }
    return { dtype, shape, data };
  }
}
