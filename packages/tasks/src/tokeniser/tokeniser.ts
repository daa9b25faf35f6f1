import { stat } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { expectation, finishAll, InFlight } from '#support';
import { WorkerPool } from '#worker-pool';
import { unsupported } from '../folder/folder.js';
import { inBulk } from './bulk.js';
import type { TokeniserFiles } from './definition.js';
import { frameOf, pairOf, type Sequence, specialCountOf, type Templates } from './template.js';
import { type Encoded, type Frame, rowsOf, WordMemory } from './word-memory.js';
import type { Description, Reply, Request } from './worker.js';

/** A trip to a thread takes longer than looking up the words of this many characters. */
const SHORT_CALL_LENGTH = 2048;
const NO_FRAME: Frame = { before: [], after: [] };
/** Each thread holds a tokeniser, which takes some forty times the bytes of its file. */
const LARGE_FILE_BYTES = 2 ** 22;

type Pool = WorkerPool<{ files: TokeniserFiles; request: Request }, Reply>;

/** Hugging Face's tokenizers on threads of its own. It gives the ids that Python's gives. */
export class Tokeniser implements AsyncDisposable {
  /** One more than its highest id. */
  readonly size: number;
  /** How many large calls are worth making at once. One thread is left for short ones. */
  readonly width: number;
  readonly templates: Templates;
  readonly #files: TokeniserFiles;
  readonly #pool: Pool;
  readonly #frame: Frame;
  /** For short calls. Only the words that it has not met go to a thread. */
  readonly #memory: WordMemory;
  readonly #asking = new InFlight();

  private constructor(files: TokeniserFiles, pool: Pool, threads: number, description: Description) {
    this.size = description.size;
    this.width = threads - 1;
    this.templates = description.templates;
    this.#files = files;
    this.#pool = pool;
    this.#frame = frameOf(description.templates.single);
    this.#memory = new WordMemory(
      description.cuts,
      inBulk((pieces) => this.#ask({ pieces }) as Promise<number[][]>),
    );
  }

  /** Only a GPU needs many threads to keep up with it, and then they all start at once. */
  static async open(files: TokeniserFiles, forGpu: boolean): Promise<Tokeniser> {
    const most = (await stat(files.path)).size > LARGE_FILE_BYTES ? 4 : 8;
    const threads = forGpu ? Math.max(2, Math.min(availableParallelism() >> 1, most)) : 2;
    const pool: Pool = new WorkerPool(new URL('./worker.js', import.meta.url), { threads, idleMs: Infinity });
    try {
      const starts = Array.from({ length: forGpu ? threads : 1 }, () =>
        pool.run({ files, request: 'describe' }),
      );
      const description = (await finishAll(starts))[0] as Description;
      if (description.templates.single.some(({ type }) => type !== 0))
        throw unsupported(
          'its tokeniser gives a lone text token types other than 0, which is not implemented',
        );
      return new Tokeniser(files, pool, threads, description);
    } catch (error) {
      await pool[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** Each text with its special tokens, cut to `maxLength`. */
  async encode(texts: string[], maxLength: number): Promise<Sequence[]> {
    const limit = maxLength - specialCountOf(this.templates.single);
    const encoded = await this.#encode(texts, limit, this.#frame);
    return rowsOf(encoded).map((ids, i) => ({ ids, isCut: encoded.cut[i] === 1 }));
  }

  /** A caller's own ids, after `prefix`, with the special tokens that they lack. */
  frame(given: readonly number[], name: string, prefix: Int32Array, maxLength: number): Sequence {
    const bad = given.findIndex((id) => !(Number.isInteger(id) && id >= 0 && id < this.size));
    if (bad >= 0)
      throw new RangeError(expectation(`${name}[${bad}]`, `a token id below ${this.size}`, given[bad]));
    const { before, after } = this.#frame;
    const start = before.every((id, i) => id === given[i]) ? before.length : 0;
    const end = given.length - (after.every((id, i) => id === given.at(i - after.length)) ? after.length : 0);
    const own = [...prefix, ...given.slice(start, Math.min(end, start + maxLength))];
    const limit = maxLength - before.length - after.length;
    return { ids: Int32Array.from([...before, ...own.slice(0, limit), ...after]), isCut: own.length > limit };
  }

  /** All the ids of one text, with no special tokens. */
  async idsOf(text: string): Promise<Int32Array> {
    return (await this.#encode([text], Infinity, NO_FRAME)).ids;
  }

  /** `first` paired with each text. Which side is longer can decide a cut, so a text is read until that is known. */
  async encodePairs(first: Int32Array, texts: string[], maxLength: number): Promise<Sequence[]> {
    const seconds = rowsOf(await this.#encode(texts, Math.max(first.length, maxLength), NO_FRAME));
    return seconds.map((second) => pairOf(this.templates.pair, first, second, maxLength));
  }

  /** How many tokens a prompt and the special tokens before it take. */
  async promptLength(prompt: string): Promise<number> {
    return this.#frame.before.length + (await this.idsOf(prompt)).length;
  }

  /** Waits for the library's calls, since ending a thread during one is not safe. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#asking.ended();
    await this.#pool[Symbol.asyncDispose]();
  }

  #encode(texts: string[], limit: number, frame: Frame): Promise<Encoded> {
    const length = texts.reduce((sum, text) => sum + text.length + 1, 0);
    if (length <= SHORT_CALL_LENGTH) return this.#memory.encode(texts, limit, frame);
    return this.#ask({ texts, limit, frame }) as Promise<Encoded>;
  }

  #ask(request: Request): Promise<Reply> {
    return this.#asking.add(this.#pool.run({ files: this.#files, request }));
  }
}
