import './nvjpeg/channels.js';

export type { Frame } from './backend.js';
export type { Placement } from './crop.js';
export {
  createImageDecoder,
  type DecodedImages,
  type DecodeOptions,
  ImageDecoder,
} from './image-decoder.js';
export { findJpegDecoder } from './nvjpeg/find.js';
export type { ImageDecoderOptions, ImageDType } from './options.js';
