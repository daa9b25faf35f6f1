import type { IoThreads } from './gather.js';

/**
 * What a file's bytes say about it, without decoding. A `plain` JPEG is a baseline one in grey or YCbCr, which nvJPEG
 * decodes as libjpeg does. `cutShort` and `damaged` are JPEGs that would be plain if they were whole.
 */
export const JpegKind = { other: 0, plain: 1, cutShort: 2, damaged: 3 } as const;

/**
 * Where the numbers of one file's survey are. All but `kind` are only for a plain JPEG. `orientation` is EXIF's number,
 * and `across` by `down` pixels share one sample of colour.
 */
export const SURVEY = {
  kind: 0,
  width: 1,
  height: 2,
  orientation: 3,
  across: 4,
  down: 5,
  length: 6,
} as const;

/**
 * Five numbers for each of some files: the offset and size of some bytes, where they go in memory, and unless those are 0
 * the inode and time that the file must have.
 */
type Places = Float64Array;

/** A path or a descriptor. Without one, the bytes are in their place already. */
type Files = readonly (Uint8Array | string | number | undefined)[];

/** Rows of pixels whose first three channels are red, green and blue. */
export interface Pixels {
  data: Uint8Array;
  width: number;
  height: number;
  channels: number;
}

/** How one axis of a picture becomes that of a sample. */
export interface Axis {
  /** The first of the pixels that may be read, and how many those are. */
  first: number;
  count: number;
  /** The centre of the sample's pixel `i` lies `origin + (i + 0.5) * step` pixels after the start of `first`. */
  origin: number;
  step: number;
  /** The sample's pixels from `begin` up to `end` show the picture, and the others the background. */
  begin: number;
  end: number;
}

/** The form of a picture as a sample. */
export interface PictureForm {
  width: number;
  height: number;
  channels: 1 | 3;
  /** Whether the channels come first. */
  isPlanar: boolean;
  /** Whether the filter is bicubic, and not bilinear. */
  isCubic: boolean;
  /** The levels of red, green and blue, from the lowest byte up. */
  background: number;
  /** For each channel, the values of its 256 levels. */
  levels: Uint8Array | Uint16Array | Float32Array;
}

/** The part of the addon that cpp/pictures implements. */
export interface PicturesAddon {
  /** Gives 0 for anything but a regular file. */
  fileSizes(ioThreads: IoThreads, files: readonly (Uint8Array | string)[]): Promise<Float64Array>;
  /** Reads ranges, and surveys each as a picture. One that cannot be read is of the kind `other`. `target` is as for `gatherRows`. */
  readPictures(
    ioThreads: IoThreads,
    files: Files,
    places: Places,
    target: ArrayBufferView,
    targetBytes: number,
  ): Promise<Int32Array>;
  /** Only reads them, and rejects unless all can be read. */
  readRanges(
    ioThreads: IoThreads,
    files: Files,
    places: Places,
    target: ArrayBufferView,
    targetBytes: number,
  ): Promise<void>;
  /** Copies arrays to addresses in host memory before it returns, since JavaScript could detach them later. */
  placeArrays(arrays: readonly Uint8Array[], addresses: readonly number[], threads: number): void;
  surveyPlaced(address: number, size: number): Int32Array;
  surveyPicture(bytes: Uint8Array): Int32Array;
  /** Decodes a JPEG in colour with the libvips that sharp has loaded. False if it is grey, or libvips warns of anything. */
  decodePlainJpeg(jpeg: Uint8Array, width: number, height: number, pixels: Uint8Array): boolean;
  /** Crops, resizes, normalises and lays out one picture, whose first three channels are red, green and blue. */
  resamplePicture(picture: Pixels, x: Axis, y: Axis, form: PictureForm, target: Uint8Array): void;
  /** The nearest f16, or bf16. */
  shortFloatBits(value: number, isBrainFloat: boolean): number;

  /** Opens the first of these files that loads, or rejects with `UNSUPPORTED`. */
  findNvjpeg(libraries: readonly string[]): Promise<{ path: string; version: string }>;
  /** One of nvJPEG's back ends, which lasts as long as the device. `UNSUPPORTED` if the card does not have it. */
  openJpegEngine(device: number, libraries: readonly string[], isHardware: boolean): Promise<number>;
  /** The working memory of calls, whose work must end before its release, and on the hybrid back end before the next call. */
  createJpegState(engine: number): number;
  releaseJpegState(state: number): Promise<void>;
  /**
   * Enqueues the decoding of plain JPEGs, each given by its address, its size, the address of its pixels and their pitch.
   * Resolves with nvJPEG's status, which is not 0 if it refuses any of them. `slow` shuts the driver's gates meanwhile.
   */
  decodeJpegs(state: number, stream: bigint, pictures: Float64Array, slow: boolean): Promise<number>;

  /** A new, empty file in memory, which is closed with this thread at the latest. */
  createMemoryFile(): { id: number; fd: number };
  closeMemoryFile(id: number): void;
  /** Starts a program with `shared` as its descriptor 3. Resolves with a socket, whose other end is its descriptor 4. */
  startProcess(command: readonly string[], environment: readonly string[], shared: number): Promise<number>;
  /** Keeps this process to one of the cores that it may use, counted round and round. */
  keepProcessToCore(number: number): void;
}
