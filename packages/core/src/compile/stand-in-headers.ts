import { join, relative } from 'node:path';
import { findPaths } from '#support';
import { STANDARD_MACROS } from './rewrite/predefined.js';
import type { ToolkitHeaders } from './toolkit.js';

// Kernels written for nvcc include headers that have host code, which NVRTC refuses. These take their place.

const INTEGERS = ['', 'u']
  .flatMap((sign) => ['8', '16', '32', '64', 'ptr'].map((bits) => `${sign}int${bits}_t`))
  .map((name) => `using cuda::std::${name};\nnamespace std { using cuda::std::${name}; }`)
  .join('\n');

/** C's own macros with such names, which OpenCL C has too. */
const macros = (names: RegExp) =>
  STANDARD_MACROS.filter((macro) => names.test(macro))
    .map((macro) => `#ifndef ${macro.split(' ')[0]}\n#define ${macro}\n#endif`)
    .join('\n');

/** By the name of the C header. NVRTC has the device's part of the empty ones built in. */
const C_LIBRARY = new Map([
  ['stdint', `#include <cuda/std/cstdint>\n${INTEGERS}`],
  ['float', macros(/^(FLT|DBL)_/)],
  ['limits', '#include <cuda/std/climits>'],
  ['math', macros(/^(INFINITY|NAN|HUGE_VALF?|M_\w+(?<!_F)) /)],
  ...['assert', 'stddef', 'stdio', 'stdlib', 'string'].map((name) => [name, ''] as const),
]);

/** CUB's block and warp algorithms, without the device-wide ones that are launched from the host. */
async function cub({ folders }: ToolkitHeaders): Promise<string | undefined> {
  for (const folder of folders) {
    const parts = await Promise.all(
      ['block', 'warp'].map((part) => findPaths(join(folder, 'cub', part), /\.cuh$/)),
    );
    const includes = parts.flat().map((path) => `#include <${relative(folder, path)}>`);
    if (includes.length > 0) return includes.join('\n');
  }
  return undefined;
}

/** The stand-ins for those of `names` that have one. */
export async function standInHeaders(
  names: readonly string[],
  toolkit: ToolkitHeaders | undefined,
): Promise<[name: string, text: string][]> {
  const found: [string, string][] = [];
  for (const name of names) {
    const [, inC, inCpp] = /^(?:(\w+)\.h|c(\w+))$/.exec(name) ?? [];
    const text = name === 'cub/cub.cuh' ? toolkit && (await cub(toolkit)) : C_LIBRARY.get(inC ?? inCpp ?? '');
    if (text !== undefined) found.push([name, `#pragma once\n${text}\n`]);
  }
  return found;
}
