import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const PLATFORM = `${process.platform}-${process.arch}`;

/** This module's URL. A bundler that writes CommonJS leaves it undefined. */
const HERE: string | undefined = import.meta.url;

/** Where the addon may be, best first. An override stands alone, so that a wrong one is never hidden. */
function candidates(override: string | undefined): string[] {
  if (override) return [resolve(override)];
  if (!HERE) return [];
  return ['build/Release', `prebuilds/${PLATFORM}`].map((folder) =>
    fileURLToPath(new URL(`../${folder}/gpu_streams.node`, HERE)),
  );
}

function remedy(override: string | undefined): string {
  if (override) return 'Point GPU_STREAMS_ADDON at a gpu_streams.node built for this machine, or unset it.';
  if (process.platform !== 'linux') return 'gpu-streams runs on Linux only. On Windows, use WSL 2.';
  const isBundled = !HERE || !existsSync(new URL('../CMakeLists.txt', HERE));
  if (isBundled) {
    return (
      'gpu-streams seems to be part of a bundle, which cannot hold the addon. Either mark the package as external, or ' +
      `ship its packages/native/prebuilds/${PLATFORM}/gpu_streams.node and set GPU_STREAMS_ADDON to that file's path.`
    );
  }
  return (
    'Build it for this machine with "npx gpu-streams build", which needs g++, make and CMake. ' +
    'Or set GPU_STREAMS_ADDON to the path of one that was built elsewhere.'
  );
}

/**
 * Loads the native addon: the file that `GPU_STREAMS_ADDON` names, else the one built on this machine, else the
 * prebuilt one for this platform.
 *
 * @throws An `Error` that lists each attempt, why it failed, and the remedy.
 */
export function loadAddon(): unknown {
  const override = process.env.GPU_STREAMS_ADDON;
  const attempts: string[] = [];
  for (const path of candidates(override)) {
    try {
      // Not `require`: its cache would make two copies of the library share one instance of the addon.
      const module = { exports: {} };
      process.dlopen(module, path);
      return module.exports;
    } catch (error) {
      const reason = error instanceof Error ? error.message.replace(`${path}: `, '') : String(error);
      attempts.push(`  ${path}: ${existsSync(path) ? reason : 'no such file'}`);
    }
  }
  const title = `The gpu-streams native addon could not be loaded on ${PLATFORM}.${attempts.length > 0 ? ' Tried:' : ''}`;
  throw new Error([title, ...attempts, remedy(override)].join('\n'));
}
