import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { refusal } from '../errors.js';
import { findFile, libraryFile, namedLibrary } from '../find-library.js';

const NAME = 'libonnxruntime';

export const ONNX_REMEDY = `Run "npm install onnxruntime-node", or name a ${NAME}.so with the option library or GPU_STREAMS_ONNXRUNTIME`;

/** The path of ONNX Runtime's library: the one that is named, or the one in the package onnxruntime-node. */
export async function findOnnxRuntime(named = process.env.GPU_STREAMS_ONNXRUNTIME): Promise<string> {
  if (named) return namedLibrary(named, NAME);
  const folder = packageFolder();
  const found =
    folder && (await findFile(folder, 'bin', /^napi-v/, `linux/${process.arch}`, libraryFile(NAME)));
  if (found) return found;
  throw refusal('UNSUPPORTED', `ONNX Runtime was not found. ${ONNX_REMEDY}`);
}

function packageFolder(): string | undefined {
  try {
    return dirname(createRequire(import.meta.url).resolve('onnxruntime-node/package.json'));
  } catch {
    return undefined;
  }
}
