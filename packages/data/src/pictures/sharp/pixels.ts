import type sharp from 'sharp';
import { addon, JpegKind, SURVEY } from '#native';
import { messageOf } from '#support';

type Sharp = typeof sharp;

/** Rows of pixels whose first three channels are red, green and blue. */
export interface Pixels {
  data: Uint8Array;
  width: number;
  height: number;
  channels: number;
}

/** Warnings about what some cameras and editors write, which does no harm to the pixels. */
const HARMLESS =
  /extraneous bytes before marker|Invalid SOS parameters|unknown JFIF revision|bad ICC marker|iCCP|Unknown field with tag/;

/** Decodes a picture upright, with the colours that Pillow's `convert('RGB')` gives: profiles and alpha are ignored. */
export async function decodePixels(open: Sharp, bytes: Uint8Array, maxPixels: number): Promise<Pixels> {
  if (bytes.length === 0) throw new Error('it is empty');
  const survey = addon().surveyPicture(bytes);
  const kind = survey[SURVEY.kind];
  if (kind === JpegKind.cutShort) throw new Error('it is cut short');
  if (kind === JpegKind.damaged) throw new Error('its compressed data are damaged');
  const quick = kind === JpegKind.plain && decodeQuickly(bytes, survey, maxPixels);
  if (quick) return quick;
  const isInks = kind === JpegKind.fourInks;
  const decode = (failOn: 'warning' | 'error') => {
    const picture = open(bytes, { failOn, ignoreIcc: true, autoOrient: true, limitInputPixels: maxPixels });
    if (isInks) picture.pipelineColourspace('cmyk').toColourspace('cmyk');
    return picture.raw().toBuffer({ resolveWithObject: true });
  };
  try {
    const { data, info } = await decode('warning').catch((error) => {
      if (HARMLESS.test(messageOf(error))) return decode('error');
      throw error;
    });
    if (isInks) inksToLight(data);
    return { data, width: info.width, height: info.height, channels: info.channels };
  } catch (error) {
    throw new Error(reword(messageOf(error), maxPixels));
  }
}

/** Past this size, sharp's cost for each picture no longer counts. */
const MAX_QUICK_PIXELS = 2 ** 22;
const scratch = new Uint8Array(3 * MAX_QUICK_PIXELS);

/** The same for a small, upright, plain JPEG with nothing amiss. The pixels are valid until the next call. */
function decodeQuickly(bytes: Uint8Array, survey: Int32Array, maxPixels: number): Pixels | undefined {
  const width = survey[SURVEY.width] as number;
  const height = survey[SURVEY.height] as number;
  if (survey[SURVEY.orientation] !== 1 || width * height > Math.min(maxPixels, MAX_QUICK_PIXELS))
    return undefined;
  const data = scratch.subarray(0, 3 * width * height);
  return addon().decodePlainJpeg(bytes, width, height, data)
    ? { data, width, height, channels: 3 }
    : undefined;
}

function reword(message: string, maxPixels: number): string {
  if (message.includes('pixel limit')) return `it has more than ${maxPixels} pixels, which is maxPixels`;
  if (message.includes('unsupported image format'))
    return 'it is not a JPEG, PNG, WebP, GIF, TIFF or AVIF picture';
  return message.trim().split('\n')[0] as string;
}

function inksToLight(data: Uint8Array): void {
  for (let at = 0; at < data.length; at += 4) {
    const light = 1 - (data[at + 3] as number) / 255;
    for (let i = at; i < at + 3; i++) data[i] = (255 - (data[i] as number)) * light + 0.5;
  }
}
