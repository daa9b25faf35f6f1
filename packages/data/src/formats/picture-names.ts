// Which files count as pictures, by their names alone.

import { isUtf8 } from 'node:buffer';
import type { FilePath } from './paths.js';

/** A name with one character for each of its bytes. It need not be UTF-8, and it sorts as Python sorts names. */
export type ByteString = string;

export function toByteString(path: FilePath): ByteString {
  return Buffer.from(path).toString('latin1');
}

export function toFilePath(name: ByteString): FilePath {
  if (!/[\x80-\xff]/.test(name)) return name;
  const bytes = Buffer.from(name, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

export const DECODED_EXTENSIONS = 'jpg jpeg jpe jfif png webp tif tiff gif avif bmp pbm pgm pnm ppm'.split(
  ' ',
);

/** These are listed too, so that each fails by its name, where otherwise it would be left out unnoticed. */
const OTHER_EXTENSIONS = 'heic heif jxl jp2 tga'.split(' ');

const PICTURE = new RegExp(`\\.(?:${[...DECODED_EXTENSIONS, ...OTHER_EXTENSIONS].join('|')})$`, 'i');

/** Hidden names, and the folders that macOS, Windows, Linux, Python and Synology's servers leave among people's files. */
const STRAY =
  /(?:^|\/)(?:\.(?!\.?\/)|(?:__MACOSX|\$RECYCLE\.BIN|System Volume Information|lost\+found|__pycache__|@eaDir)(?:\/|$))/;

export function isPictureName(name: string): boolean {
  return PICTURE.test(name);
}

/** Compressed shards count, so that they are refused with the remedy. */
export function isShardName(name: string): boolean {
  return /\.(?:tar(?:\.(?:gz|xz|bz2|zstd?|lz4))?|tgz)$/i.test(name);
}

/** Whether any part of a relative path is hidden or is a system's own. */
export function isStray(path: string): boolean {
  return STRAY.test(path);
}
