// `Device` lies in a lower layer and knows nothing of pools, so its method is added here.

import { INTERNAL } from '#support';
import { Device } from '../api/device.js';
import type { PoolOptions } from './options.js';
import { StreamPool } from './pool.js';

declare module '../api/device.js' {
  interface DeviceExtensions {
    /**
     * A pool that schedules jobs over several streams.
     *
     * @throws A `TypeError` or `RangeError` for a bad option, or `CLOSED`.
     * @example
     * await using pool = device.createPool({ streams: 4 });
     */
    createPool(options?: PoolOptions): StreamPool;
  }
}

Device.prototype.createPool = function createPool(options) {
  return new StreamPool(INTERNAL, this, options);
};
