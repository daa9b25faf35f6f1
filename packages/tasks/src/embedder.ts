import type { AbortOptions, Device, DeviceBuffer } from 'gpu-streams';
import type { Model } from 'gpu-streams/models';
import type { Pooling } from 'gpu-streams/ops';
import {
  assertInternal,
  checkChoice,
  checkFlag,
  checkOptions,
  checkString,
  INTERNAL,
  type Internal,
  printAs,
  UNCLEARED,
} from '#support';
import { type Folder, unsupported } from './folder/folder.js';
import {
  type Module,
  notImplemented,
  type Prompts,
  poolingOf,
  promptsOf,
  readModules,
} from './folder/modules.js';
import { type Loading, loadTask, notFinite, type Placed } from './loading.js';
import { writeDense } from './networks/dense.js';
import type { Graph } from './networks/graph.js';
import type { EmbedderOptions, EmbedOptions } from './options.js';
import type { Call } from './running/service.js';
import { TEXT_OPTIONS, textCall, weighTextOrIds } from './text-call.js';
import { type Finish, loadTextTask, type TextTask } from './text-task.js';
import type { Sequence } from './tokeniser/template.js';

/** A text, or the model's own token ids for one. Special tokens are added to ids that lack them. */
export type EmbedInput = string | readonly number[];

/** What follows the pooling. */
type Step = Graph | 'normalize';

/**
 * Loads a model that turns texts into vectors, as sentence-transformers would.
 *
 * @param device A device, or a list with a replica on each.
 * @param model A folder, or an id on Hugging Face's Hub, which is downloaded into the cache that Python uses.
 * @throws Rejects with `BAD_DATA` if the model's files are missing or damaged, and `UNSUPPORTED`, with the remedy, for
 * anything that they ask for and that is not implemented.
 * @example
 * await using embedder = await loadEmbedder(device, 'sentence-transformers/all-MiniLM-L6-v2');
 * const [a, b] = await embedder.embed(['a text', 'another']);
 */
export function loadEmbedder(
  device: Device | readonly Device[],
  model: string | URL,
  options?: EmbedderOptions,
): Promise<Embedder> {
  return loadTask(['loadEmbedder', 'pooling', 'normalize'], [device, model, options], async (loading) => {
    const { pooling: given, normalize } = loading.options;
    if (given !== undefined) checkChoice('pooling', given, ['mean', 'cls', 'max', 'last']);
    checkFlag('normalize', normalize, false);
    const modules = await readModules(loading.folder);
    const config = await modules.transformer.settings('config.json', true);
    const pooler =
      modules.rest[0]?.type === 'Pooling'
        ? await modules.rest[0].folder.settings('config.json', true)
        : undefined;
    const steps = await stepsOf(modules.rest.slice(pooler ? 1 : 0), normalize);
    const pooling = given ?? (pooler && poolingOf(pooler));
    if (!pooling) {
      throw unsupported(
        'its files do not say how its tokens are pooled',
        "Give the options pooling, such as 'mean', and normalize",
        'pooling',
      );
    }
    const prompts = promptsOf(modules.settings);
    const finishOn = (placed: Placed) => finisherOn(placed, loading, pooling, steps);
    const task = await loadTextTask(loading, {
      noun: 'embedder',
      modules,
      config,
      itemOf: (sequence) => sequence,
      // Each vector gets memory of its own, so that keeping one keeps no other. A copy that is made late dies young.
      detach: (vector) => vector.slice(),
      finishOn,
    });
    return new Embedder(INTERNAL, loading.folder, task, prompts, {
      poolsPrompt: pooler?.include_prompt !== false,
      normalizes: steps.at(-1) === 'normalize',
    });
  });
}

async function stepsOf(modules: readonly Module[], normalize: boolean | undefined): Promise<Step[]> {
  const steps: Step[] = [];
  for (const module of modules) {
    if (module.type !== 'Dense' && module.type !== 'Normalize') throw notImplemented(module);
    steps.push(module.type === 'Dense' ? await writeDense(module.folder) : 'normalize');
  }
  if (normalize !== undefined && steps.at(-1) === 'normalize') steps.pop();
  return normalize ? [...steps, 'normalize'] : steps;
}

async function finisherOn(
  { device, ops }: Placed,
  { options: { provider, signal }, parts }: Loading<EmbedderOptions>,
  pooling: Pooling,
  steps: readonly Step[],
): Promise<Finish<Sequence, Float32Array>> {
  const layers: (Model | 'normalize')[] = [];
  for (const step of steps)
    layers.push(step === 'normalize' ? step : parts.own(await step.load(device, { provider, signal })));
  return async (stream, { items, output, mask }, buffers) => {
    const [rows = 0, , width = 0] = output.shape;
    const into = buffers.own(device.alloc('f32', [rows, width], UNCLEARED));
    let vectors: DeviceBuffer<'f32'> = ops.poolTokens(stream, output, mask as DeviceBuffer, pooling, {
      into,
    });
    for (const layer of layers) {
      const next =
        layer === 'normalize' ? ops.normalize(stream, vectors) : (await layer.run(stream, [vectors]))[0];
      vectors = buffers.own(next as DeviceBuffer<'f32'>);
    }
    return split(await stream.read(vectors.rows(0, items.length)), items.length);
  };
}

