import { readFile, rename, writeFile } from 'node:fs/promises';
import type { LoaderState } from 'gpu-streams/data';

/** All that it takes to go on training as if it had never stopped. */
export interface Checkpoint {
  loader: LoaderState;
  parameters: Float32Array;
}

export async function saveCheckpoint(path: string, { loader, parameters }: Checkpoint): Promise<void> {
  const bytes = Buffer.from(parameters.buffer, parameters.byteOffset, parameters.byteLength);
  // Renaming is atomic, so a crash never leaves half a checkpoint.
  await writeFile(`${path}.part`, JSON.stringify({ loader, parameters: bytes.toString('base64') }));
  await rename(`${path}.part`, path);
}

export async function loadCheckpoint(path: string): Promise<Checkpoint> {
  try {
    const { loader, parameters } = JSON.parse(await readFile(path, 'utf8'));
    return {
      loader,
      parameters: new Float32Array(Uint8Array.from(Buffer.from(parameters, 'base64')).buffer),
    };
  } catch (cause) {
    throw new Error(`${path} is not a readable checkpoint`, { cause });
  }
}
