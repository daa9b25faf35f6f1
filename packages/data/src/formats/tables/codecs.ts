import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { compressors } from 'hyparquet-compressors';
import { decompressFrame } from 'lz4js';

/** Gives the `length` bytes that were compressed, in memory of their own. The caller checks that there are as many. */
export type Codec = (compressed: Uint8Array, length: number) => Uint8Array;

/** By Parquet's names. Node's own are faster than the library's. */
export const PARQUET_CODECS = {
  ...compressors,
  GZIP: (bytes, length) => new Uint8Array(gunzipSync(bytes, { maxOutputLength: length + 1 })),
  BROTLI: (bytes, length) => new Uint8Array(brotliDecompressSync(bytes, { maxOutputLength: length + 1 })),
} satisfies Record<string, Codec>;

/** By Arrow's numbers. */
export const ARROW_CODECS: readonly (Codec | undefined)[] = [
  (bytes, length) => {
    const target = new Uint8Array(length + 1);
    return target.subarray(0, decompressFrame(bytes, target));
  },
  compressors.ZSTD,
];
