import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Stream, StreamPool } from 'gpu-streams';

interface Request<Question, Answer> {
  question: Question;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/**
 * Turns single requests into batches, with no timer. A batch is a job in the pool, and takes in requests for as long
 * as it waits for a stream: an idle device answers at once, and a busy one gets full batches.
 */
export class Batcher<Question, Answer> {
  /** What has reached the device so far. */
  readonly totals = { requests: 0, batches: 0 };
  readonly #pool: StreamPool;
  readonly #maxSize: number;
  readonly #answer: (questions: Question[], stream: Stream) => Promise<Answer[]>;
  #open: Set<Request<Question, Answer>> | undefined;

  constructor(
    pool: StreamPool,
    maxSize: number,
    answer: (questions: Question[], stream: Stream) => Promise<Answer[]>,
  ) {
    this.#pool = pool;
    this.#maxSize = maxSize;
    this.#answer = answer;
  }

  /** An abort ends the wait, and takes the request out of its batch if that has not started. */
  ask(question: Question, signal: AbortSignal): Promise<Answer> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = { question, resolve, reject };
      const batch = this.#open && this.#open.size < this.#maxSize ? this.#open : new Set<typeof request>();
      batch.add(request);
      signal.addEventListener('abort', () => {
        batch.delete(request);
        reject(signal.reason);
      });
      if (batch !== this.#open) this.#run(batch);
    });
  }

  async #run(batch: Set<Request<Question, Answer>>): Promise<void> {
    const seal = () => {
      if (this.#open === batch) this.#open = undefined;
      return [...batch];
    };
    this.#open = batch;
    let requests: Request<Question, Answer>[] = [];
    try {
      const answers = await this.#pool.run((stream) => {
        requests = seal();
        if (requests.length === 0) return [];
        this.totals.requests += requests.length;
        this.totals.batches++;
        return this.#answer(
          requests.map(({ question }) => question),
          stream,
        );
      });
      for (const [i, answer] of answers.entries()) {
        requests[i]?.resolve(answer);
        await nextTurn(); // Other routes need not wait until a whole batch has been answered.
      }
    } catch (error) {
      for (const { reject } of seal()) reject(error);
    }
  }
}
