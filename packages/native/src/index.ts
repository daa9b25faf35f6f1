import type { Addon } from './addon.js';
import type { GatherAddon } from './gather.js';
import { loadAddon } from './load.js';

export * from './addon.js';
export type * from './gather.js';

let loaded: (Addon & GatherAddon) | undefined;

/** The addon, loaded on first use. */
export function addon(): Addon & GatherAddon {
  loaded ??= loadAddon() as Addon & GatherAddon;
  return loaded;
}
