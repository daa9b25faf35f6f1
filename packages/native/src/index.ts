import type { Addon } from './addon.js';
import type { GatherAddon } from './gather.js';
import { loadAddon } from './load.js';
import type { ModelsAddon } from './models.js';
import type { PicturesAddon } from './pictures.js';

export * from './addon.js';
export type * from './gather.js';
export type * from './models.js';
export * from './pictures.js';
export * from './programs.js';

type WholeAddon = Addon & GatherAddon & ModelsAddon & PicturesAddon;

let loaded: WholeAddon | undefined;

/** The addon, loaded on first use. */
export function addon(): WholeAddon {
  loaded ??= loadAddon() as WholeAddon;
  return loaded;
}
