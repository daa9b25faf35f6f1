import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { addon, type NativeModel } from '#native';
import { findPaths, messageOf } from '#support';
import { refusal } from '../../errors.js';
import { findLibtorch } from '../find.js';
import type { LoadedModel, LoadRequest } from '../runtime.js';
import { Archive } from './archive.js';
import { inputPorts } from './inputs.js';
import { inputNames, outputNames } from './names.js';
import { checkTarget } from './target.js';
import { readWrapperSource, type WrapperSource } from './wrapper-source.js';

/** Loads a model that PyTorch's AOTInductor has compiled. */
export async function loadTorch(request: LoadRequest): Promise<LoadedModel> {
  const { path, placement, options } = request;
  using archive = await Archive.open(path, options.name);
  const stem = stemOf(archive.fileNames);
  const hasCubins = archive.fileNames.some((file) => file.endsWith('.cubin'));
  await checkTarget(JSON.parse(await archive.readText(`${stem}_metadata.json`)), hasCubins, request);

  const source = readWrapperSource(await archive.readText(`${stem}.cpp`));
  if (!source.hasWeights) {
    throw refusal(
      'UNSUPPORTED',
      'its weights are kept apart. Export it with package_constants_in_so left on',
    );
  }
  if (placement.ordinal >= 0 && source.inputs.some(({ onHost }) => onHost)) {
    throw refusal('UNSUPPORTED', 'it takes an input on the CPU. Export it with all its inputs on cuda');
  }

  await openLibtorch(await findLibtorch(options.library), placement.ordinal >= 0);
  const { id, inputTree, outputTree } = await unpackAndLoad(archive, stem, source, request);
  const describe = () => ({
    inputs: inputPorts(
      source.inputs,
      inputNames(inputTree, source.inputs.length),
      options.axes !== undefined,
    ),
    optionalInputs: [],
    outputs: outputNames(outputTree, source.outputCount).map((name) => ({
      name,
      type: undefined,
      axes: undefined,
    })),
  });
  return { id, describe };
}

/** The name that the model's library, source and metadata share. */
function stemOf(files: readonly string[]): string {
  const isWhole = (stem: string) =>
    ['.cpp', '_metadata.json'].every((ending) => files.includes(stem + ending));
  const stem = files.flatMap((file) => /^(.*)\.so$/.exec(file)?.[1] ?? []).find(isWhole);
  if (stem) return stem;
  throw refusal(
    'UNSUPPORTED',
    "it lacks the model's library, or the source that says what the model takes. " +
      'Export it with the default settings of torch._inductor.aoti_compile_and_package',
  );
}

async function openLibtorch(folder: string, forCuda: boolean): Promise<void> {
  try {
    await addon().openLibtorch(folder, forCuda);
  } catch (cause) {
    const reason = `the libtorch in ${folder} cannot be used: ${messageOf(cause)}`;
    // Node has already loaded the system's C++ library, and a process can hold only one.
    const isTooNew = /GLIBCXX_|CXXABI_/.test(reason);
    const [own] = isTooNew ? await findPaths(folder, 'libstdc++.so.6') : [];
    const remedy = own && `It needs its own C++ library: start Node with LD_PRELOAD=${own}`;
    throw refusal('UNSUPPORTED', reason, { remedy, cause });
  }
}

async function unpackAndLoad(
  archive: Archive,
  stem: string,
  { outputCount }: WrapperSource,
  { native, placement, options }: LoadRequest,
): Promise<NativeModel> {
  const folder = resolve(tmpdir(), `gpu-streams-model-${randomUUID()}`);
  const guard = addon().guardPath(Buffer.from(folder));
  try {
    await mkdir(folder, { mode: 0o700 });
    for (const file of archive.fileNames) {
      if (!/\.(cpp|o)$|_metadata\.json$/.test(file)) await archive.extract(file, folder, options.signal);
    }
    const usesDispatcher = archive.fileNames.includes(`${stem}.json`);
    const unpacked = { folder, library: join(folder, `${stem}.so`), usesDispatcher, outputCount };
    return await native.call((device) => addon().loadTorchModel(device, placement, unpacked));
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  } finally {
    addon().dismissGuard(guard);
  }
}
