// What every package needs, once. Users cannot import it: core exports the few public names again.

import './disposal.js';

export * from './abort.js';
export * from './cache-folder.js';
export * from './checks.js';
export * from './clock.js';
export * from './dispatcher.js';
export * from './dropped.js';
export * from './dtypes.js';
export * from './errors.js';
export * from './options.js';
export * from './pace.js';
export * from './printing.js';
export * from './queue.js';
export * from './sorted-list.js';
export * from './stacks.js';
export * from './warnings.js';
