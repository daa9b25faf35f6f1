// What sharp does not read, or not as Pillow does.
import { decode } from 'bmp-ts';
import type { Pixels } from '#native';

/** Throws for a picture that has too many pixels. */
type CheckSize = (width: number, height: number) => void;

export function decodeBmp(file: Buffer, checkSize: CheckSize): Pixels {
  if (file.length < 54 || file.readUInt32LE(14) < 40) throw new Error('it is no BMP, or one of OS/2');
  const [width, height] = [file.readInt32LE(18), Math.abs(file.readInt32LE(22))];
  const [bits, compression] = [file.readUInt16LE(28), file.readUInt32LE(30)];
  // The library's pixels differ from Pillow's in these kinds.
  if (bits === 16 || (compression !== 0 && compression !== 3))
    throw new Error('it is a BMP that is compressed or of 16 bits, which is not supported');
  if (width < 1 || height < 1) throw new Error('it has no pixels');
  checkSize(width, height);
  if (file.readUInt32LE(10) + (width * bits * height) / 8 > file.length) throw new Error('it is cut short');
  const { data, palette } = decode(file, { toRGBA: true });
  // It draws an index past the end of the palette white.
  const lacksWhite = bits <= 8 && !palette.some(({ red, green, blue }) => (red & green & blue) === 255);
  for (let at = 0; lacksWhite && at < data.length; at += 4)
    if (data.readUIntLE(at, 3) === 0xffffff) throw new Error('it has a colour that its palette lacks');
  return { data, width, height, channels: 4 };
}

/** PBM, PGM and PPM, as text or as bytes. */
export function decodeNetpbm(file: Buffer, checkSize: CheckSize): Pixels {
  const text = file.toString('latin1', 0, 2 ** 28);
  const kind = Number(text[1]);
  const [isBitmap, isText, channels] = [kind % 3 === 1, kind <= 3, kind % 3 === 0 ? 3 : 1];
  const [number, digit] = [/(?:\s|#[^\r\n]*[\r\n])*(\d+)/y, /(?:\s|#[^\r\n]*[\r\n])*([01])/y];
  let at = 2;
  const next = (pattern: RegExp) => {
    pattern.lastIndex = at;
    const [, digits] = pattern.exec(text) ?? [];
    if (digits === undefined) throw new Error('it is cut short or damaged');
    at = pattern.lastIndex;
    return Number(digits);
  };
  const [width, height, most] = [next(number), next(number), isBitmap ? 1 : next(number)];
  if (width < 1 || height < 1 || most < 1 || most > 65535) throw new Error('its header is damaged');
  checkSize(width, height);
  const start = at + 1;
  const rowBytes = isBitmap ? Math.ceil(width / 8) : width * channels * (most > 255 ? 2 : 1);
  if (start + height * (isText ? width : rowBytes) > file.length) throw new Error('it is cut short');
  const valueAt = (i: number): number => {
    if (isText) return next(isBitmap ? digit : number);
    if (!isBitmap) return most > 255 ? file.readUInt16BE(start + 2 * i) : (file[start + i] as number);
    const column = i % width;
    return (
      ((file[start + Math.floor(i / width) * rowBytes + (column >> 3)] as number) >> (7 - (column & 7))) & 1
    );
  };
  const data = new Uint8Array(3 * width * height);
  for (let i = 0; i < channels * width * height; i++) {
    const level = Math.min(Math.round((255 * valueAt(i)) / most), 255);
    if (channels === 3) data[i] = level;
    else data.fill(isBitmap ? 255 - level : level, 3 * i, 3 * i + 3);
  }
  return { data, width, height, channels: 3 };
}

/** libvips makes black of what a GIF's first frame leaves transparent. Pillow gives it its colour in the palette. */
export function fillTransparentGif(file: Buffer, rgba: Uint8Array): void {
  const paletteBytes = (flags = 0) => (flags & 0x80 ? 6 << (flags & 7) : 0);
  let at = 13 + paletteBytes(file[10]);
  let index = 0;
  for (; file[at] === 0x21; at++) {
    if (file[at + 1] === 0xf9 && (file[at + 3] ?? 0) & 1) index = file[at + 6] ?? 0;
    for (at += 2; file[at]; ) at += 1 + (file[at] as number);
  }
  const [start, bytes] = paletteBytes(file[at + 9])
    ? [at + 10, paletteBytes(file[at + 9])]
    : [13, paletteBytes(file[10])];
  const colour = file.subarray(start, start + bytes).subarray(3 * index, 3 * index + 3);
  for (let pixel = 0; pixel < rgba.length; pixel += 4) if (rgba[pixel + 3] === 0) rgba.set(colour, pixel);
}

/** libvips fails on a TIFF whose orientation or unit of resolution is 0, as some scanners write. Pillow takes that for 1. */
export function mendTiff(file: Buffer): void {
  const view = new DataView(file.buffer, file.byteOffset, file.length);
  const word = (at: number) => (at + 2 <= file.length ? view.getUint16(at, file[0] === 0x49) : -1);
  if (word(2) !== 42 || file.length < 8) return;
  const directory = view.getUint32(4, file[0] === 0x49);
  for (let entry = 0, at = directory + 2; entry < word(directory); entry++, at += 12)
    if ((word(at) === 274 || word(at) === 296) && word(at + 2) === 3 && word(at + 8) === 0)
      view.setUint16(at + 8, 1, file[0] === 0x49);
}
