import { join } from 'node:path';

/** Where the user's caches are. It is empty, which no cache can use, for a user with no home. */
export function defaultCacheFolder(): string {
  const { GPU_STREAMS_CACHE_DIR, XDG_CACHE_HOME, HOME } = process.env;
  const caches = XDG_CACHE_HOME || (HOME && join(HOME, '.cache'));
  return GPU_STREAMS_CACHE_DIR || (caches ? join(caches, 'gpu-streams') : '');
}
