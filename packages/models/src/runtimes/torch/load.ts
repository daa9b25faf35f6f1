import { join } from 'node:path';
import { addon, type NativeModel } from '#native';
import { findPaths, messageOf } from '#support';
import { refusal } from '../../errors.js';
import { findLibtorch } from '../find.js';
import type { LoadedModel, LoadRequest } from '../runtime.js';
import { withScratchFolder } from '../scratch.js';
import { Archive } from './archive.js';
import { findIndexedInputs } from './indices.js';
import { inputPorts } from './inputs.js';
import { inputNames, outputNames } from './names.js';
import { readRecord } from './record.js';
import { checkTarget } from './target.js';
import { readWrapperSource, type WrapperSource } from './wrapper-source.js';

/** Calls that draw random numbers, read a value of the device, or compute on the host. */
const UNREPEATABLE =
  /(?:aoti_torch_|aten::|aten\.)\w*(?:rand|normal|uniform|bernoulli|multinomial|exponential|poisson|dropout)|aoti_torch_(?:item|cpu)_|cpp_fused/;

/** Loads a model that PyTorch's AOTInductor has compiled. */
export async function loadTorch(request: LoadRequest): Promise<LoadedModel> {
  const { path, placement, options } = request;
  using archive = await Archive.open(path, options.name);
  const stem = stemOf(archive.fileNames);
  const hasCubins = archive.fileNames.some((file) => file.endsWith('.cubin'));
  const metadata = JSON.parse(await archive.readText(`${stem}_metadata.json`));
  await checkTarget(metadata, hasCubins, request);

  const record = readRecord(metadata);
  const wrapper = await archive.readText(`${stem}.cpp`);
  const source = readWrapperSource(wrapper);
  if (!source.hasWeights) {
    throw refusal(
      'UNSUPPORTED',
      'its weights are kept apart. Export it with package_constants_in_so left on',
    );
  }
  if (placement.ordinal >= 0 && source.inputs.some(({ onHost }) => onHost)) {
    throw refusal('UNSUPPORTED', 'it takes an input on the CPU. Export it with all its inputs on cuda');
  }

  const textOf = async (ending: string) =>
    (
      await Promise.all(
        archive.fileNames.filter((file) => file.endsWith(ending)).map((file) => archive.readText(file)),
      )
    ).join('\n');
  // Triton's kernels are comments in the wrapper.
  const indices = record
    ? undefined
    : await findIndexedInputs(source, `${wrapper}\n${await textOf('kernel.cpp')}`);
  const dispatched = await textOf(`${stem}.json`);

  await openLibtorch(await findLibtorch(options.library), placement.ordinal >= 0);
  const { id, inputTree, outputTree } = await unpackAndLoad(archive, stem, source, request);
  const computedIndices = record?.computedIndices ?? [];
  const facts = { recorded: record?.inputs, indices, contiguous: options.contiguous };
  const describe = () => ({
    inputs: inputPorts(source.inputs, inputNames(inputTree, source.inputs.length), facts),
    optionalInputs: [],
    outputs: outputNames(
      outputTree,
      source.outputCount - computedIndices.length,
      computedIndices.length > 0,
    ).map((name) => ({ name, type: undefined, axes: undefined })),
    computedIndices,
    isRepeatable: !UNREPEATABLE.test(source.body) && !UNREPEATABLE.test(dispatched),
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

function unpackAndLoad(
  archive: Archive,
  stem: string,
  { outputCount }: WrapperSource,
  { native, placement, options }: LoadRequest,
): Promise<NativeModel> {
  return withScratchFolder(async (folder) => {
    for (const file of archive.fileNames) {
      if (!/\.(cpp|o)$|_metadata\.json$/.test(file)) await archive.extract(file, folder, options.signal);
    }
    const usesDispatcher = archive.fileNames.includes(`${stem}.json`);
    const unpacked = { folder, library: join(folder, `${stem}.so`), usesDispatcher, outputCount };
    return native.call((device) => addon().loadTorchModel(device, placement, unpacked));
  });
}
