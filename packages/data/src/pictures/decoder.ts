import type { Room, Rows } from '../sources/source.js';
import type { Stored } from './shelf.js';

/** One batch of pictures to decode. */
export interface Pictures extends Stored {
  /** Each picture's index in the source. With `key`, it gives the picture's random numbers. */
  indices: ArrayLike<number>;
  key: bigint;
  /** The most rows that a batch of this epoch has. */
  capacity: number;
  /** Aborts when the epoch ends. */
  signal: AbortSignal;
  /** What to call a picture in an error. */
  nameOf(row: number): string;
}

/** A batch whose pictures have each been decoded or found to be broken. */
export interface Decoded extends Disposable {
  /** Why each broken picture is, by its row. */
  readonly failures: ReadonlyMap<number, string>;
  /** The field `image`: the pictures of the rows in `kept`, and then zeros up to `size`. It is valid until disposal. */
  rows(kept: readonly number[], size: number): Promise<Rows>;
}

/** Makes samples of pictures. */
export interface Decoder {
  /** Rejects only for what is not the fault of a picture. */
  decode(pictures: Pictures, room: Room): Promise<Decoded>;
  /** Only once no batch is being decoded. */
  close(): Promise<void>;
}
