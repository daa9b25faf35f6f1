import { CONVERT } from './convert.js';
import { NORMALIZE } from './normalize.js';
import { POOL_TOKENS } from './pool-tokens.js';
import { PRELUDE } from './prelude.js';
import { SOFTMAX } from './softmax.js';
import { TOP_K } from './top-k.js';

/** The one program of all operations. */
export const SOURCE = [PRELUDE, CONVERT, NORMALIZE, SOFTMAX, POOL_TOKENS, TOP_K].join('\n');
