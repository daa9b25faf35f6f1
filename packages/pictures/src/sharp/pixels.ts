// Decodes a picture as Pillow gives it after `exif_transpose` and `convert('RGB')`, or refuses it.
import type sharp from 'sharp';
import { addon, JpegKind, type Pixels } from '#native';
import { messageOf } from '#support';
import { decodeBmp, decodeNetpbm, fillTransparentGif, mendTiff } from './formats.js';
import { orientationBesideExif } from './orientation.js';

type Sharp = typeof sharp;

/** Warnings about what some cameras and editors write, which does no harm to the pixels. */
const HARMLESS =
  /extraneous bytes before marker|Invalid SOS parameters|unknown JFIF revision|bad ICC marker|iCCP|Unknown field with tag|incorrect count for field|IFD looping|Ignoring extra entries|ExtraSamples|Bogus "StripByteCounts"|not sorted in ascending order|ASCII value for tag|Incompatible type for|wrong data type/i;

/** For each of EXIF's orientations from 2 on, whether to mirror the picture, and by how much to turn it then. */
const TURNS = [
  [true, 0],
  [false, 180],
  [true, 180],
  [true, 270],
  [false, 90],
  [true, 90],
  [false, 270],
] as const;

export async function decodePixels(open: Sharp, bytes: Uint8Array, maxPixels: number): Promise<Pixels> {
  if (bytes.length === 0) throw new Error('it is empty');
  const checkSize = (width: number, height: number) => {
    if (width * height > maxPixels)
      throw new Error(`it has more than ${maxPixels} pixels, which is maxPixels`);
  };
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const start = file.toString('latin1', 0, 3);
  if (start.startsWith('BM')) return decodeBmp(file, checkSize);
  if (/^P[1-6][\s#]/.test(start)) return decodeNetpbm(file, checkSize);

  if (start === 'II*' || start === 'MM\0') mendTiff(file);

  const [kind, width = 0, height = 0, orientation] = addon().surveyPicture(bytes);
  if (kind === JpegKind.cutShort) throw new Error('it is cut short');
  if (kind === JpegKind.damaged) throw new Error('its compressed data are damaged');
  if (kind === JpegKind.plain) checkSize(width, height);
  const quick = kind === JpegKind.plain && orientation === 1 && decodeQuickly(bytes, width, height);
  if (quick) return quick;
  try {
    return await decodeWithSharp(open, file, checkSize);
  } catch (error) {
    const [message = ''] = messageOf(error).trim().split('\n');
    const isUnknown = message.includes('unsupported image format');
    throw new Error(isUnknown ? 'it is not a JPEG, PNG, WebP, GIF, TIFF, AVIF, BMP or PPM picture' : message);
  }
}

async function decodeWithSharp(
  open: Sharp,
  file: Buffer,
  checkSize: (width: number, height: number) => void,
) {
  const metadata = await open(file, { failOn: 'none', limitInputPixels: false }).metadata();
  const { width, height, space, depth, format, hasAlpha } = metadata;
  checkSize(width, height);
  if (depth !== 'uchar' && depth !== 'ushort')
    throw new Error('its samples are floats, signed or of 32 bits, and so have no levels from 0 to 255');
  if (space.startsWith('lab')) throw new Error('its colours are Lab, which is not supported');
  if (format === 'tiff' && depth === 'ushort' && (hasAlpha || space === 'cmyk'))
    throw new Error('it is a TIFF of 16 bits with alpha or in CMYK, which is not supported');

  const turn = TURNS[orientationBesideExif(metadata) - 2];
  const complaints: string[] = [];
  const decode = (failOn: 'warning' | 'error') => {
    const picture = open(file, { failOn, ignoreIcc: true, autoOrient: !turn, limitInputPixels: false });
    if (turn) picture.flop(turn[0]).rotate(turn[1]);
    if (space === 'cmyk') picture.pipelineColourspace('cmyk').toColourspace('cmyk');
    return picture
      .on('warning', (message) => complaints.push(message))
      .raw()
      .toBuffer({ resolveWithObject: true });
  };
  const { data, info } = await decode('warning').catch(async (error) => {
    if (![messageOf(error), ...complaints].some((message) => HARMLESS.test(message))) throw error;
    return decode('error');
  });
  const pixels = { data, width: info.width, height: info.height, channels: info.channels };
  if (space === 'cmyk') inksToLight(pixels);
  if (format === 'gif' && pixels.channels === 4) fillTransparentGif(file, data);
  return pixels;
}

/** Past this size, sharp's cost for each picture no longer counts. */
const MAX_QUICK_PIXELS = 2 ** 22;
const scratch = new Uint8Array(3 * MAX_QUICK_PIXELS);

/** For a small, upright, plain JPEG with nothing amiss. The pixels are valid until the next call. */
function decodeQuickly(bytes: Uint8Array, width: number, height: number): Pixels | undefined {
  if (width * height > MAX_QUICK_PIXELS) return undefined;
  const data = scratch.subarray(0, 3 * width * height);
  return addon().decodePlainJpeg(bytes, width, height, data)
    ? { data, width, height, channels: 3 }
    : undefined;
}

function inksToLight({ data, channels }: Pixels): void {
  for (let at = 0; at < data.length; at += channels) {
    const light = 1 - (data[at + 3] as number) / 255;
    for (let i = at; i < at + 3; i++) data[i] = (255 - (data[i] as number)) * light + 0.5;
  }
}
