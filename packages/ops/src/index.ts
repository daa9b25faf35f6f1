export type { FloatDType, IntoOptions } from './call.js';
export type { ConvertOptions } from './convert.js';
export { loadOps, Ops } from './ops.js';
export type { Pooling } from './pool-tokens.js';
export type { TopK, TopKOptions } from './top-k.js';
