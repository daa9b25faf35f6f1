// What every way of decoding is given, and must do.
import type { Device, DeviceBuffer, Stream, TypedArray } from 'gpu-streams';
import type { IoThreads } from '#native';
import type { Recipe } from './options.js';

/** Pixels that need no decoding, such as a video's. Rows follow each other with no gap. */
export interface Frame {
  /** `height * width * channels` levels. */
  data: Uint8Array | Uint8ClampedArray;
  /** Pixels in a row. */
  width: number;
  /** The number of rows. */
  height: number;
  /** Grey; red, green and blue; or those and a fourth that is ignored. */
  channels: 1 | 3 | 4;
}

/** A picture's file, or its part of an archive. */
export interface PictureFile {
  path: string | Buffer;
  /** The inode and time say which archive the offset is good for. */
  part?: { offset: number; size: number; ino: number; mtimeMs: number } | undefined;
}

export type EncodedPicture = Uint8Array | PictureFile;

export type DecoderName = 'hardware' | 'hybrid' | 'sharp';

/** One picture on its way into a batch. A back end that takes it sets either `decoded` or `fault`. */
export interface DecodeItem<Picture = EncodedPicture | Frame> {
  readonly picture: Picture;
  /** Its row of the target. */
  readonly row: number;
  /** With the batch's key, this gives its random crop. */
  readonly index: number;
  /** What to call it in an error. */
  name(): string;
  /** Its size when upright. */
  decoded?: { width: number; height: number } | undefined;
  /** What decoded it. A frame has none. */
  decoder?: DecoderName | undefined;
  /** Why it is broken. */
  fault?: string;
}

export interface DeviceTarget {
  buffer: DeviceBuffer;
  stream: Stream;
}

/** What the pictures of one call share. */
export interface Batch<Target = DeviceTarget | TypedArray> {
  recipe: Recipe;
  target: Target;
  key: bigint;
  /** Once it has aborted, no more is written to the target. */
  signal: AbortSignal | undefined;
}

export interface BackendSettings {
  /** Without one, targets are typed arrays. */
  device: Device | undefined;
  ioThreads: IoThreads;
  /** The most processes that run sharp. */
  processes: number;
  /** Whether all that would hold up the device's other streams is done by `prepare`, and so never by `decode`. */
  warmsUp: boolean;
}

/** One way to make samples of pictures. */
export interface Backend {
  /** Does the slow first work for a recipe. */
  prepare?(recipe: Recipe): Promise<void>;
  /**
   * Writes the rows of those items that it can, or queues that, and leaves the others as they are for the next back end.
   * It rejects only for what is no picture's fault.
   */
  decode(items: readonly DecodeItem[], batch: Batch): Promise<void>;
  close?(): Promise<void>;
}

export const isFrame = (picture: EncodedPicture | Frame): picture is Frame => 'channels' in picture;
export const isFile = (picture: EncodedPicture | Frame): picture is PictureFile => 'path' in picture;
