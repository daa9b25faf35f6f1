import type { AbortOptions, Device } from 'gpu-streams';
import type { Frame } from 'gpu-streams/pictures';
import {
  assertInternal,
  checkArray,
  checkChoice,
  checkInteger,
  checkOptions,
  checkSignal,
  checkString,
  INTERNAL,
  type Internal,
  printAs,
} from '#support';
import type { Folder, Settings } from './folder/folder.js';
import { classifiedInputsOf, classifierActivation, labelsOf } from './folder/labels.js';
import { notImplemented, readModules } from './folder/modules.js';
import { type Loading, loadTask, type Placed } from './loading.js';
import type { ClassifierOptions, TextOptions, TopOptions } from './options.js';
import { loadPictureTask, type PictureItem, PREPARATION, weighPicture } from './picture-task.js';
import { TEXT_OPTIONS, textCall } from './text-call.js';
import { type Finish, loadTextTask } from './text-task.js';
import type { Sequence } from './tokeniser/template.js';
import { type Label, type Labelling, topLabels } from './top-labels.js';

const NAMES = ['classify', 'inputs'] as const;
/** The limit of `ops.topK`. */
const MAX_TOP = 1024;

/** @internal A classifier of texts, or one of pictures. */
export interface Engine {
  takes: 'texts' | 'pictures';
  service: { readonly closed: boolean; close(options: AbortOptions | undefined): Promise<void> };
  classify(inputs: unknown, topK: number, options: TextOptions | undefined): Promise<Label[][]>;
}

/**
 * Loads a model that gives labels to texts, or to pictures.
 *
 * @throws Rejects as {@link loadEmbedder} does.
 * @example
 * await using classifier = await loadClassifier(device, 'distilbert/distilbert-base-uncased-finetuned-sst-2-english');
 * const [labels] = await classifier.classify(['A fine film']);
 */
export function loadClassifier(
  device: Device | readonly Device[],
  model: string | URL,
  options?: ClassifierOptions,
): Promise<Classifier> {
  return loadTask(
    ['loadClassifier', 'labels', 'activation', ...PREPARATION],
    [device, model, options],
    async (loading) => {
      const { folder, options } = loading;
      const given =
        options.labels &&
        checkArray('labels', options.labels).map((label) => checkString('each label', label));
      if (options.activation !== undefined)
        checkChoice('activation', options.activation, ['softmax', 'sigmoid', 'none']);
      const config = await folder.settings('config.json', true);
      const labels = Object.freeze(given ?? labelsOf(config));
      const labelling = {
        labels,
        activation: options.activation ?? classifierActivation(config, labels.length),
      };
      const takesPictures =
        classifiedInputsOf(config).includes('Image') ||
        PREPARATION.some((key) => options[key] !== undefined) ||
        (await folder.find('preprocessor_config.json')) !== undefined;
      return new Classifier(
        INTERNAL,
        folder,
        labels,
        await (takesPictures ? forPictures : forTexts)(loading, config, labelling),
      );
    },
  );
}

async function forTexts(
  loading: Loading<ClassifierOptions>,
  config: Settings,
  labelling: Labelling,
): Promise<Engine> {
  type Item = Sequence & { topK: number };
  const modules = await readModules(loading.folder);
  if (modules.rest.length > 0) throw notImplemented(modules.rest[0]);
  const finishOn =
    async ({ ops }: Placed): Promise<Finish<Item, Label[]>> =>
    (stream, { items, output }, buffers) =>
      topLabels(
        ops,
        stream,
        output,
        items.map(({ topK }) => topK),
        labelling,
        buffers,
      );
  const request = { noun: 'classifier', modules, config, labelCount: labelling.labels.length, finishOn };
  const { service, tokeniser, maxLength } = await loadTextTask(loading, {
    ...request,
    itemOf: ({ ids }) => ({ ids, topK: 1 }),
  });
  const classify: Engine['classify'] = (inputs, topK, options) => {
    const encode = async (texts: string[]) =>
      (await tokeniser.encode(texts, maxLength)).map((sequence) => ({ topK, ...sequence }));
    return service.all(inputs, textCall(NAMES, options, encode));
  };
  return { takes: 'texts', service, classify };
}

async function forPictures(
  loading: Loading<ClassifierOptions>,
  config: Settings,
  labelling: Labelling,
): Promise<Engine> {
  const service = await loadPictureTask(loading, config, labelling);
  const classify: Engine['classify'] = (inputs, topK, options) => {
    const prepare = async (pictures: PictureItem['picture'][], first: number) =>
      pictures.map((picture, at) => ({ picture, topK, name: `inputs[${first + at}]` }));
    return service.all(inputs, {
      names: NAMES,
      weigh: weighPicture,
      prepare,
      signal: checkSignal(options?.signal),
    });
  };
  return { takes: 'pictures', service, classify };
}

/** Gives labels to texts or pictures. Calls may overlap, and share batches. Made by `loadClassifier`. */
export class Classifier implements AsyncDisposable {
  /** The folder or Hub id that it was loaded from. */
  readonly name: string;
  /** The paths of the files that it was loaded from. */
  readonly files: readonly string[];
  /** What it classifies. */
  readonly takes: 'texts' | 'pictures';
  /** The name of each class. */
  readonly labels: readonly string[];
  readonly #engine: Engine;

  /** @internal */
  constructor(key: Internal, folder: Folder, labels: readonly string[], engine: Engine) {
    assertInternal(key, 'Classifier', 'loadClassifier');
    this.name = folder.name;
    this.files = folder.files;
    this.takes = engine.takes;
    this.labels = labels;
    this.#engine = engine;
  }

  /** Whether `close` has been called. */
  get closed(): boolean {
    return this.#engine.service.closed;
  }

  /**
   * Resolves with the best labels of each input, best first.
   *
   * @param inputs Texts, or else the bytes of picture files and frames, which must be left alone until it settles.
   * @throws Rejects as {@link Embedder.embed} does, and with `BAD_DATA` for a broken picture.
   */
  async classify(inputs: readonly (string | Uint8Array | Frame)[], options?: TopOptions): Promise<Label[][]> {
    const { topK = 5 } = checkOptions('classify', options, ['topK', ...TEXT_OPTIONS]);
    const count = Math.min(checkInteger('topK', topK, 1), this.labels.length);
    return this.#engine.classify(inputs, checkInteger('topK', count, 1, MAX_TOP), options);
  }

  /**
   * Refuses new calls, waits for those under way, and frees the model.
   *
   * @param options Its `signal` ends only the wait.
   */
  close(options?: AbortOptions): Promise<void> {
    return this.#engine.service.close(options);
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

printAs(
  Classifier,
  ({ name, labels, closed }) => `${name}, ${closed ? 'closed' : `${labels.length} labels`}`,
);
