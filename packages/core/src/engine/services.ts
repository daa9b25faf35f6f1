import type { Allowance } from '../driver/allowance.js';
import type { Connection } from '../driver/connection.js';
import type { Policy } from './policy.js';
import type { Scheduler } from './scheduler.js';
import type { StreamSupply } from './stream-supply.js';

/** What the lanes of one open device share. */
export interface Services {
  readonly connection: Connection;
  readonly policy: Policy;
  readonly allowance: Allowance;
  readonly scheduler: Scheduler;
  readonly streams: StreamSupply;
}
