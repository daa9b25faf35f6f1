// Turns preprocessor_config.json into the options of a picture decoder.

import type { ImageDecoderOptions } from 'gpu-streams/pictures';
import { isObject, show } from '#support';
import { countIn, requireOneOf, type Settings, unsupported } from './folder.js';

/** How a model's pictures are prepared. */
export type Preparation = Pick<ImageDecoderOptions, 'size' | 'resize' | 'fit' | 'filter' | 'mean' | 'std'>;

const [BILINEAR, BICUBIC] = [2, 3];
const HALF = { image_mean: 0.5, image_std: 0.5 };
const OPENAI = {
  image_mean: [0.48145466, 0.4578275, 0.40821073],
  image_std: [0.26862954, 0.26130258, 0.27577711],
};
const CROPS = { do_center_crop: true, crop_size: 224 };

/** The defaults of transformers' classes. `isSquare` says whether one number is both sides, or the shorter. */
const PROCESSORS: Record<string, Settings> = {
  vit: { ...HALF, size: 224, isSquare: true, resample: BILINEAR },
  siglip: { ...HALF, size: 224, isSquare: true, resample: BICUBIC },
  deit: { ...HALF, ...CROPS, size: 256, isSquare: true, resample: BICUBIC },
  convnext: { ...HALF, size: 384, crop_pct: 224 / 256, resample: BICUBIC },
  clip: { ...OPENAI, ...CROPS, size: 224, resample: BICUBIC },
  bit: { ...OPENAI, ...CROPS, size: 224, resample: BICUBIC },
  mobilenetv1: { ...HALF, ...CROPS, size: 256, resample: BILINEAR },
  mobilenetv2: { ...HALF, ...CROPS, size: 256, resample: BILINEAR },
};
const STEPS = ['do_resize', 'do_center_crop', 'do_rescale', 'do_normalize', 'do_convert_rgb'];

export function preparationOf(file: Settings, modelType: unknown): Preparation {
  const type = String(file.image_processor_type ?? file.feature_extractor_type ?? modelType);
  const family = type.replace(/(ImageProcessor|FeatureExtractor).*/, '').toLowerCase();
  if (!Object.hasOwn(PROCESSORS, family)) {
    throw unsupported(
      `its preparation of pictures, ${show(type)}, is not implemented`,
      'Give the options size, fit, mean and std',
    );
  }
  const given = Object.entries(file).filter(([, value]) => value !== null);
  const settings: Settings = { ...PROCESSORS[family], ...Object.fromEntries(given) };
  for (const key of Object.keys(settings))
    if (key.startsWith('do_') && !STEPS.includes(key)) requireOneOf(settings, key, false);
  requireOneOf(settings, 'do_resize', true);
  requireOneOf(settings, 'resample', BILINEAR, BICUBIC);
  const filter = settings.resample === BICUBIC ? 'bicubic' : 'bilinear';
  return { filter, ...geometryOf(settings, family === 'convnext'), ...levelsOf(settings) };
}

function geometryOf(settings: Settings, isConvNext: boolean): Pick<Preparation, 'size' | 'resize' | 'fit'> {
  const size = sizeOf(settings, 'size', settings.isSquare === true);
  if (isConvNext && typeof size === 'number') {
    return size >= 384
      ? { size, fit: 'fill' }
      : { size, resize: Math.floor(size / Number(settings.crop_pct)) };
  }
  const crop = settings.do_center_crop ? sizeOf(settings, 'crop_size', true) : undefined;
  if (typeof size === 'number' && crop) return { size: crop, resize: size };
  if (typeof size !== 'number' && (!crop || `${crop}` === `${size}`)) return { size, fit: 'fill' };
  const step = crop ? 'stretching a picture and then cropping it' : 'resizing the shorter side with no crop';
  throw unsupported(`its preparation of pictures, by ${step}, is not implemented`);
}

/** A height and a width, or the shorter side. */
function sizeOf(settings: Settings, key: string, isSquare: boolean): number | [number, number] {
  const size = settings[key];
  if (!isObject(size))
    return isSquare ? [countIn(settings, key), countIn(settings, key)] : countIn(settings, key);
  requireOneOf(size, 'longest_edge');
  return size.shortest_edge
    ? countIn(size, 'shortest_edge')
    : [countIn(size, 'height'), countIn(size, 'width')];
}

/** The decoder always divides by 255, so any other factor goes into the mean and the deviation. */
function levelsOf(settings: Settings): Pick<Preparation, 'mean' | 'std'> {
  const { do_rescale = true, rescale_factor = 1 / 255, do_normalize = true } = settings;
  const scale = 255 * (do_rescale ? Number(rescale_factor) : 1);
  const scaled = (value: unknown) =>
    Array.isArray(value) ? value.map((each) => each / scale) : Number(value) / scale;
  return {
    mean: scaled(do_normalize ? settings.image_mean : 0),
    std: scaled(do_normalize ? settings.image_std : 1),
  };
}
