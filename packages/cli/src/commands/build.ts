import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';

/** Compiles the addon from the sources in this package, into the place where the loader looks first. */
export function runBuild(): void {
  const cmakeJs = createRequire(import.meta.url).resolve('cmake-js/bin/cmake-js');
  const native = fileURLToPath(new URL('../../../native', import.meta.url));
  const args = [cmakeJs, 'compile', '-d', native, '--parallel', String(availableParallelism())];
  if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) {
    throw new Error(
      'The addon did not build. It needs a C++ compiler, make and CMake (on Debian or Ubuntu: apt-get install g++ make cmake).',
    );
  }
}
