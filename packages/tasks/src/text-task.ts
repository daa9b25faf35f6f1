// What the tasks that take texts share: the tokeniser, the network on each device, and the limit on a text's length.

import type { DeviceBuffer, Stream } from 'gpu-streams';
import { expectation, finishAll, isGpuError, type Resources } from '#support';
import { badData, type Settings } from './folder/folder.js';
import type { Modules } from './folder/modules.js';
import { type Loading, type Placed, placeOnDevices } from './loading.js';
import { chooseNetwork, computesOnCuda, type Network } from './networks/choose.js';
import type { Architecture } from './networks/encoder.js';
import { TextNetwork } from './networks/text-network.js';
import type { TaskOptions } from './options.js';
import { type Replica, Scheduler } from './running/scheduler.js';
import { Service } from './running/service.js';
import { findTokeniser } from './tokeniser/definition.js';
import { type Sequence, specialCountOf } from './tokeniser/template.js';
import { Tokeniser } from './tokeniser/tokeniser.js';

/** Lone texts of these lengths are run ahead on CUDA, where the first runs with each shape are slow. */
const WARM_LENGTHS = [12, 16, 24, 32, 48, 64, 100];

/** Turns a network's output for a batch into the results of its sequences. */
export type Finish<Item, Result> = (
  stream: Stream,
  batch: { items: Item[]; output: DeviceBuffer; mask: DeviceBuffer | undefined },
  buffers: Resources,
) => Promise<(Result | Error)[]>;

export interface TextTask<Item, Result> {
  service: Service<Item, Result>;
  tokeniser: Tokeniser;
  maxLength: number;
  /** The result for a dummy text. */
  sample: Result;
}

export interface TextTaskRequest<Item, Result> {
  noun: string;
  modules: Modules;
  config: Settings;
  /** Absent for a network that gives its tokens' states. */
  labelCount?: number;
  takesPairs?: boolean;
  itemOf(sequence: Sequence): Item;
  detach?(result: Result): Result;
  finishOn(placed: Placed): Promise<Finish<Item, Result>>;
}

export async function loadTextTask<Item extends Sequence, Result>(
  loading: Loading<TaskOptions>,
  request: TextTaskRequest<Item, Result>,
): Promise<TextTask<Item, Result>> {
  const { devices, options, parts } = loading;
  const { modules, config, labelCount } = request;
  const files = await findTokeniser(modules.transformer, modules.transformerSettings.do_lower_case === true);
  const task = labelCount === undefined ? 'feature-extraction' : 'text-classification';
  const network = await chooseNetwork({
    folder: modules.transformer,
    config,
    task,
    labelCount,
    file: options.file,
    dtype: options.dtype,
  });
  const opening = Tokeniser.open(
    files,
    devices.some((device) => computesOnCuda(device, options.provider)),
  ).then((opened) => parts.own(opened));
  const [tokeniser, places] = (await finishAll<unknown>([opening, placeOnDevices(loading, network)])) as [
    Tokeniser,
    Placed[],
  ];

  const template = tokeniser.templates[request.takesPairs ? 'pair' : 'single'];
  const stated = modules.transformerSettings.max_seq_length ?? files.settings.model_max_length;
  const fixed = places[0]?.model.inputs[0]?.shape?.[1] ?? Infinity;
  const maxLength = maxLengthOf(
    options.maxLength,
    stated,
    Math.min(usablePositions(config, network), fixed),
    specialCountOf(template),
  );
  if (network.architecture)
    checkIds(network.architecture, tokeniser.size, Math.max(...template.map(({ type }) => type)));

  const settings = {
    architecture: network.architecture,
    padId: padIdOf(config, tokeniser),
    maxLength,
    gives: labelCount === undefined ? 'states' : 'logits',
  } as const;
  const replicas = await finishAll(
    places.map(async (placed) =>
      replicaOf(
        placed,
        new TextNetwork(placed.model, placed.ops, { ...settings, onCuda: placed.onCuda }),
        await request.finishOn(placed),
      ),
    ),
  );
  const [empty] = (await tokeniser.encode(['a'], maxLength)) as [Sequence];
  const samples = await finishAll(
    replicas.map(async (replica, i) => {
      await using trial = new Scheduler([replica], sizeOf);
      const run = (length: number) =>
        trial.run(trial, [request.itemOf(stretched(empty, Math.min(length, maxLength)))], options.signal);
      const [sample] = await run(empty.ids.length);
      // These made-up texts may overflow where real ones do not.
      for (const length of places[i]?.onCuda ? [...WARM_LENGTHS, ...WARM_LENGTHS] : [])
        await run(length).catch((error) => isGpuError(error, 'OVERFLOW') || Promise.reject(error));
      return sample as Result;
    }),
  );
  const service = new Service(
    request.noun,
    parts.own(new Scheduler(replicas, sizeOf)),
    tokeniser.width + 2 * replicas.length,
    parts,
    request.detach,
  );
  return { service, tokeniser, maxLength, sample: samples[0] as Result };
}

const sizeOf = ({ ids }: Sequence) => ids.length;

function stretched({ ids }: Sequence, length: number): Sequence {
  return { ids: Int32Array.from({ length }, (_, at) => ids[at % ids.length] as number) };
}

function replicaOf<Item extends Sequence, Result>(
  { device, onCuda }: Placed,
  network: TextNetwork,
  finish: Finish<Item, Result>,
): Replica<Item, Result> {
  return {
    device,
    streams: onCuda ? 3 : 2,
    fits: (count, total, largest) => network.fits(count, total, largest),
    run: async (stream, items, buffers) =>
      finish(stream, { items, ...(await network.run(stream, items, buffers)) }, buffers),
  };
}

/** MPNet numbers its positions as RoBERTa does. */
function usablePositions(config: Settings, { architecture }: Network): number {
  if (architecture) return architecture.positions - (architecture.positionsAfter ?? -1) - 1;
  const positions =
    Number(config.max_position_embeddings) > 0 ? Number(config.max_position_embeddings) : Infinity;
  return /roberta|camembert|mpnet/.test(String(config.model_type))
    ? positions - Number(config.pad_token_id ?? 1) - 1
    : positions;
}

/** transformers writes a huge number for a tokeniser with no limit. */
function maxLengthOf(
  given: number | undefined,
  stated: unknown,
  usable: number,
  specialCount: number,
): number {
  if (given !== undefined && (given <= specialCount || given > usable))
    throw new RangeError(
      expectation('maxLength', `from ${specialCount + 1} to ${usable} for this model`, given),
    );
  const length = given ?? Math.min(Number.isSafeInteger(stated) ? (stated as number) : Infinity, usable);
  if (length > specialCount && length < Infinity) return length;
  throw badData('its files do not say how long a text may be', 'Give the option maxLength');
}

function padIdOf({ pad_token_id: id }: Settings, { size }: Tokeniser): number {
  return Number.isInteger(id) && (id as number) >= 0 && (id as number) < size ? (id as number) : 0;
}

/** Our own graph does not check its indices at each run, so none may be out of range. */
function checkIds(
  { vocabulary, tokenTypes, positions, positionsAfter = 0 }: Architecture,
  size: number,
  highestType: number,
): void {
  if (size > vocabulary)
    throw badData(`its tokeniser has ${size} tokens, and its network only ${vocabulary}`);
  if (tokenTypes > 0 && highestType >= tokenTypes)
    throw badData(`its tokeniser gives the token type ${highestType}, which its network lacks`);
  if (!Number.isInteger(positionsAfter) || positionsAfter < 0 || positionsAfter >= positions)
    throw badData(`its pad_token_id is ${positionsAfter}`);
}
