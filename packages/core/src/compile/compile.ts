import {
  checkArray,
  checkChoice,
  checkOptions,
  checkString,
  expectation,
  GpuError,
  isArrayOf,
  limitConcurrency,
} from '#support';
import { compileCuda, loadProgram, type NativeProgram } from '../driver/compilers.js';
import type { Connection } from '../driver/connection.js';
import type { Language } from '../driver/device-info.js';
import { CompileCache, defaultCacheFolder } from './cache.js';
import { checkImage } from './image.js';
import { openNvrtc } from './nvrtc.js';
import { translateOptions, translateSource } from './opencl-to-cuda.js';

/** The options of `device.compile`. */
export interface CompileOptions {
  /** By default `opencl` if the source has `__kernel`, and otherwise `cuda`. */
  language?: Language | undefined;
  /** For the compiler, such as `['-DTILE=16']`. A string is split at its spaces. */
  options?: string | readonly string[] | undefined;
}

/** Leaves threads for transfers when a program compiles many sources at once. */
const inTurn = limitConcurrency(4);

function checkText(name: string, value: unknown): string {
  const text = checkString(name, value);
  if (text.includes('\0'))
    throw new TypeError(`There is a NUL character in ${name}: was it saved as UTF-16?`);
  return text;
}

function optionList(options: string | readonly string[] = []): string[] {
  const list =
    typeof options === 'string'
      ? (options.replace(/(?<=^|\s)(-[DIU])\s+/g, '$1').match(/\S+/g) ?? [])
      : checkArray('options', options);
  return Array.from(list, (option) => checkText('each compiler option', option));
}

async function compileWithNvrtc(
  { traits }: Connection,
  source: string,
  options: string[],
): Promise<Uint8Array> {
  const version = await openNvrtc(traits.driverVersion);
  const run = () => inTurn(() => compileCuda(source, options, traits.architecture));
  // An included file can change while the key stays the same.
  const includes = /#[\s\\]*include/.test(source) || options.some((option) => option.includes('include'));
  if (includes) return run();
  return new CompileCache(defaultCacheFolder()).get([version, traits.architecture, options, source], run);
}

async function loadInTurn(connection: Connection, code: Uint8Array, options = ''): Promise<NativeProgram> {
  const loaded = await inTurn(() => {
    connection.assertUsable('compile');
    return loadProgram(connection, code, options);
  });
  connection.assertUsable('compile');
  return loaded;
}

export async function compile(
  connection: Connection,
  given: string,
  settings: CompileOptions | undefined,
): Promise<NativeProgram> {
  connection.assertUsable('compile');
  const source = checkText('the source', given).replace(/^\uFEFF/, '');
  const { language = /\b__kernel\b|\bkernel\s+void\b/.test(source) ? 'opencl' : 'cuda' } = checkOptions(
    'compile',
    settings,
    ['language', 'options'],
  );
  const options = optionList(settings?.options);
  const { languages, loadsBinaries } = connection.capabilities;
  if (!languages.includes(checkChoice('language', language, ['opencl', 'cuda']))) {
    const message = `CUDA C++ needs a CUDA device, and this is ${connection.info.id}. OpenCL C, with __kernel, runs on both`;
    throw new GpuError('UNSUPPORTED', message, { operation: 'compile' });
  }
  if (!loadsBinaries) return loadInTurn(connection, Buffer.from(source), options.join(' '));
  const code = await (language === 'cuda'
    ? compileWithNvrtc(connection, source, options)
    : compileWithNvrtc(connection, translateSource(source), translateOptions(options)));
  return loadInTurn(connection, code);
}

export async function load(connection: Connection, code: Uint8Array | string): Promise<NativeProgram> {
  connection.assertUsable('load');
  if (typeof code !== 'string' && !isArrayOf('u8', code)) {
    throw new TypeError(expectation('code', 'a Uint8Array or a string', code));
  }
  if (!connection.capabilities.loadsBinaries) {
    const message = `PTX and cubins need a CUDA device, and this is ${connection.info.id}`;
    throw new GpuError('UNSUPPORTED', message, { operation: 'load' });
  }
  return loadInTurn(connection, checkImage(Buffer.from(code)));
}
