import { checkChoice, checkFlag, checkInteger, expectation, wrongType } from '#support';

/** The element types that pictures can be delivered in. */
export type ImageDType = 'u8' | 'f16' | 'bf16' | 'f32';

/** What each picture becomes: the options of `createImageDecoder`, and most of those of `openImages`. */
export interface ImageDecoderOptions<D extends ImageDType = ImageDType> {
  /** The side of the square that each picture becomes, or its height and width. Each is at most 8,192. */
  size: number | readonly [height: number, width: number];
  /**
   * `'cover'` keeps the aspect ratio and crops, `'contain'` keeps it and pads, and `'fill'` stretches the whole picture.
   * @default 'cover'
   */
  fit?: 'cover' | 'contain' | 'fill' | undefined;
  /** With `'contain'`, the padding's level from 0 to 255: one number, or one for each channel. @default 0 */
  background?: number | readonly number[] | undefined;
  /** How pixels are interpolated, as by Pillow's filter of that name. @default 'bilinear' */
  filter?: 'bilinear' | 'bicubic' | undefined;
  /**
   * With `'cover'`, `'center'` takes the middle and keeps the aspect ratio. `'random'` is torchvision's `RandomResizedCrop`, and depends
   * only on the loader's seed, the epoch and the index. @default 'center'
   */
  crop?: 'center' | 'random' | undefined;
  /** With `'center'`, the shorter side is first resized to this, as 256 for a `size` of 224. @default just enough to cover `size` */
  resize?: number | undefined;
  /** Mirrors half of the pictures, which are drawn as the random crop is. @default false */
  flip?: boolean | undefined;
  /** Subtracted from values that run from 0 to 1: one number, or one for each channel. Not for u8. @default 0 */
  mean?: number | readonly number[] | undefined;
  /** What the values are then divided by. Not for u8. @default 1 */
  std?: number | readonly number[] | undefined;
  /** Red, green and blue, or grey. @default 3 */
  channels?: 1 | 3 | undefined;
  /** Whether the channels come before the rows and columns, or after them. @default 'nchw' */
  layout?: 'nchw' | 'nhwc' | undefined;
  /** u8 has the levels from 0 to 255. @default 'f32' */
  dtype?: D | undefined;
  /** A larger picture is refused before it is decoded. At most 2 ** 28. @default 2 ** 27 */
  maxPixels?: number | undefined;
  /**
   * What decodes JPEGs. On CUDA, `'auto'` is nvJPEG's `'hardware'` back end if the card has one, or else its `'hybrid'` one,
   * and elsewhere `'sharp'`. @default 'auto'
   */
  decoder?: 'auto' | 'hardware' | 'hybrid' | 'sharp' | undefined;
}

/** What is done to each picture. It can be written as JSON. */
export type Recipe = ReturnType<typeof recipeOf>;

const MAX_SIDE = 8192;
/** The ranges of `mean` and `std` catch numbers that were meant for levels from 0 to 255. */
const SCALE = ', since it applies to values from 0 to 1';

export const DECODER_OPTIONS = [
  ...['size', 'fit', 'background', 'filter', 'crop', 'resize', 'flip'],
  ...['mean', 'std', 'channels', 'layout', 'dtype', 'maxPixels', 'decoder'],
];

/** Checks the values of the options. */
export function recipeOf(options: ImageDecoderOptions) {
  const fit = checkChoice('fit', options.fit ?? 'cover', ['cover', 'contain', 'fill']);
  const [height, width] = sidesOf(options.size);
  const crop = checkChoice('crop', options.crop ?? 'center', ['center', 'random']);
  const channels = checkChoice('channels', options.channels ?? 3, [1, 3]);
  const dtype = checkChoice('dtype', options.dtype ?? 'f32', ['u8', 'f16', 'bf16', 'f32']);
  const { resize, mean, std, background } = options;
  if (fit !== 'cover' && (resize !== undefined || crop === 'random'))
    throw new TypeError("resize and crop: 'random' go only with fit: 'cover'");
  if (fit !== 'contain' && background !== undefined)
    throw new TypeError("background goes only with fit: 'contain'");
  if (resize !== undefined && crop === 'random') throw new TypeError("resize goes only with crop: 'center'");
  if (dtype === 'u8' && (mean ?? std) !== undefined)
    throw new TypeError("mean and std need a dtype of 'f16', 'bf16' or 'f32'");
  return {
    height,
    width,
    fit,
    filter: checkChoice('filter', options.filter ?? 'bilinear', ['bilinear', 'bicubic']),
    background: perChannel(
      'background',
      background ?? 0,
      channels,
      'an integer from 0 to 255',
      (value) => value === (value & 255),
    ),
    crop,
    channels,
    dtype,
    resize:
      resize === undefined
        ? undefined
        : checkInteger('resize', resize, Math.max(height, width), 2 * MAX_SIDE),
    flip: checkFlag('flip', options.flip, false),
    mean: perChannel('mean', mean ?? 0, channels, `from -1 to 1${SCALE}`, (value) => Math.abs(value) <= 1),
    std: perChannel(
      'std',
      std ?? 1,
      channels,
      `from 0.001 to 2${SCALE}`,
      (value) => value >= 0.001 && value <= 2,
    ),
    layout: checkChoice('layout', options.layout ?? 'nchw', ['nchw', 'nhwc']),
    maxPixels: checkInteger('maxPixels', options.maxPixels ?? 2 ** 27, 1, 2 ** 28),
    decoder: checkChoice('decoder', options.decoder ?? 'auto', ['auto', 'hardware', 'hybrid', 'sharp']),
  };
}

function sidesOf(size: unknown): [number, number] {
  const sides = typeof size === 'number' ? [size, size] : size;
  if (!Array.isArray(sides) || sides.length !== 2)
    throw wrongType('size', 'a number or [height, width]', size);
  return [checkInteger('size', sides[0], 1, MAX_SIDE), checkInteger('size', sides[1], 1, MAX_SIDE)];
}

function perChannel(
  name: string,
  given: unknown,
  channels: number,
  range: string,
  isInRange: (value: number) => boolean,
): number[] {
  const values: unknown[] = Array.isArray(given) ? [...given] : Array(channels).fill(given);
  if (values.length !== channels || !values.every((value) => typeof value === 'number'))
    throw wrongType(name, `a number, or an array of ${channels}`, given);
  if (!values.every(isInRange)) throw new RangeError(expectation(name, range, given));
  return values;
}
