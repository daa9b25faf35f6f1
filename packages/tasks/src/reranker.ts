import type { AbortOptions, Device, DeviceBuffer } from 'gpu-streams';
import {
  assertInternal,
  checkChoice,
  checkInteger,
  checkOptions,
  INTERNAL,
  type Internal,
  printAs,
} from '#support';
import { unsupported } from './folder/folder.js';
import { labelsOf, rerankerActivation, sigmoid } from './folder/labels.js';
import { notImplemented, promptsOf, readModules } from './folder/modules.js';
import { loadTask, notFinite, type Placed } from './loading.js';
import type { RerankerOptions, TopOptions } from './options.js';
import { TEXT_OPTIONS, textCall, weighText } from './text-call.js';
import { type Finish, loadTextTask, type TextTask } from './text-task.js';
import type { Sequence } from './tokeniser/template.js';
import { checkLogits } from './top-labels.js';

/** How well one text answers a query. */
export interface Ranked {
  /** The text's place in the call's array. */
  index: number;
  /** Higher is better. */
  score: number;
}

/**
 * Loads a cross-encoder, which scores texts by how well they answer a query.
 *
 * @throws Rejects as {@link loadEmbedder} does.
 * @example
 * await using reranker = await loadReranker(device, 'cross-encoder/ms-marco-MiniLM-L6-v2');
 * const best = await reranker.rank(query, texts, { topK: 3 });
 */
export function loadReranker(
  device: Device | readonly Device[],
  model: string | URL,
  options?: RerankerOptions,
): Promise<Reranker> {
  return loadTask(['loadReranker', 'activation'], [device, model, options], async (loading) => {
    const given = loading.options.activation;
    if (given !== undefined) checkChoice('activation', given, ['sigmoid', 'none']);
    const modules = await readModules(loading.folder);
    if (modules.rest.length > 0) throw notImplemented(modules.rest[0]);
    const config = await modules.transformer.settings('config.json', true);
    const { length } = labelsOf(config);
    if (length !== 1) throw unsupported(`it has ${length} labels, and a reranker gives one score`);
    const activation = given ?? rerankerActivation(config, modules.settings);

    const finishOn =
      async ({ ops }: Placed): Promise<Finish<Sequence, number>> =>
      async (stream, { items, output }, buffers) => {
        const logits = checkLogits(output, 1).rows(0, items.length);
        const exact =
          logits.dtype === 'f32'
            ? (logits as DeviceBuffer<'f32'>)
            : buffers.own(ops.convert(stream, logits, 'f32'));
        const scoreOf = (logit: number) => (activation === 'sigmoid' ? sigmoid(logit) : logit);
        return Array.from(await stream.read(exact), (logit) =>
          Number.isFinite(logit) ? scoreOf(logit) : notFinite('rank'),
        );
      };
    const request = { noun: 'reranker', modules, config, labelCount: 1, takesPairs: true, finishOn };
    const task = await loadTextTask(loading, { ...request, itemOf: (sequence) => sequence });
    return new Reranker(INTERNAL, loading.folder.name, task, promptsOf(modules.settings).byDefault);
  });
}

/** Orders texts by how well they answer a query. Calls may overlap, and share batches. Made by `loadReranker`. */
export class Reranker implements AsyncDisposable {
  /** The folder or Hub id that it was loaded from. */
  readonly name: string;
  /** A query and a text are cut to this many tokens together, the longer first. */
  readonly maxLength: number;
  readonly #task: TextTask<Sequence, number>;
  readonly #prompt: string;

  /** @internal */
  constructor(key: Internal, name: string, task: TextTask<Sequence, number>, prompt: string) {
    assertInternal(key, 'Reranker', 'loadReranker');
    this.name = name;
    this.maxLength = task.maxLength;
    this.#task = task;
    this.#prompt = prompt;
  }

  /** Whether `close` has been called. */
  get closed(): boolean {
    return this.#task.service.closed;
  }

  /**
   * Scores each text, and resolves with the best first. Of equal scores, the earlier text comes first.
   *
   * @throws Rejects as {@link Embedder.embed} does.
   */
  async rank(query: string, texts: readonly string[], options?: TopOptions): Promise<Ranked[]> {
    const { topK } = checkOptions('rank', options, ['topK', ...TEXT_OPTIONS]);
    if (topK !== undefined) checkInteger('topK', topK, 1);
    weighText(query, () => 'query');
    const { service, tokeniser, maxLength } = this.#task;
    let queryIds: Promise<Int32Array> | undefined;
    const encode = async (window: string[]) => {
      queryIds ??= tokeniser.idsOf(this.#prompt + query);
      return tokeniser.encodePairs(await queryIds, window, maxLength);
    };
    const scores = await service.all(texts, textCall(['rank', 'texts'], options, encode));
    return scores
      .map((score, index) => ({ index, score }))
      .sort((a, b) => b.score - a.score)
      .slice(0, topK);
  }

  /**
   * Refuses new calls, waits for those under way, and frees the model.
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
}

printAs(Reranker, ({ name, closed }) => (closed ? `${name}, closed` : name));
