// Given to Node's --import, this makes gpu-streams resolve to the copy in the folder that its URL's query names.
import { type ResolveHook, register } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const self = new URL(import.meta.url);
const parentURL = pathToFileURL(join(self.searchParams.get('folder') ?? '', 'package.json')).href;

/** RxJS goes along, so that the suite and that copy's operators share one. */
export const resolve: ResolveHook = (specifier, context, next) =>
  next(specifier, /^(gpu-streams|rxjs)(\/|$)/.test(specifier) ? { ...context, parentURL } : context);

// Node runs hooks on a thread of their own, which loads this module again.
if (!self.searchParams.has('hooks')) register(`${self}&hooks`);
