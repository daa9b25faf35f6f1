// What the loader needs beyond the public decoder: pictures in files, and samples on the host. Users cannot import this.
export type { DecodeItem, DecoderName, EncodedPicture, PictureFile } from './backend.js';
export { BatchDecoder, errorOf } from './batch-decoder.js';
export { sampleShape } from './form.js';
export { startDecoding } from './nvjpeg/head-start.js';
export { DECODER_OPTIONS, type Recipe, recipeOf } from './options.js';
