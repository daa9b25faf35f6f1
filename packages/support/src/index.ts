// What every package needs, once. Users cannot import it: core exports the few public names again.

import './disposal.js';

export * from './abort.js';
export * from './cache-folder.js';
export * from './checks.js';
export * from './clock.js';
export * from './concurrency.js';
export * from './dropped.js';
export * from './dtypes.js';
export * from './errors.js';
export * from './heap.js';
export * from './libraries.js';
export * from './options.js';
export * from './pace.js';
export * from './printing.js';
export * from './queue.js';
export * from './random.js';
export * from './resources.js';
export * from './sorted-list.js';
export * from './source.js';
export * from './stacks.js';
export * from './uncleared.js';
export * from './warnings.js';