function split(values: Float32Array, count: number): (Float32Array | Error)[] {
  const width = values.length / count;
  const isWhole = areFinite(values);
  const vectors: (Float32Array | Error)[] = [];
  for (let start = 0; start < values.length; start += width) {
    const vector = values.subarray(start, start + width);
    vectors.push(isWhole || areFinite(vector) ? vector : notFinite('embed'));
  }
  return vectors;
}

/** Adding 1 to an exponent of all ones, which marks NaN and infinity, carries into the sign. That is faster than a sum. */
function areFinite({ buffer, byteOffset, length }: Float32Array): boolean {
  const words = new Int32Array(buffer, byteOffset, length);
  let carries = 0;
  for (let at = 0; at < length; at++) carries |= ((words[at] as number) & 0x7f800000) + 0x800000;
  return carries >= 0;
}

/** Turns texts into vectors. Calls may overlap, and share batches. Made by `loadEmbedder`. */
export class Embedder implements AsyncDisposable {
  /** The folder or Hub id that it was loaded from. */
  readonly name: string;
  /** The paths of the files that it was loaded from. */
  readonly files: readonly string[];
  /** Whether its vectors have length 1. */
  readonly normalizes: boolean;
  /** The length of a vector. */
  readonly dimensions: number;
  /** A longer text is cut to this many tokens. */
  readonly maxLength: number;
  /** The prefixes that the model's files offer, by name. */
  readonly prompts: Readonly<Record<string, string>>;
  readonly #task: TextTask<Sequence, Float32Array>;
  readonly #defaultPrompt: string;
  readonly #poolsPrompt: boolean;

  /** @internal */
  constructor(
    key: Internal,
    folder: Folder,
    task: TextTask<Sequence, Float32Array>,
    prompts: Prompts,
    traits: { poolsPrompt: boolean; normalizes: boolean },
  ) {
    assertInternal(key, 'Embedder', 'loadEmbedder');
    this.name = folder.name;
    this.files = folder.files;
    this.dimensions = task.sample.length;
    this.normalizes = traits.normalizes;
    this.maxLength = task.maxLength;
    this.prompts = prompts.byName;
    this.#task = task;
    this.#defaultPrompt = prompts.byDefault;
    this.#poolsPrompt = traits.poolsPrompt;
  }

  /** Whether `close` has been called. */
  get closed(): boolean {
    return this.#task.service.closed;
  }

  /**
   * Resolves with a vector for each text, in order.
   *
   * @throws Rejects with a `TypeError` for what is no string, `OVERFLOW` for a result that is not finite, `CLOSED`, or
   * the signal's reason. No other call fails with it.
   */
  async embed(texts: readonly EmbedInput[], options?: EmbedOptions): Promise<Float32Array[]> {
    return this.#task.service.all(texts, this.#callOf('embed', options));
  }

  /**
   * Gives a vector for each text of any iterable, in order and in bounded memory. Leaving the loop closes `texts`.
   *
   * @throws What {@link Embedder.embed} rejects with, or an error of `texts`, after the vectors before it.
   */
  embedEach(
    texts: Iterable<EmbedInput> | AsyncIterable<EmbedInput>,
    options?: EmbedOptions,
  ): AsyncGenerator<Float32Array, void, undefined> {
    return this.#task.service.each(texts, this.#callOf('embedEach', options));
  }

  /**
   * Refuses new calls, waits for those under way, and frees the model. A loop over `embedEach` ends with `CLOSED`.
   *
   * @param options Its `signal` ends only the wait.
   */
  close(options?: AbortOptions): Promise<void> {
    return this.#task.service.close(options);
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #callOf(operation: string, options: EmbedOptions | undefined): Call<EmbedInput, Sequence> {
    const { prompt: given, promptName } = checkOptions(operation, options, [
      'prompt',
      'promptName',
      ...TEXT_OPTIONS,
    ]);
    if (given !== undefined && promptName !== undefined)
      throw new TypeError('Give prompt or promptName, and not both');
    const named =
      promptName === undefined
        ? undefined
        : this.prompts[checkChoice('promptName', promptName, Object.keys(this.prompts))];
    const prompt = checkString('prompt', given ?? named ?? this.#defaultPrompt);
    const { tokeniser, maxLength } = this.#task;
    const encode = async (inputs: EmbedInput[], first: number) => {
      const texts = inputs.map((input) => (typeof input === 'string' ? prompt + input : ''));
      const sequences = await tokeniser.encode(texts, maxLength);
      let prefix: Int32Array | undefined;
      for (let at = 0; at < inputs.length; at++) {
        const input = inputs[at] as EmbedInput;
        if (typeof input === 'string') continue;
        prefix ??= await tokeniser.idsOf(prompt);
        sequences[at] = tokeniser.frame(input, `texts[${first + at}]`, prefix, maxLength);
      }
      if (this.#poolsPrompt || !prompt) return sequences;
      const skipped = Math.min(await tokeniser.promptLength(prompt), maxLength - 1);
      return sequences.map((sequence) => ({ skipped, ...sequence }));
    };
    return textCall([operation, 'texts'], options, encode, weighTextOrIds);
  }
}

printAs(
  Embedder,
  ({ name, dimensions, closed }) => `${name}, ${closed ? 'closed' : `${dimensions} dimensions`}`,
);
